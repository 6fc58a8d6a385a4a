/* Time that was not recorded is not judged, and time in which a CPU was idle is. */
#include "tests/analysis/stage.h"

#define CPU_STATISTICS 2

enum late_cpu {
	FLAGGED,      /* its first page says that events were lost */
	COUNTED,      /* only its statistics do */
	CUT_SILENTLY, /* they count more events than the file has */
	IDLE,
};

/*
 * A frame every 10 ms on CPU 0, but for those from 200 to 300 ms. CPU 1 has a switch every
 * millisecond from 500 ms on. Thread 1 sleeps until 900 ms.
 */
static void write_late_cpu(enum late_cpu kind)
{
	const char *statistics = format("CPU: 1\noverrun: %d\nread events: %d\n",
					kind == COUNTED ? 900 : 0, kind == IDLE ? 501 : 5000);
	struct datgen *gen = plain_trace();

	datgen_option(gen, CPU_STATISTICS, statistics, strlen(statistics) + 1);
	if (kind == FLAGGED)
		datgen_lose(gen, 1, 900);
	for (uint64_t ms = 0; ms <= 1000; ms++) {
		if (ms % 10 == 0 && (ms <= 200 || ms >= 300))
			datgen_marker(gen, ms * MS, 2, "frame\t[tm f]");
		if (ms == 900)
			datgen_wakeup(gen, ms * MS, 0, 2, 1, 0);
		if (ms >= 500)
			datgen_switch(gen, ms * MS, 1, ms % 2 ? 3 : 0, ASLEEP, ms % 2 ? 0 : 3);
	}
	datgen_save(gen, TRACE);
}

static int64_t asleep_time(json_t *report, int tid)
{
	json_t *thread;
	size_t i;

	json_array_foreach (json_at(report, "threads"), i, thread) {
		if (json_int_at(thread, "tid") == tid)
			return json_int_at(thread, "asleep_ns");
	}
	ck_abort_msg("there is no thread %d", tid);
}

TEST_LOOP(frames_before_a_wrapped_cpu_begins_are_not_judged, 4)
{
	const bool is_idle = _i == IDLE;
	json_t *report;

	write_late_cpu(_i);
	report = parse_json(output_of("tracemark report --json " TRACE));
	ck_assert_int_eq(json_int_at(report, "frame_sets/0/frames"), 91);
	ck_assert_int_eq(json_int_at(report, "frame_sets/0/late"), is_idle);
	ck_assert_int_eq(json_int_at(report, "frame_sets/0/unjudged"), is_idle ? 0 : 41);
	ck_assert_int_eq(json_int_at(report, "frame_sets/0/max_ns"), (is_idle ? 100 : 10) * MS);
	ck_assert_int_eq(asleep_time(report, 1), (is_idle ? 900 : 400) * MS);
	ck_assert_uint_eq(rows_where(export_table(TRACE, "gaps"), "dur_ns", "500000000").rows,
			  !is_idle);
}

TEST(the_kernel_s_text_says_where_a_buffer_started)
{
	static const char text[] = "# tracer: nop\n"
				   " game-1 [000] ..... 1.000: tracing_mark_write: frame\t[tm f]\n"
				   " game-1 [000] ..... 1.100: tracing_mark_write: frame\t[tm f]\n"
				   "##### CPU 1 buffer started ####\n"
				   " game-1 [001] ..... 1.110: tracing_mark_write: frame\t[tm f]\n"
				   " game-1 [000] ..... 1.120: tracing_mark_write: frame\t[tm f]\n";

	write_file(TRACE, text, strlen(text));
	assert_rows("gaps", "start_ns dur_ns cpu", "1000000000|110000000|1\n");
	assert_rows("frames", "late complete budget_ns",
		    "0|0|10000000\n0|0|10000000\n0|1|10000000\n");
}

TEST(frames_that_all_lie_in_a_gap_have_a_budget_and_are_not_late)
{
	struct datgen *gen = plain_trace();

	datgen_lose(gen, 1, 5);
	for (uint64_t i = 0; i < 4; i++)
		datgen_marker(gen, i * i * MS, 1, "frame\t[tm f]");
	datgen_at(gen, 10 * MS, 1, 1);
	datgen_event(gen, "print", "at last");
	datgen_save(gen, TRACE);
	assert_rows("frames", "late budget_ns", "0|3000000\n0|3000000\n0|3000000\n");
}

TEST(a_thread_that_was_born_in_the_trace_did_not_sleep_before)
{
	struct datgen *gen = plain_trace();

	datgen_switch(gen, 100, 0, 0, PREEMPTED, 1);
	datgen_wakeup(gen, 200, 0, 1, 2, 0);
	play(gen, "300 0 1 task_newtask 3|child|0\n");
	ck_assert_str_eq(columns_of(rows_where(export_table(TRACE, "states"), "state", "sleeping"),
				    "start_ns dur_ns tid waker_tid complete"),
			 "100|100|2|1|0\n");
}
