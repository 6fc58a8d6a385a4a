/* `tracemark mark`, as scripts use it. */
#include "tests/recorder/live.h"
#include "tests/support/scene.h"

TEST(the_command_keeps_its_streams_and_status)
{
	const struct result result =
		run("echo in | tracemark mark --zone z -- sh -c 'cat; echo err >&2; exit 7'");

	ck_assert_int_eq(result.status, 7);
	ck_assert_str_eq(result.out, "in\n");
	ck_assert_str_eq(result.err, "err\n");
	ck_assert_int_eq(run("tracemark mark -z z sh -c 'kill -USR1 $$'").status, 128 + 10);
	ck_assert_int_eq(run("tracemark mark --zone z -- ./missing").status, 127);
	ck_assert_int_eq(run("tracemark mark --zone z -- /").status, 126);
	ck_assert_str_eq(output_of("tracemark mark text 2>&1"), "");
}
END_TEST

TEST(a_signal_to_the_zone_reaches_its_command)
{
	ck_assert_int_eq(run("tracemark mark --zone z -- sh -c "
			     "'trap \"exit 9\" TERM; kill $PPID; while :; do sleep 0.01; done'")
				 .status,
			 9);
}
END_TEST

TEST(mistakes_are_refused)
{
	ck_assert_int_eq(run("tracemark mark").status, 2);
	ck_assert_int_eq(run("tracemark mark two words").status, 2);
	ck_assert_int_eq(run("tracemark mark --zone z").status, 2);
}
END_TEST

TEST_LOOP_IF(a_script_under_sudo_needs_no_privilege, 2, needs_recording)
{
	static const char script[] = "test $(id -u) = 65534 &&\n"
				     "./tm mark '100%s\tB|1|x' &&\n"
				     "./tm mark --zone 'a nap' -- sleep 0.05\n";
	struct table zones;

	write_file("script", script, strlen(script));
	output_of("chmod 777 . script && install \"$(command -v tracemark)\" tm && "
		  "SUDO_UID=65534 SUDO_GID=65534 tracemark record --no-top-markers -b 4096 "
		  "--no-default-events %s -- sh script",
		  MARKER_MODE(_i));
	assert_rows("messages", "text", "100%s\tB|1|x\n");
	zones = export_table(TRACE, "zones");
	ck_assert_str_eq(columns_of(zones, "name complete file"), "a nap|1|\n");
	ck_assert_int_ge(number(zones, 0, "dur_ns"), 50000000);
}
END_TEST

TEST_IF(it_waits_for_a_recorder_that_has_to_find_it, needs_recording)
{
	output_of(RECORD_SMALL " -- env -u TRACEMARK_RECORDER tracemark mark found");
	assert_rows("messages", "text", "found\n");
}
END_TEST
