/* A shared file is a cut of its original that gives the same answers. */
#include <sys/stat.h>

#include "common/memory.h"
#include "tests/analysis/stage.h"

#define SHARED "shared.dat"
#define RECORDING "'" SOURCE_DIR "/tests/interface/recording.dat'"
#define FRAME_COLUMNS                                                                            \
	"start_ns dur_ns tid set index late budget_ns complete running_ns runnable_ns sleep_ns " \
	"unknown_ns cause culprit zone verdict"

/* Around frame 200 all frames are slow, so no cut there can tell the budget, or what is usual. */
static void write_game(void)
{
	stage_open();
	stage_usual_frames(160);
	for (int i = 0; i < 80; i++) {
		stage_work("physics", (i == 40 ? 60 : 25) * MS);
		stage_work("draw", 14 * MS);
		stage_frame();
	}
	stage_usual_frames(160);
	stage_close();
}

TEST(the_frames_around_one_keep_their_numbers_budget_and_verdicts)
{
	const char *shared;

	write_game();
	assert_contains(output_of("tracemark share " TRACE " --frame 200 -o " SHARED),
			", frames 174 to 226\n");
	shared = rows_of(SHARED, "frames", FRAME_COLUMNS);
	ck_assert_uint_eq(count_of(shared, "\n"), 53);
	assert_contains(rows_of(TRACE, "frames", FRAME_COLUMNS), shared);
	assert_contains(shared, "|200|1|39000005|1|");
	assert_contains(shared, "(usually 25.0 ms)");
	assert_contains(output_of("tracemark frames " SHARED), "(usually 5.00 ms)");
	assert_contains(output_of("tracemark frames " SHARED),
			"16.0 ms, from the median; late beyond 20.0 ms");
	ck_assert_str_eq(rows_of(SHARED " --frames marks", "frames", FRAME_COLUMNS), shared);
}
END_TEST

TEST(a_window_grows_to_whole_frames)
{
	write_game();
	output_of("tracemark share " TRACE " --from 4s --to 4200ms -o " SHARED);
	ck_assert_str_eq(rows_of(SHARED, "frames", FRAME_COLUMNS),
			 rows_of(TRACE " --from 4s --to 4200ms", "frames", FRAME_COLUMNS));
	ck_assert_int_lt(
		json_int_at(parse_json(output_of("tracemark info --json " SHARED)), "duration_ns"),
		300 * MS);
}
END_TEST

TEST(the_source_and_budget_that_were_given_stay_until_a_reader_gives_others)
{
	write_game();
	output_of("tracemark share " TRACE
		  " --frames span:physics --budget 30ms --frame 200 -o " SHARED);
	assert_contains(
		rows_of(TRACE " --frames span:physics --budget 30ms", "frames", FRAME_COLUMNS),
		rows_of(SHARED, "frames", FRAME_COLUMNS));
	ck_assert_str_eq(
		columns_of(rows_where(export_table(SHARED, "frames"), "late", "1"), "set index"),
		"physics|200\n");
	assert_contains(rows_of(SHARED " --budget 10ms", "frames", "index late budget_ns"),
			"\n199|1|10000000\n");
	assert_contains(rows_of(SHARED " --frames span:draw", "frames", "set index"), "draw|0\n");
}
END_TEST

TEST(a_verdict_names_neither_another_program_nor_its_zones)
{
	stage_open();
	stage_usual_frames(100);
	stage_sleep(GAME, ASLEEP);
	stage_wake(OTHER, BY_TIMER);
	stage_begin(OTHER, "private");
	stage_time += 50 * MS;
	stage_end(OTHER);
	stage_wake(GAME, OTHER);
	stage_frame();
	stage_usual_frames(100);
	stage_close();
	assert_contains(output_of("tracemark frames " TRACE),
			"thread \"other\", which was running in \"private\"");
	output_of("tracemark share " TRACE " --frame 100 -o " SHARED);
	assert_contains(
		rows_of(SHARED, "frames", "index verdict"),
		"100|blocked 50.0 ms, waiting for thread \"process 1\", which was running\n");
}
END_TEST

