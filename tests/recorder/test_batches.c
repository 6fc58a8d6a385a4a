/* Batched markers, from the header to the tables. Most of these need no privilege. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "tests/recorder/live.h"
#include "tests/support/table.h"

#define RECORD_BATCHES RECORD " -b 512 --no-default-events --no-top-markers --markers batch"
#define EVERY_MACRO \
	"-I" SOURCE_DIR "/libmarker " SOURCE_DIR "/tests/recorder/programs/every_macro.c"
/* What a zone that states its length encloses, and so its depth, depends on the mode's speed. */
#define ZONE_COLUMNS "thread process name file line complete text value color"
#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

static int64_t info_number(const char *path)
{
	return json_int_at(parse_json(output_of("tracemark info --json trace.dat")), path);
}

static off_t file_size(void)
{
	struct stat status;

	ck_assert(stat("trace.dat", &status) == 0);
	return status.st_size;
}

static char *timeless_tables(const char *file, const char *zone_columns)
{
	return format("%s%s%s", columns_of(export_table(file, "zones"), zone_columns),
		      columns_of(export_table(file, "messages"), "thread process text"),
		      columns_of(programs_counters(file), "name value"));
}

static void check_both_modes(const char *command, const char *zone_columns)
{
	output_of(RECORD " -b 4096 --no-top-markers -o text.dat -- %s", command);
	output_of(RECORD " -b 4096 --no-top-markers --markers batch -- %s", command);
	ck_assert_str_eq(timeless_tables("trace.dat", zone_columns),
			 timeless_tables("text.dat", zone_columns));
	ck_assert_int_gt(info_number("events_by_name/tracemark:batched_zone"), 0);
	assert_lacks(output_of("trace-cmd report trace.dat"), "tracing_mark_write");
}

static const char *const commands[] = {
	SCENARIO
	" name plain ' lead' 'a\\b\tc\nd' 'x (end_ctx=1)' '5 (begin_ctx=6)' '' $(printf %02000d 0)",
	SCENARIO " library " PLUGIN,
	SCENARIO " reload " PLUGIN,
	SCENARIO " forks",
	SCENARIO " close_all",
	SCENARIO " keep_errno",
};

TEST_LOOP_IF(tables_are_those_of_text_mode, ARRAY_SIZE(commands), needs_recording)
{
	check_both_modes(commands[_i], ZONE_COLUMNS " depth");
}

TEST_IF(every_macro_works_in_batches, needs_recording)
{
	output_of("cc -std=c99 -O2 " EVERY_MACRO);
	check_both_modes("./a.out key", ZONE_COLUMNS);
}

static const char *needs_32_bits(void)
{
	/* NOLINTNEXTLINE(cert-env33-c) */
	return system("echo '#include <errno.h>' | cc -m32 -E - >/dev/null 2>&1") == 0
		       ? needs_recording()
		       : "gcc-multilib is not installed";
}

TEST_IF(a_32_bit_program_batches_too, needs_32_bits)
{
	output_of("cc -m32 -static -O2 " EVERY_MACRO);
	check_both_modes("./a.out key", ZONE_COLUMNS);
}

TEST_IF(trace_cmd_lists_the_batches, needs_trace_cmd)
{
	output_of(RECORD_BATCHES " -- " BATCHED " flood 10 1");
	assert_contains(output_of("trace-cmd report trace.dat"), "markers=20 ");
}

TEST_LOOP(a_flood_loses_nothing_and_takes_little_room, 2)
{
	output_of(RECORD_BATCHES " -- " BATCHED " flood %s", _i ? "100000 4" : "400000 1");
	ck_assert_str_eq(zone_counts(), "400000 worker 1\n");
	ck_assert_int_eq(info_number("events"), 800000);
	ck_assert_int_eq(info_number("end_ns"),
			 strtoll(output_of("tracemark export trace.dat --table events | tail -n1"),
				 NULL, 10));
	ck_assert_int_lt(file_size(), 16 * 400000L);
	ck_assert_str_eq(output_of("grep -ao 'worker.(begin' trace.dat | wc -l"), "1\n");
}

