/* Files that are cut or damaged, and outputs and allocations that fail. */
#include <stdlib.h>

#include "tests/support/scene.h"

#define EVENTS_PER_CPU 3000
#define CPUS 3

/* CPU 1 has no events, and the statistics say so. */
static void write_three_cpus(struct datgen_shape shape)
{
	struct datgen *gen;

	shape.cpus = CPUS + 1;
	gen = datgen_create(shape);
	for (uint32_t cpu = 0; cpu <= CPUS; cpu++) {
		const char *statistics =
			format("CPU: %u\nentries: %d\n", cpu, cpu == 1 ? 0 : EVENTS_PER_CPU);

		datgen_option(gen, 2, statistics, strlen(statistics) + 1);
		for (uint64_t i = 0; i < EVENTS_PER_CPU && cpu != 1; i++) {
			datgen_at(gen, 1000 + 10 * i + cpu, cpu, 10 + (int)cpu);
			datgen_event(gen, "print", "message %u %llu", cpu,
				     (unsigned long long)i * 2654435761u);
		}
	}
	datgen_save(gen, "whole.dat");
}

static void cut_to(const char *source, size_t size)
{
	write_file(TRACE, read_file(source, NULL), size);
}

static const char *const compressions[] = { NULL, "zstd", "zlib" };

TEST_LOOP(version_7_without_its_index_keeps_every_event, 3)
{
	struct result result;
	size_t size;

	write_three_cpus((struct datgen_shape){
		.version = 7, .compression = compressions[_i], .big_endian = _i == 2 });
	read_file("whole.dat", &size);
	cut_to("whole.dat", size - 20);
	result = run("tracemark export " TRACE " --table messages");
	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "its closing index is lost");
	ck_assert_str_eq(columns_of(parse_csv(result.out), "ts_ns tid text"),
			 columns_of(export_table("whole.dat", "messages"), "ts_ns tid text"));
	assert_rows("gaps", "reason", "cut\n");
}

/* trace-cmd puts the statistics before the pages, which keeps the CPUs' numbers right. */
TEST_LOOP_IF(trace_cmd_s_version_7_cut_anywhere_gives_what_is_left, 2, needs_trace_cmd)
{
	size_t size, fewer = CPUS * EVENTS_PER_CPU + 1;

	write_three_cpus((struct datgen_shape){ 0 });
	output_of("trace-cmd convert --file-version 7 --compression %s -i whole.dat -o 7.dat",
		  _i ? "zstd" : "none");
	read_file("7.dat", &size);
	for (size_t sixth = 6; sixth > 1; sixth--) {
		struct table events;

		cut_to("7.dat", size * sixth / 6 - 200);
		events = export_table(TRACE, "events");
		ck_assert_uint_le(events.rows, fewer);
		ck_assert_uint_ge(events.rows, sixth == 6 ? CPUS * EVENTS_PER_CPU : 1);
		fewer = events.rows;
		for (size_t row = 0; row < events.rows; row += 97)
			ck_assert_int_eq(number(events, row, "cpu") + 10,
					 number(events, row, "tid"));
		assert_contains(rows_of(TRACE, "gaps", "reason"), "cut\n");
	}
	assert_contains(rows_of(TRACE, "gaps", "cpu reason"), "3|cut\n");
}

TEST_IF(every_cpu_past_the_cut_has_a_gap, needs_trace_cmd)
{
	struct result result;
	size_t size;

	write_three_cpus((struct datgen_shape){ 0 });
	output_of("trace-cmd convert --file-version 7 --compression none -i whole.dat -o 7.dat");
	read_file("7.dat", &size);
	cut_to("7.dat", size / 4 / 4096 * 4096);
	result = run("tracemark export " TRACE " --table gaps");
	assert_lacks(result.err, "overlap");
	for (int cpu = 0; cpu <= CPUS; cpu++)
		ck_assert_uint_eq(count_of(columns_of(parse_csv(result.out), "cpu reason"),
					   format("%d|cut\n", cpu)),
				  cpu != 1);
}

TEST(strict_refuses_a_damaged_file_and_writes_nothing)
{
	static const char *const commands[] = { "info", "report", "frames", "export -o out.json",
						"diff whole.dat" };
	size_t size;

	write_three_cpus((struct datgen_shape){ 0 });
	read_file("whole.dat", &size);
	cut_to("whole.dat", size - 10000);
	for (size_t i = 0; i < sizeof(commands) / sizeof(*commands); i++) {
		const struct result result = run("tracemark %s --strict " TRACE, commands[i]);

		ck_assert_int_eq(result.status, 3);
		assert_contains(result.err, "cut short");
		ck_assert_str_eq(result.out, "");
	}
	assert_lacks(output_of("ls"), "out.json");
	output_of("tracemark report --strict whole.dat");
}

