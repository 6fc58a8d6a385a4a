/* The header and the recorder together, on the real kernel. */
#include <string.h>

#include "tests/recorder/live.h"

static char *record_markers(const char *command)
{
	output_of(RECORD " -b 2048 -- %s", command);
	return recorded_markers();
}

TEST_IF(descendants_attach_after_exec, needs_recording)
{
	ck_assert_str_eq(
		record_markers("sh -c '" SCENARIO " say one; sh -c \"" SCENARIO " say two\"'"),
		"one\t[tm m]\ntwo\t[tm m]\n");
}

TEST_IF(a_program_attaches_again_after_closing_everything, needs_recording)
{
	ck_assert_str_eq(record_markers(SCENARIO " close_all"),
			 "across\t(begin_ctx=#1) [tm z]\nafter\t[tm m]\n(end_ctx=#1)\n");
}

TEST_IF(attaching_needs_no_privilege, needs_recording)
{
	ck_assert_str_eq(record_markers(SCENARIO " drop_privilege"), "as 65534\t[tm m]\n");
}

TEST_IF(threads_that_attach_at_once_lose_nothing, needs_recording)
{
	const char *markers = record_markers(SCENARIO " threads 500");

	ck_assert_uint_eq(count_of(markers, "innermost\t(begin_ctx=#2)"), 2000);
	ck_assert_uint_eq(count_of(markers, "(end_ctx=#1)"), 2000);
	ck_assert_uint_eq(count_of(markers, "\n"), 8000);
}

TEST_IF(many_programs_attach_at_once, needs_recording)
{
	const char *markers =
		record_markers("sh -c 'for i in $(seq 40); do " SCENARIO " say hi & done; wait'");

	ck_assert_uint_eq(count_of(markers, "hi\t"), 40);
}

TEST_IF(libraries_attach_each_time_they_are_loaded, needs_recording)
{
	ck_assert_uint_eq(count_of(record_markers(SCENARIO " reload " PLUGIN), "helper\t"), 50);
}

TEST_IF(a_wrong_key_gets_nothing, needs_recording)
{
	ck_assert_str_eq(
		record_markers(
			"sh -c 'TRACEMARK_RECORDER=$(echo $TRACEMARK_RECORDER | sed s,./,x/,2) " SCENARIO
			" idle'"),
		"");
}

TEST_IF(a_stopped_recorder_does_not_hang_the_program, needs_recording)
{
	ck_assert_str_eq(record_markers(SCENARIO " stall"), "");
}

TEST_IF(a_late_recorder_calls_through_the_page, needs_recording)
{
	/* The zone that was open at the call has no beginning, so it gets no end. */
	ck_assert_str_eq(record_markers(SCENARIO " late_answer"),
			 "probe: 1\t[tm c]\ncalled\t[tm m]\n");
}

TEST_IF(two_recorders_each_get_their_own_markers, needs_recording)
{
	output_of(RECORD " -b 4096 -- sh -c '" SCENARIO " say before; " RECORD
			 " -b 4096 -o inner.dat -- " SCENARIO " say inner; " SCENARIO
			 " say after'");
	ck_assert_str_eq(recorded_markers(), "before\t[tm m]\nafter\t[tm m]\n");
	output_of("mv inner.dat trace.dat");
	ck_assert_str_eq(recorded_markers(), "inner\t[tm m]\n");
}

/* In a mount namespace of its own, the recorder's instance stands in for the top level. */
TEST_IF(the_environment_can_choose_the_top_level_marker_file, needs_recording)
{
	const char script[] = "mount --bind " INSTANCES "/$(cat trace.dat.spool-*/instance) "
			      "/sys/kernel/tracing &&\n"
			      "TRACEMARK_RECORDER= TRACEMARK_FTRACE=1 " SCENARIO " say top\n";

	write_file("script", script, strlen(script));
	ck_assert_str_eq(record_markers("unshare --mount sh script"), "top\t[tm m]\n");
}

TEST_IF(a_held_instance_is_shrunk_then_let_go_then_removed, needs_recording)
{
	const char *instance;

	output_of(RECORD " -- sh -c \"cat trace.dat.spool-*/instance >name; " SCENARIO
			 " outlive 10 & " AWAIT("holding") "; kill \\$PPID\" || true");
	ck_assert_uint_eq(count_of(recorded_markers(), "flood"), 10);
	instance = format(INSTANCES "/%s", read_file("name", NULL));
	ck_assert_str_eq(output_of("cd %s && cat tracing_on set_event", instance), "0\n");
	output_of("test $(cat %s/buffer_size_kb) -lt 200", instance);

	output_of("touch go-on && " AWAIT("let-go"));
	output_of(RECORD " -b 4096 -- true && test ! -e %s", instance);
}