static const char *const endings[] = { "exit", "_exit", "abort", "kill", "exec" };

TEST_LOOP(every_finished_zone_survives_the_programs_end, ARRAY_SIZE(endings))
{
	run("ulimit -c 0; " RECORD_BATCHES " -- " BATCHED " end 1000 %s", endings[_i]);
	ck_assert_str_eq(zone_counts(), "1000 after 1\n1000 before 1\n1000 child 1\n"
					"1000 ended 1\n1 open 0\n1000 quiet 1\n");
}

TEST(brief_threads_lose_nothing_and_leave_no_ring)
{
	output_of(RECORD_BATCHES " -- " BATCHED " churn 2 300");
	ck_assert_str_eq(zone_counts(), "600 brief 1\n");
}

TEST(a_zone_can_end_on_another_thread)
{
	output_of(RECORD_BATCHES " -- " BATCHED " hand_over 30000");
	ck_assert_str_eq(zone_counts(), "30000 job 1\n");
}

/* More than a thread remembers, and more than the file's table holds. */
TEST(names_that_change_in_one_buffer_stay_apart)
{
	output_of(RECORD_BATCHES " -- " BATCHED " rename 50000");
	write_file("counts", zone_counts(), strlen(zone_counts()));
	ck_assert_str_eq(output_of("grep -c '^3 [0-9]* 1$' counts"), "50000\n");
}

TEST(a_stopped_recorder_is_waited_for_once_and_the_rest_is_counted)
{
	struct table gaps, last;

	assert_contains(run("timeout 20 " RECORD_BATCHES " -- " BATCHED " stall 100000").err,
			"markers were dropped");
	gaps = export_table("trace.dat", "gaps");
	ck_assert_str_eq(columns_of(gaps, "cpu reason"), "|markers-dropped\n");
	/* A zone whose beginning is dropped has no end. */
	ck_assert_int_eq(number(gaps, 0, "lost") + (info_number("events") - 1 - 4) / 2, 100000);
	ck_assert_int_gt(number(gaps, 0, "dur_ns"), 900000000);
	last = export_table("trace.dat --zone last", "zones");
	ck_assert_uint_eq(last.rows, 1);
}

TEST(a_killed_recorder_is_let_go_and_its_spool_has_the_names)
{
	ck_assert_str_eq(output_of(RECORD_BATCHES " -- " BATCHED " orphan 100000 | cat"), "idle\n");
	output_of("tracemark recover trace.dat");
	ck_assert_int_gt(strtol(strstr(zone_counts(), " kept 0") ? strchr(zone_counts(), '\n')
								 : zone_counts(),
				NULL, 10),
			 70000);
}

static void check_times(const char *recorder)
{
	char *at = output_of("%s -- " BATCHED " bracket", recorder);
	const struct table zones = export_table("trace.dat", "zones");

	ck_assert_uint_eq(zones.rows, 250);
	for (size_t i = 0; i < zones.rows; i++) {
		const int64_t start = number(zones, i, "start_ns");

		ck_assert_int_ge(start, strtoll(at, &at, 10) - 1000);
		ck_assert_int_le(start + number(zones, i, "dur_ns"), strtoll(at, &at, 10) + 1000);
	}
}

TEST(times_are_the_clocks_to_a_microsecond)
{
	check_times(RECORD_BATCHES);
}

TEST_IF(the_clock_serves_where_the_counter_is_not_trusted, needs_recording)
{
	check_times("echo hpet >source; unshare --mount sh -c 'mount --bind source " CLOCK_SOURCE
		    " && exec \"$@\"' sh " RECORD_BATCHES);
}