TEST(damaged_text_has_a_gap_but_a_marker_of_two_lines_has_none)
{
	static const char lines[] =
		" a-1 [000] 1.000001: print: tracing_mark_write: first\n"
		"and more\n"
		" a-1 [000] 1.000002: sched_waking: comm=b pid=2 prio=120 target_cpu=000\n"
		" a-1 [000] 1.000003: print: tracing_mark_write: second\n"
		" a-1 [00";

	write_file(TRACE, lines, strlen(lines) - strlen(" a-1 [00"));
	assert_rows("gaps", "reason", "");
	write_file(TRACE, lines, strlen(lines));
	assert_rows("gaps", "reason", "damaged\n");
	assert_rows("messages", "text", "first\nsecond\n");
	write_file(TRACE, lines, strlen(lines) - strlen("[00"));
	assert_rows("gaps", "reason", "damaged\n");
}

TEST(a_closed_pipe_ends_the_export_quietly)
{
	write_three_cpus((struct datgen_shape){ 0 });
	for (int ignored = 0; ignored <= 1; ignored++) {
		const struct result result =
			run("%s (tracemark export whole.dat; echo $? >status) | head -c 1",
			    ignored ? "trap '' PIPE;" : "");

		ck_assert_str_eq(read_file("status", NULL), ignored ? "1\n" : "141\n");
		ck_assert_str_eq(result.err,
				 ignored ? "tracemark: cannot write standard output: Broken pipe\n"
					 : "");
	}
}

TEST(an_output_that_fills_leaves_the_older_file)
{
	static const char *const commands[] = { "export -o old.json",
						"export -o old.json --format csv --table events" };

	write_three_cpus((struct datgen_shape){ 0 });
	for (size_t i = 0; i < sizeof(commands) / sizeof(*commands); i++) {
		const struct result result =
			run("echo old >old.json; ulimit -f 8; tracemark %s whole.dat", commands[i]);

		ck_assert_int_eq(result.status, 1);
		assert_contains(result.err, "File too large");
		ck_assert_str_eq(output_of("cat old.json*"), "old\n");
	}
	assert_contains(run("tracemark report whole.dat >/dev/full").err,
			"No space left on device");
}

static const char *needs_plain_malloc(void)
{
	if (getenv("EMULATOR"))
		return "it would limit the emulator's memory";
	return IS_SANITIZED ? "the sanitizers have their own malloc" : NULL;
}

/* Either it fails and says so, or it does without and gives the same result. */
TEST_LOOP_IF(a_failed_allocation_ends_cleanly, 5, needs_plain_malloc)
{
	static const char *const commands[] = {
		"export " SOURCE_DIR "/tests/interface/recording.dat",
		"report " SOURCE_DIR "/tests/interface/recording.dat",
		"export --table zones --sort " SOURCE_DIR "/libmarker/examples/game.dat",
		"frames --json " SOURCE_DIR "/libmarker/examples/game.dat",
		"info packed",
	};
	const int growth = getenv("FAIL_EVERY_ALLOCATION") ? 1000000 : 16;
	const char *expected;

	write_markers("1 1 B|1|zone\n2 1 E\n");
	output_of("tar -cJf packed " TRACE);
	expected = output_of("tracemark %s", commands[_i]);
	for (int count = 1;; count += 1 + count / growth) {
		const struct result result =
			run("FAIL_ALLOCATION=%d LD_PRELOAD=" BUILD_DIR
			    "/tests/parser/programs/fail_allocation.so tracemark %s",
			    count, commands[_i]);

		ck_assert_msg(result.status == 1
				      ? strstr(result.err, "memory") != NULL
				      : result.status == 0 && !strcmp(result.out, expected),
			      "allocation %d gave status %d: %s", count, result.status, result.err);
		ck_assert_msg(!strstr(result.err, "damaged"), "%s", result.err);
		if (strstr(result.err, "no allocation failed")) {
			ck_assert_int_gt(count, 20);
			break;
		}
	}
}

/* This reaches the libraries' allocations too, and threads that cannot start. */
TEST_IF(a_cap_on_memory_ends_cleanly, needs_plain_malloc)
{
	const char *expected, *command = "tracemark report packed";
	int refusals = 0;

	output_of("tar -czf packed -C " SOURCE_DIR "/tests/interface recording.dat");
	expected = output_of("%s", command);
	for (int kib = 20000;; kib += refusals ? 150 : 500) {
		const struct result result = run("ulimit -v %d; exec %s", kib, command);

		if (result.status == 0) {
			ck_assert_str_eq(result.out, expected);
			break;
		}
		/* At first the libraries do not even load. */
		if (refusals || result.status == 1) {
			ck_assert_int_eq(result.status, 1);
			assert_contains(result.err, "memory");
			refusals++;
		}
	}
	ck_assert_int_gt(refusals, 0);
}
