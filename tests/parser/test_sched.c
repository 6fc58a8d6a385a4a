/* Stays on CPUs, thread states, and who each thread is. */
#include <stdio.h>

#include "tests/support/scene.h"

#define HARD_INTERRUPT 0x08
#define SOFT_INTERRUPT 0x10

static void write_day_in_the_life(void)
{
	struct datgen *gen = plain_trace();

	datgen_marker(gen, 100, 5, "first record");
	datgen_switch(gen, 110, 0, 5, 0x100, 7);
	datgen_switch(gen, 120, 0, 7, 1, 5);
	datgen_wakeup(gen, 130, 0, 5, 7, 0);
	datgen_switch(gen, 135, 1, 0, 0, 7);
	datgen_switch(gen, 140, 1, 7, 2, 0);
	datgen_wakeup(gen, 160, 0, 5, 7, SOFT_INTERRUPT);
	datgen_switch(gen, 170, 1, 0, 0, 7);
	datgen_switch(gen, 180, 1, 7, 0x80, 0);
	datgen_wakeup(gen, 185, 0, 5, 7, HARD_INTERRUPT | SOFT_INTERRUPT);
	datgen_switch(gen, 190, 1, 0, 0, 7);
	datgen_switch(gen, 200, 1, 7, 0x20, 0);
	datgen_marker(gen, 250, 5, "last record");
	datgen_save(gen, TRACE);
}

TEST(stays_and_states)
{
	write_day_in_the_life();
	assert_rows(
		"sched", "start_ns dur_ns cpu thread prio end_state complete",
		"100|10|0|t5|120|runnable|0\n110|10|0|t7|120|sleeping|1\n120|130|0|t5|120||0\n"
		"135|5|1|t7|120|uninterruptible|1\n170|10|1|t7|120|sleeping|1\n190|10|1|t7|120|dead|1\n");
	ck_assert_str_eq(
		rows_of(TRACE " --pid 7", "states",
			"start_ns dur_ns state waker_tid woken_by complete"),
		"110|10|running|||1\n120|10|sleeping|5|thread|1\n130|5|runnable|5|thread|1\n135|5|running|||1\n"
		"140|20|uninterruptible||softirq|1\n160|10|runnable||softirq|1\n170|10|running|||1\n"
		"180|5|sleeping||hardirq|1\n185|5|runnable||hardirq|1\n190|10|running|||1\n");
	assert_same_as_text("sched", "start_ns dur_ns cpu thread prio complete");
}

TEST(the_report_adds_up_each_thread_s_time)
{
	json_t *threads;

	write_day_in_the_life();
	threads = json_at(parse_json(output_of("tracemark report --json " TRACE)), "threads");
	ck_assert_int_eq(json_int_at(threads, "0/running_ns"), 140);
	ck_assert_int_eq(json_int_at(threads, "1/running_ns"), 35);
	ck_assert_int_eq(json_int_at(threads, "1/runnable_ns"), 20);
	ck_assert_int_eq(json_int_at(threads, "1/asleep_ns"), 35);
	threads = json_at(
		parse_json(output_of("tracemark report --json --from 100ns --to 120ns " TRACE)),
		"threads");
	ck_assert_int_eq(json_int_at(threads, "0/running_ns"), 20);
}

TEST(old_kernels_state_bits)
{
	static const int bits[] = { 0, 1, 2, 64, 130, 1024, 1026, 2048, 4096 };
	struct datgen *gen = plain_trace();

	for (int i = 0; i < 9; i++)
		datgen_switch(gen, 10 + (uint64_t)i, 0, i + 1, bits[i], i + 2);
	datgen_save(gen, TRACE);
	ck_assert_str_eq(
		columns_of(export_table(TRACE, "sched"), "end_state"),
		"runnable\nsleeping\nuninterruptible\ndead\nuninterruptible\nrunnable\nsleeping\nrunnable\nrunnable\n\n");
}

TEST(a_wakeup_that_beats_the_switch_still_counts)
{
	struct datgen *gen = plain_trace();

	datgen_switch(gen, 100, 0, 0, 0, 7);
	datgen_wakeup(gen, 198, 1, 9, 7, 0);
	datgen_switch(gen, 200, 0, 7, 1, 0);
	datgen_switch(gen, 230, 0, 0, 0, 7);
	datgen_save(gen, TRACE);
	assert_rows("states", "dur_ns state waker_tid",
		    "100|running|\n30|runnable|9\n0|running|\n");
}

