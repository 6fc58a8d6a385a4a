/* --from and --to select rows, and change none. */
#include "tests/support/scene.h"

#define ROUNDS 80000
#define STEP_NS 100000
#define WINDOW TRACE " --from 4s --to 4010ms"

/* 8 s and 70 MB. CPU 2 is all but idle, and CPU 0 loses events long before the window. */
static void write_large_trace(void)
{
	struct datgen *gen = datgen_create((struct datgen_shape){ .cpus = 3 });
	const char *padding = format("%0750d", 0);

	datgen_at(gen, 1000, 2, 3);
	datgen_event(gen, "print", "B|3|all along");
	for (uint64_t i = 0; i < ROUNDS; i++) {
		const uint64_t time = 2000 + i * STEP_NS;

		if (i == 100)
			datgen_lose(gen, 0, 5);
		if (i == 39000 || i == 41000) {
			datgen_at(gen, time, 2, 2);
			datgen_event(gen, "print", i == 39000 ? "B|2|across the window" : "E");
		}
		datgen_marker(gen, time, 1, "B|1|step");
		datgen_marker(gen, time + 10, 1, "%s", padding);
		datgen_at(gen, time + 5000, 1, 1);
		datgen_event(gen, "print", "E");
	}
	datgen_at(gen, 2000 + ROUNDS * (uint64_t)STEP_NS, 2, 3);
	datgen_event(gen, "print", "E");
	datgen_save(gen, TRACE);
}

TEST(a_window_of_a_large_file_has_the_zones_whose_edges_are_far_away)
{
	const char *part;

	write_large_trace();
	part = rows_of(WINDOW, "zones", "start_ns dur_ns tid name depth complete");
	assert_contains(part, "1000|8000001000|3|all along|0|0\n");
	assert_contains(part, "|200000000|2|across the window|0|1\n");
	ck_assert_str_eq(rows_of(WINDOW, "gaps", "reason"), "");

	/* At the file's ends, and past them. */
	ck_assert_str_eq(rows_of(TRACE " --to 20ms", "gaps", "lost"), "5\n");
	ck_assert_uint_eq(export_table(TRACE " --from 7990ms", "messages").rows, 100);
	ck_assert_uint_eq(export_table(TRACE " --from 1h", "messages").rows, 0);
}

#define THREADS 4
#define MOST_DEPTH 5

struct random_thread {
	int depth;
	bool sleeps;
};

/* Threads 1 and 2 are process 1, and the others are processes. Each has a CPU of its own. */
static void write_random_event(struct datgen *gen, uint64_t *seed, uint64_t time,
			       struct random_thread *threads)
{
	const int tid = 1 + (int)random_below(seed, THREADS);
	const int other = 1 + (int)random_below(seed, THREADS);
	const uint32_t cpu = (uint32_t)tid - 1;
	const uint64_t choice = random_below(seed, 100);
	struct random_thread *own = &threads[cpu];

	if (own->sleeps) {
		datgen_wakeup(gen, time, (uint32_t)other - 1, threads[other - 1].sleeps ? 0 : other,
			      tid, 0);
		datgen_switch(gen, time + 50, cpu, 0, 0, tid);
		own->sleeps = false;
		return;
	}
	datgen_at(gen, time, cpu, tid);
	if (choice < 25 && own->depth < MOST_DEPTH) {
		datgen_event(gen, "print", "B|%d|zone %d", tid, other);
		own->depth++;
	} else if (choice < 50 && own->depth) {
		datgen_event(gen, "print", "E");
		own->depth--;
	} else if (choice < 65) {
		datgen_switch(gen, time, cpu, tid, 1, 0);
		own->sleeps = true;
	} else if (choice < 75) {
		datgen_event(gen, "print", "whole\t(lduration=-%d) [tm d a.c:1]", 1000 * other);
	} else if (choice == 75 && other == 1) {
		datgen_lose(gen, cpu, 3);
	} else if (tid == 4) {
		datgen_event(gen, "print", "swap\t[tm P %d]", other % 2);
		datgen_event(gen, "print", "swap\t[tm R]");
	} else {
		datgen_event(gen, "print", "%s", tid == 2 ? "audio\t[tm F]" : "frame\t[tm f]");
	}
}

/* Its pace changes midway, so that a part's own frames would give another budget. */
static uint64_t write_random_trace(uint64_t *seed)
{
	struct datgen *gen = datgen_create((struct datgen_shape){ .cpus = THREADS });
	struct random_thread threads[THREADS] = { 0 };
	uint64_t time = 0;

	for (int tid = 1; tid <= THREADS; tid++) {
		datgen_thread(gen, tid, tid == 2 ? 1 : tid, format("t%d", tid));
		datgen_switch(gen, 0, (uint32_t)tid - 1, 0, 0, tid);
	}
	for (int i = 0; i < 3000; i++) {
		time += 100 + random_below(seed, i < 2000 ? 200000 : 900000);
		write_random_event(gen, seed, time, threads);
	}
	datgen_save(gen, TRACE);
	return time;
}

static const char *line_of(struct table table, size_t row)
{
	char *line = "";

	for (size_t i = 0; i < table.columns; i++)
		line = format("%s|%s", line, cell(table, row, table.cells[i]));
	return line;
}

/* The part must be the whole's rows that the filter selects: all of them, and unchanged. */
static size_t assert_selects(struct table whole, struct table part, int64_t from, int64_t to,
			     int pid)
{
	size_t count = 0;

	for (size_t row = 0; row < whole.rows; row++) {
		const int64_t start = number(whole, row, "start_ns");

		if (start > to || start + number(whole, row, "dur_ns") < from ||
		    (pid && number(whole, row, "pid") != pid))
			continue;
		ck_assert_uint_lt(count, part.rows);
		ck_assert_str_eq(line_of(part, count), line_of(whole, row));
		count++;
	}
	ck_assert_uint_eq(count, part.rows);
	return count;
}

TEST_LOOP(every_row_of_a_part_equals_that_row_of_the_whole, 8)
{
	static const char *const tables[] = { "frames", "zones", "states", "sched" };
	uint64_t seed = 1 + (uint64_t)_i;
	const uint64_t length = write_random_trace(&seed);

	ck_assert_uint_gt(rows_where(export_table(TRACE, "frames"), "late", "1").rows, 10);
	for (size_t i = 0; i < sizeof(tables) / sizeof(tables[0]); i++) {
		const struct table whole = export_table(TRACE " --sort", tables[i]);
		size_t compared = 0;

		for (int round = 0; round < 6; round++) {
			const int64_t from = (int64_t)random_below(&seed, length),
				      to = from + (int64_t)random_below(&seed, length / 3);
			const int pid = round % 2 ? (int[]){ 1, 3, 4 }[round / 2] : 0;
			const char *filter = format(TRACE " --sort --from %lldns --to %lldns %s",
						    (long long)from, (long long)to,
						    pid ? format("--pid %d", pid) : "");

			compared += assert_selects(whole, export_table(filter, tables[i]), from, to,
						   pid);
		}
		ck_assert_uint_gt(compared, 20);
	}
}

TEST(a_filter_that_selects_nothing_says_so)
{
	struct result result;

	write_markers("100 1 frame\t[tm f]\n200 1 frame\t[tm f]\n");
	result = run("tracemark frames --frames marks --pid 9 " TRACE);
	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "the trace has frames, but none in what");

	result = run("tracemark frames --zone draw " TRACE);
	ck_assert_int_eq(result.status, 2);
	assert_contains(result.err, "--frames zone:NAME");
}