TEST(hidden_threads_are_added_up_as_their_true_names_were)
{
	static const struct {
		const char *name;
		int ms;
	} rivals[] = { { "cc1", 15 }, { "linker", 20 }, { "cc2", 14 } };
	struct datgen *gen = stage_open();

	stage_usual_frames(100);
	for (int i = 0; i < (int)ARRAY_SIZE(rivals); i++) {
		datgen_thread(gen, 50 + i, 50 + i, rivals[i].name);
		datgen_at(gen, stage_time, 0, GAME);
		datgen_event(gen, "sched_switch", "game|%d|120|0|%s|%d|120", GAME, rivals[i].name,
			     50 + i);
		stage_time += (uint64_t)rivals[i].ms * MS;
		datgen_at(gen, stage_time++, 0, 50 + i);
		datgen_event(gen, "sched_switch", "%s|%d|120|1|game|%d|120", rivals[i].name, 50 + i,
			     GAME);
	}
	stage_frame();
	stage_usual_frames(100);
	stage_close();
	assert_contains(rows_of(TRACE, "frames", "index verdict"),
			"100|preempted 29.0 ms, kept off its CPU by thread \"cc1\"");
	for (int i = 0; i < 2; i++) {
		output_of("tracemark share " TRACE " %s -o " SHARED, i ? "--frame 100" : "");
		assert_contains(rows_of(SHARED, "frames", "index verdict"),
				"100|preempted 29.0 ms, kept off its CPU by thread \"process ");
	}
}
END_TEST

TEST(what_began_before_the_window_is_carried_into_it)
{
	write_markers("100 1 A long name for the game's thread\t[tm T]\n"
		      "110 1 1.0\t[tm i version]\n"
		      "120 1 1.1\t[tm i version]\n"
		      "200 1 level\t(begin_ctx=4000000001) [tm z a.c:1]\n"
		      "210 1 B|1|atrace\n"
		      "220 2 request\t(begin_ctx=7) [tm x a.c:2]\n"
		      "230 2 S|1|async|5\n"
		      "240 2 gpuvis (begin_ctx=8)\n"
		      "250 2 over\t(begin_ctx=9) [tm x a.c:3]\n"
		      "260 2 (end_ctx=9)\n"
		      "270 3 B|3|another's\n"
		      "1100 1 E\n"
		      "1200 2 (end_ctx=8)\n"
		      "1300 2 F|1|async|5\n"
		      "1400 2 (end_ctx=7)\n"
		      "1500 1 (end_ctx=4000000001)\n"
		      "3000 1 later\n");
	output_of("tracemark share " TRACE
		  " --keep 'A long*' --from 900ns --to 1900ns -o once.dat");
	output_of("tracemark share once.dat --keep 'A long*' -o " SHARED);
	for (int i = 0; i < 2; i++) {
		const char *file = i ? SHARED : "once.dat";

		ck_assert_str_eq(
			output_of("tracemark export %s --table zones | sed 1d | wc -l", file),
			"5\n");
		for (const char *const *zone =
			     (const char *[]){ "1100|400|level|0\n", "1100|0|atrace|0\n",
					       "1100|300|request|0\n", "1100|200|async|0\n",
					       "1100|100|gpuvis|0\n", NULL };
		     *zone; zone++)
			assert_contains(rows_of(file, "zones", "start_ns dur_ns name complete"),
					*zone);
		ck_assert_str_eq(rows_of(file, "messages", "text"), "");
		assert_contains(output_of("tracemark info %s", file),
				"A long name for the game's thread  version  1.1\n");
	}
}
END_TEST

/* One fiber is switched out at the cut, and the other runs on until its zone ends. */
TEST(the_open_zones_of_fibers_are_carried_into_the_window)
{
	write_markers("100 1 game\t[tm T]\n"
		      "200 1 own\t(begin_ctx=4000000001) [tm z a.c:1]\n"
		      "300 1 /home/SECRET/loader\t[tm y]\n"
		      "310 1 load\t(begin_ctx=4000032769) [tm z a.c:2]\n"
		      "400 1 solver\t[tm y]\n"
		      "410 1 solve\t(begin_ctx=4000032769) [tm z a.c:3]\n"
		      "1000 1 first\n"
		      "1100 1 (end_ctx=4000032769)\n"
		      "1200 1 \t[tm y]\n"
		      "1300 2 /home/SECRET/loader\t[tm y]\n"
		      "1400 2 (end_ctx=4000032769)\n"
		      "1450 2 \t[tm y]\n"
		      "1500 1 (end_ctx=4000000001)\n"
		      "1600 1 last\n");
	output_of("tracemark share " TRACE " --keep game --from 850ns -o once.dat");
	output_of("tracemark share once.dat --keep game -o " SHARED);
	for (int i = 0; i < 2; i++) {
		const char *file = i ? SHARED : "once.dat";
		const char *rows = rows_of(file, "zones", "name dur_ns self_ns tid fiber complete");

		ck_assert_uint_eq(count_of(rows, "\n"), 3);
		assert_contains(rows, "own|500|300|1||0\n");
		assert_contains(rows, "solve|100|100|1|solver|0\n");
		assert_contains(rows, "load|400|100|1|");
		assert_lacks(rows, "SECRET");
	}
}
END_TEST