TEST(what_a_signal_handler_cannot_batch_is_counted)
{
	char *counts = output_of(RECORD_BATCHES " -- " BATCHED " interrupt");
	const int64_t zones = strtoll(counts, &counts, 10);

	ck_assert_int_eq(info_number("events_by_name/tracemark:batched_zone"), 2 * zones);
	ck_assert_int_eq((int64_t)export_table("trace.dat", "messages").rows +
				 info_number("lost_events"),
			 strtoll(counts, NULL, 10));
}

TEST(signals_do_not_shorten_the_wait_for_room)
{
	output_of(RECORD_BATCHES " -- " BATCHED " hail 30000");
	ck_assert_int_eq(info_number("events_by_name/tracemark:batched_zone"), 2 + 60000);
}

TEST_LOOP(noise_in_a_ring_harms_no_other_thread, 4)
{
	output_of(RECORD_BATCHES " -- " BATCHED " scribble %d", 100 + _i);
	ck_assert_uint_eq(export_table("trace.dat --zone sane", "zones").rows, 100 + (size_t)_i);
	ck_assert_int_gt(info_number("lost_events"), 0);
}

TEST_LOOP(a_limit_on_the_size_of_files_costs_no_marker, 2)
{
	output_of(RECORD_BATCHES " -- sh -c 'ulimit -f %d; exec " BATCHED " flood 5 1'", 100 * _i);
	ck_assert_str_eq(zone_counts(), "5 worker 1\n");
}

TEST(damaged_batches_are_survived)
{
	uint64_t seed = 1;
	size_t size;
	char *bytes, *magic;

	output_of(RECORD_BATCHES " -- " BATCHED " end 300 exit");
	bytes = read_file("trace.dat", &size);
	*(char *)memmem(bytes, size, "open\t(begin_ctx=", 16) = '\0';
	write_file("damaged.dat", bytes, size);
	output_of("tracemark export damaged.dat >/dev/null");
	for (int round = 0; round < 30; round++) {
		for (int i = 0; i < 8; i++)
			bytes[size - 1 - random_below(&seed, 12288)] =
				(char)random_below(&seed, 256);
		write_file("damaged.dat", bytes, size);
		output_of("tracemark export damaged.dat >/dev/null");
	}
	bytes = read_file("trace.dat", &size);
	while ((magic = memmem(bytes, size, "tracemark\0\1", 11)))
		*magic = 'X';
	write_file("damaged.dat", bytes, size);
	assert_contains(run("tracemark info damaged.dat").err, "table of batched zones is missing");
}

TEST_IF(threads_of_a_pid_namespace_have_the_kernels_ids, needs_recording)
{
	struct table zones;

	output_of(RECORD " -b 4096 --markers batch -- unshare --pid --fork " BATCHED " flood 1 1");
	zones = export_table("trace.dat", "zones");
	ck_assert_str_eq(columns_of(zones, "thread process"), "worker|batched\n");
	ck_assert_uint_gt(
		rows_where(export_table("trace.dat", "sched"), "tid", cell(zones, 0, "tid")).rows,
		0);
}

/* As in a container: a user who has no tracefs, in a PID namespace. */
TEST_IF(batches_need_no_privilege_and_no_tracefs, needs_recording)
{
	const char *confined = "unshare --pid --fork --mount-proc sh -c 'umount --lazy /sys && "
			       "exec setpriv --reuid 65534 --regid 65534 --clear-groups \"$@\"' sh";
	struct result result;

	output_of("chmod 777 . && cp " BATCHED " " BUILD_DIR "/tracemark .");
	result = run("%s ./tracemark record -- true", confined);
	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "--markers batch");

	result = run("%s ./tracemark record --markers batch -- ./batched flood 1 1", confined);
	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "scheduling and GPU events are absent");
	ck_assert_str_eq(
		columns_of(export_table("trace.dat", "zones"), "name thread process complete"),
		"worker|worker|batched|1\n");
	assert_contains(output_of("trace-cmd report trace.dat"), "markers=2 ");
}