TEST(a_missing_switch_invents_no_time)
{
	struct datgen *gen = plain_trace();

	datgen_switch(gen, 100, 0, 0, 0, 7);
	datgen_switch(gen, 200, 0, 8, 1, 0);
	datgen_save(gen, TRACE);
	assert_rows("sched", "tid start_ns dur_ns complete", "7|100||0\n");
}

TEST(names_are_known_from_the_first_row_and_ids_are_used_again)
{
	struct datgen *gen = plain_trace();

	datgen_thread(gen, 1, 1, "shell");
	play(gen, "10 0 1 task_newtask 50|shell|0x1200000\n"
		  "11 0 1 sched_process_fork shell|1|shell|50\n"
		  "20 1 50 print one\n"
		  "30 1 50 task_rename 50|shell|game\n"
		  "31 1 50 task_newtask 51|game|0x3d0f00\n"
		  "32 1 51 print two\n"
		  "33 1 51 task_rename 51|game|audio\n"
		  "40 0 1 task_newtask 51|shell|0x1200000\n"
		  "50 1 51 print three\n");
	assert_rows("messages", "text pid tid thread process",
		    "one|50|50|game|game\ntwo|50|51|audio|game\nthree|51|51|shell|shell\n");
}

TEST(a_switch_gives_a_thread_s_last_name)
{
	struct datgen *gen = plain_trace();

	for (uint64_t i = 0; i < 500; i++) {
		datgen_at(gen, 10 * i, 0, 5);
		datgen_event(gen, "sched_switch", "%s|5|120|1|idle|0|120",
			     i < 470 ? "old" : "older");
		datgen_switch(gen, 10 * i + 5, 0, 0, 0, 5);
	}
	datgen_save(gen, TRACE);
	ck_assert_str_eq(cell(export_table(TRACE, "sched"), 0, "thread"), "older");
}

TEST(perfetto_gets_states_and_wakeups_but_no_idle_thread)
{
	struct datgen *gen = plain_trace();
	json_t *export, *running;

	datgen_thread(gen, 7, 6, "x");
	datgen_wakeup(gen, 5000000000, 1, 9, 7, HARD_INTERRUPT);
	play(gen, "5000000250 1 0 sched_switch swapper/1|0|120|0|a b=\"c\"|7|-51\n"
		  "5000000300 1 7 sched_waking t9|9|120|0\n"
		  "6000000000 1 7 sched_switch a b=\"c\"|7|-51|2|swapper/1|0|120\n"
		  "7000000000 1 0 print end\n");
	export = export_json(TRACE);
	running = events_like(export, "T", "Running");
	ck_assert_uint_eq(json_array_size(running), 1);
	ck_assert_int_eq(json_int_at(running, "0/tid"), 7);
	ck_assert_int_eq(json_int_at(running, "0/args/cpu"), 1);
	ck_assert_int_eq(event_ns(json_at(running, "0"), "ts"), 250);
	ck_assert_int_eq(event_ns(json_at(running, "0"), "dur"), 999999750);
	ck_assert_int_eq(event_ns(json_at(events_like(export, "T", "R"), "0"), "dur"), 250);
	ck_assert_int_eq(event_ns(json_at(events_like(export, "T", "D"), "0"), "dur"), 1000000000);
	ck_assert_ptr_null(json_object_get(json_at(events_like(export, "n", "wakeup"), "0/args"),
					   "waker_tid"));
	ck_assert_int_eq(json_int_at(events_like(export, "n", "wakeup"), "1/args/waker_tid"), 7);
	ck_assert_str_eq(
		json_string_at(export, "systemTraceEvents"),
		"# tracer: nop\n"
		"<idle>-0 [001] 0.000000000: sched_wakeup: comm=a_b__c_ pid=7 prio=120 target_cpu=001\n"
		"a_b__c_-7 (6) [001] 0.000000300: sched_wakeup: comm=t9 pid=9 prio=120 target_cpu=000\n");
}

/* So many are printed in parts, on several threads. */
TEST(a_long_run_of_switches_stays_in_order_in_the_json)
{
	struct datgen *gen = plain_trace();
	const int count = 20001;
	json_t *running;

	for (int i = 0; i < count; i++)
		datgen_switch(gen, 1000 * (uint64_t)i + 1, 0, 1 + i % 7, 1, 1 + (i + 1) % 7);
	datgen_save(gen, TRACE);
	running = events_like(export_json(TRACE), "T", "Running");
	ck_assert_uint_eq(json_array_size(running), count + 1);
	for (int i = 1; i <= count; i++) {
		json_t *event = json_array_get(running, (size_t)i);

		if (event_ns(event, "ts") != 1000 * (i - 1) ||
		    json_int_at(event, "tid") != 1 + i % 7)
			ck_abort_msg("event %d is out of place", i);
	}
}
