/* --from and --to select rows, and change none. */
#include "tests/parser/scene.h"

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
