/* The event cpu_idle. */
#include "tests/recorder/live.h"
#include "tests/support/scene.h"

TEST(each_cpu_has_a_counter_of_its_idle_state)
{
	struct datgen *gen = plain_trace();
	json_t *export;

	datgen_define(gen, "power", "cpu_idle", "u32 state,u32 cpu_id");
	play(gen, "10 0 0 cpu_idle 2|0\n"
		  "20 0 0 cpu_idle 0|1\n"
		  "30 0 0 cpu_idle 4294967295|0\n");
	assert_rows("counters", "ts_ns pid name value",
		    "10||CPU 0 idle state|2\n20||CPU 1 idle state|0\n30||CPU 0 idle state|-1\n");
	export = export_json(TRACE);
	ck_assert_int_eq(json_int_at(events_like(export, "C", ""), "0/args/CPU 0 idle state"), 2);
	ck_assert_int_eq(json_int_at(events_like(export, "C", ""), "2/args/CPU 0 idle state"), -1);
	assert_viewable(export);
}
END_TEST

TEST(text_has_them_too)
{
	static const char text[] =
		"# tracer: nop\n"
		"  <idle>-0     [003] d..1  1.000001: cpu_idle: state=1 cpu_id=3\n"
		"  <idle>-0     [003] d..1  1.000002: cpu_idle: state=4294967295 cpu_id=3\n";

	write_file("trace.txt", text, strlen(text));
	ck_assert_str_eq(rows_of("trace.txt", "counters", "name value"),
			 "CPU 3 idle state|1\nCPU 3 idle state|-1\n");
}
END_TEST

TEST_IF(they_are_recorded_only_on_request, needs_recording)
{
	static const char enabled[] = "sh -c 'cat " INSTANCES "/tracemark-$PPID-*/set_event'";

	assert_lacks(output_of(RECORD " -b 4096 -- %s", enabled), "cpu_idle");
	assert_contains(output_of(RECORD " -b 4096 -e cpu_idle -- %s", enabled), "power:cpu_idle");
}
END_TEST
