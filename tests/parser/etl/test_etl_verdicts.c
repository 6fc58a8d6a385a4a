/* Verdicts from Windows' switches, wait reasons and ready threads. */
#include "tests/parser/etl/etl.h"

#define GAME 100
#define LOADER 101
#define TICKS_PER_MS UINT64_C(1000000)

TEST_LOOP(windows_waits_get_their_causes, 4)
{
	static const struct {
		int reason;
		bool from_dpc;
		const char *verdict;
	} cases[] = {
		{ 4, true, "sleep|load\n" },	  /* DelayExecution */
		{ 9, true, "io|load\n" },	  /* WrPageIn */
		{ 6, false, "blocked|loader\n" }, /* UserRequest */
		{ 6, true, "unknown|\n" },
	};
	struct etlgen *gen = create_etl(0);
	uint64_t time = 0;

	etlgen_at(gen, time, 1, GAME, LOADER);
	etlgen_thread(gen, 3, GAME, GAME, "game");
	etlgen_thread(gen, 3, GAME, LOADER, "loader");
	etlgen_switch(gen, 0, 2, 0, LOADER);
	etlgen_at(gen, time, 0, GAME, GAME);
	etlgen_switch(gen, 0, 2, 0, GAME);
	for (int frame = 0; frame < 10; frame++) {
		etlgen_at(gen, time += 10 * TICKS_PER_MS, 0, GAME, GAME);
		etlgen_marker(gen, "frame\t[tm f]");
		if (frame != 5)
			continue;
		etlgen_marker(gen, "load\t(begin_ctx=4000000001) [tm z a.c:1]");
		etlgen_switch(gen, GAME, WAITING, cases[_i].reason, 0);
		etlgen_at(gen, time += 40 * TICKS_PER_MS, 1, GAME, LOADER);
		etlgen_ready(gen, GAME, cases[_i].from_dpc);
		etlgen_at(gen, ++time, 0, GAME, GAME);
		etlgen_switch(gen, 0, 2, 0, GAME);
		etlgen_marker(gen, "(end_ctx=4000000001)");
	}
	etlgen_finish(gen);
	ck_assert_str_eq(columns_of(rows_where(export_table("a.etl", "frames"), "late", "1"),
				    "cause culprit"),
			 cases[_i].verdict);
}
