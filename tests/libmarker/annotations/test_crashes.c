/* Programs that die of a signal, and those that only seem to. */
#include "tests/libmarker/annotations/annotated.h"

/* Other programs on this machine may crash meanwhile. */
static json_t *our_crash(void)
{
	json_t *crashes = json_at(summary_of("report"), "crashes"), *crash;
	const int64_t pid =
		number(rows_where(export_table(TRACE, "zones"), "name", "wait"), 0, "pid");
	size_t i;

	json_array_foreach (crashes, i, crash)
		if (json_integer_value(json_object_get(crash, "pid")) == pid)
			return crash;
	return NULL;
}

TEST_LOOP_IF(an_abort_shows_its_thread_zones_and_messages, 2, needs_recording)
{
	json_t *crash;

	ck_assert_int_eq(
		run("ulimit -c 0; " RECORD " %s -- " ANNOTATED " abort", MARKER_MODE(_i)).status,
		134);
	crash = our_crash();
	ck_assert_str_eq(json_string_at(crash, "signal"), "SIGABRT");
	ck_assert_str_eq(json_string_at(crash, "thread"), "worker");
	ck_assert_uint_eq(json_array_size(json_at(crash, "open_zones")), 3);
	ck_assert_str_eq(json_string_at(crash, "open_zones/0/name"), "job");
	ck_assert_str_eq(json_string_at(crash, "open_zones/1/name"), "decode");
	ck_assert_str_eq(json_string_at(crash, "open_zones/2/name"), "wait");
	ck_assert_uint_eq(json_array_size(json_at(crash, "last_messages")), 8);
	ck_assert_str_eq(json_string_at(crash, "last_messages/7/text"), "step 19");
	assert_contains(output_of("tracemark report " TRACE),
			" died of SIGABRT in thread worker (tid ");
	assert_contains(rows_of(TRACE, "crashes", "thread signal"), "worker|SIGABRT\n");
	ck_assert_uint_ge(json_array_size(events_like(export_json(TRACE), "i", "died of SIGABRT")),
			  1);
}

TEST_LOOP_IF(a_descendant_that_is_killed_is_reported, 4, needs_recording)
{
	json_t *crash;

	output_of(RECORD " %s -- sh -c '" ANNOTATED " %s; true'", MARKER_MODE(_i),
		  _i / 2 ? "term" : "kill");
	crash = our_crash();
	ck_assert_str_eq(json_string_at(crash, "signal"), _i / 2 ? "SIGTERM" : "SIGKILL");
	ck_assert_uint_eq(json_array_size(json_at(crash, "open_zones")), 3);
	ck_assert_str_eq(json_string_at(crash, "last_messages/7/text"), "step 19");
}

TEST_LOOP_IF(a_program_that_takes_a_signal_and_exits_has_not_died_of_it, 2, needs_recording)
{
	output_of(RECORD " -- " ANNOTATED " %s", _i ? "handle" : "sigwait");
	ck_assert_ptr_null(our_crash());
}

TEST_LOOP_IF(without_the_kernels_events_the_recorder_tells, 2, needs_recording)
{
	json_t *crash;

	ck_assert_int_eq(
		run(RECORD " %s -v -e signal -- " ANNOTATED " kill", MARKER_MODE(_i)).status, 137);
	crash = our_crash();
	ck_assert_str_eq(json_string_at(crash, "signal"), "SIGKILL");
	ck_assert(json_is_null(json_at(crash, "tid")));
	ck_assert_uint_eq(json_array_size(json_at(crash, "open_zones")), 3);
}

TEST(bystanders_are_in_the_table_but_not_in_the_report)
{
	struct datgen *gen = plain_trace();
	json_t *report;

	datgen_define(gen, "signal", "signal_generate", "s32 sig,s32 pid,s32 result");
	datgen_define(gen, "signal", "signal_deliver", "s32 sig,long sa_handler");
	for (int tid = 1; tid <= 4; tid++)
		datgen_thread(gen, tid, tid, format("p%d", tid));
	play(gen, "10 0 4 signal_generate 9|1|0\n"
		  "20 0 2 signal_deliver 11|0\n"
		  "30 0 3 signal_deliver 11|4096\n"
		  "40 0 4 signal_deliver 19|0\n"
		  "50 0 4 signal_generate 9|3|1\n");
	assert_rows("crashes", "ts_ns pid signal", "10|1|SIGKILL\n20|2|SIGSEGV\n");
	ck_assert_str_eq(rows_of(TRACE " --pid 2", "crashes", "pid"), "2\n");
	report = summary_of("report");
	ck_assert_uint_eq(json_array_size(json_at(report, "crashes")), 1);
	ck_assert_str_eq(json_string_at(report, "crashes/0/process"), "p2");
}