TEST(losses_and_times_stay_as_they_were)
{
	struct datgen *gen = plain_trace();

	datgen_option(gen, 7, "5000000000", sizeof("5000000000"));
	for (uint64_t i = 0; i < 10; i++) {
		if (i == 1 || i == 5 || i == 8)
			datgen_lose(gen, 0, i);
		datgen_switch(gen, 1000 + i * 200 * MS, 0, 1, 0, 2);
	}
	datgen_save(gen, TRACE);
	output_of("tracemark share " TRACE " -o " SHARED);
	ck_assert_str_eq(rows_of(SHARED, "gaps", "start_ns dur_ns lost"),
			 rows_of(TRACE, "gaps", "start_ns dur_ns lost"));
	output_of("tracemark share " TRACE " --from 500ms --to 1500ms -o " SHARED);
	ck_assert_str_eq(rows_of(SHARED, "gaps", "start_ns lost"), "5800001000|5\n6400001000|8\n");
	if (!needs_trace_cmd())
		assert_contains(output_of("trace-cmd report " SHARED),
				"CPU:0 [5 EVENTS DROPPED]\n");
}
END_TEST

TEST(a_real_recording_keeps_its_rows)
{
	static const char *const tables[][2] = {
		{ "zones", "start_ns dur_ns tid name depth line complete stack" },
		{ "frames", "start_ns dur_ns set index late budget_ns cause zone function" },
		{ "messages", "ts_ns tid text stack" },
		{ "samples", "ts_ns tid stack" },
		{ "counters", "ts_ns name value" },
		{ "states", "start_ns dur_ns tid state" },
		{ "locks", "start_ns name line" },
		{ "gpu_zones", "start_ns dur_ns name" },
	};

	output_of("tracemark share " RECORDING " -o " SHARED);
	for (size_t i = 0; i < sizeof(tables) / sizeof(tables[0]); i++)
		ck_assert_str_eq(rows_of(SHARED, tables[i][0], tables[i][1]),
				 rows_of(RECORDING, tables[i][0], tables[i][1]));
	ck_assert_int_eq(run("grep -aq -e guest -e /usr/local " SHARED).status, 1);
}
END_TEST

TEST(the_output_is_private_and_appears_only_when_complete)
{
	static const struct {
		const char *arguments;
		int status;
		const char *complaint;
	} faults[] = {
		{ TRACE, 2, "name the file to write with -o" },
		{ TRACE " -o x --frame 1 --to 1s", 2, "either --frame" },
		{ TRACE " -o x --frame one", 2, "not the number of a frame" },
		{ TRACE " -o x --frame 400", 1, "there is no frame 400; the last is 399" },
		{ TRACE " -o x --frames zone:none", 1, "no such frames" },
		{ TRACE " -o x --from 1h", 1, "no events from that time on" },
		{ TRACE " -o " TRACE, 1, "is the trace being read" },
		{ TRACE " -o link", 1, "is the trace being read" },
		{ TRACE " -o /dev/null", 1, "not a regular file" },
		{ "text -o x", 1, "only a .dat file" },
	};
	struct stat status;

	write_game();
	output_of("chmod 600 " TRACE " && cp " TRACE " before && ln -s " TRACE " link && "
		  "echo '  a-1 [000] 1.000000: tracing_mark_write: hello' >text");
	for (size_t i = 0; i < sizeof(faults) / sizeof(faults[0]); i++) {
		const struct result result = run("tracemark share %s", faults[i].arguments);

		ck_assert_int_eq(result.status, faults[i].status);
		assert_contains(result.err, faults[i].complaint);
	}
	ck_assert_int_eq(run("trap '' XFSZ; ulimit -f 16; tracemark share " TRACE " -o x").status,
			 1);
	ck_assert_str_eq(output_of("ls -A | grep '^x' || true"), "");

	output_of("gzip -c " TRACE " | tracemark share - -o piped && tracemark share " TRACE
		  " -o " SHARED " && cmp piped " SHARED " && cmp before " TRACE);
	ck_assert(stat(SHARED, &status) == 0);
	ck_assert_uint_eq(status.st_mode & 0777, 0600);
}
END_TEST
