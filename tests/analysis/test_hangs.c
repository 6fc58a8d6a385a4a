/* Frames and zones that never end. */
#include <stdlib.h>
#include <zlib.h>

#include "tests/analysis/stage.h"

static int gate(const char *command, const char *rule)
{
	return run("tracemark %s " TRACE " --fail-if '%s'", command, rule).status;
}

/* After 20 frames GAME sleeps in "physics", and the trace goes on for `length`. */
static struct datgen *begin_hang(uint64_t length)
{
	struct datgen *gen = stage_open();

	datgen_define(gen, "sched", "sched_process_exit", "comm comm,s32 pid");
	datgen_define(gen, "signal", "signal_generate", "s32 sig,s32 pid,s32 result");
	stage_usual_frames(20);
	stage_begin(GAME, "physics");
	stage_sleep(GAME, ASLEEP);
	stage_time += length;
	stage_wake(OTHER, BY_TIMER);
	return gen;
}

static void write_hang(uint64_t length)
{
	begin_hang(length);
	stage_close();
}

static struct table incomplete_frames(void)
{
	return rows_where(export_table(TRACE, "frames"), "complete", "0");
}

static const char *data_of_page(void)
{
	uLongf size = 1 << 20;
	char *json = keep(calloc(size + 1, 1));
	const char *packed;
	size_t packed_size;

	output_of("tracemark report --html - " TRACE " | sed -n '/<script id=\"data\"/ { n; p }' | "
		  "base64 -di >packed");
	packed = read_file("packed", &packed_size);
	ck_assert_int_eq(uncompress((Bytef *)json, &size, (const Bytef *)packed, packed_size),
			 Z_OK);
	return json;
}

TEST(a_frame_past_its_bound_counts_everywhere)
{
	json_t *report;

	write_hang(2000 * MS);
	ck_assert_str_eq(columns_of(incomplete_frames(), "index late zone"), "20|1|physics\n");
	ck_assert_int_eq(number(incomplete_frames(), 0, "dur_ns") / (int64_t)MS, 2000);
	assert_contains(output_of("tracemark frames " TRACE), "it had not ended");

	report = parse_json(output_of("tracemark report --json " TRACE));
	ck_assert_int_eq(json_int_at(report, "frame_sets/0/max_ns") / (int64_t)MS, 2000);
	ck_assert_int_eq(json_int_at(report, "frame_sets/0/incomplete"), 1);
	ck_assert(json_is_false(json_at(report, "worst_frames/0/complete")));
	ck_assert_str_eq(json_string_at(report, "zones/0/name"), "physics");
	ck_assert_int_eq(json_int_at(report, "zones/0/max_ns") / (int64_t)MS, 2000);
	ck_assert_int_eq(json_int_at(report, "zones/0/count"), 20);
	ck_assert_int_eq(json_int_at(report, "zones/0/unfinished"), 1);
	assert_contains(data_of_page(), "\"unfinished\":1");
	assert_contains(data_of_page(), "\"complete\":false");

	ck_assert_int_eq(gate("frames", "max>1s"), 3);
	ck_assert_int_eq(gate("frames", "late>0"), 3);
	ck_assert_int_eq(gate("frames --frames span:physics", "max>1s"), 3);
	ck_assert_int_eq(gate("frames --frames zone:physics", "max>1s"), 3);
	ck_assert_int_eq(gate("frames --budget 1h", "max>1s"), 3);
	ck_assert_int_eq(gate("report", "zone:physics.max>1s"), 3);
	ck_assert_int_eq(gate("report", "zone:physics.mean>50ms"), 3);
	ck_assert_int_eq(gate("frames", "max>3s"), 0);
}

TEST(a_frame_within_its_bound_does_not_count)
{
	json_t *report;

	write_hang(3 * MS);
	ck_assert_uint_eq(incomplete_frames().rows, 0);
	report = parse_json(output_of("tracemark report --json --zone physics " TRACE));
	ck_assert_int_eq(json_int_at(report, "zones/0/unfinished"), 0);
	ck_assert_int_eq(json_int_at(report, "zones/0/mean_ns") / (int64_t)US, 5000);
}

TEST(a_hang_is_a_change_and_not_noise)
{
	write_hang(3 * MS);
	output_of("mv " TRACE " old.dat");
	write_hang(2000 * MS);
	ck_assert_int_eq(gate("diff old.dat", "max>+50%"), 3);
	ck_assert_int_eq(gate("diff old.dat", "zone:physics.mean>+50%"), 3);
	ck_assert_int_eq(gate("diff " TRACE, "max>+50%"), 0);
}

TEST(a_zone_around_all_of_a_recording_has_not_become_slower)
{
	write_markers("0 1 B|1|main\n1000000 1 end\n");
	output_of("mv " TRACE " old.dat");
	write_markers("0 1 B|1|main\n9000000 1 end\n");
	ck_assert_int_eq(gate("diff old.dat", "zone:*.mean>+10%"), 0);
}

TEST_LOOP(an_orderly_exit_is_no_frame, 2)
{
	begin_hang(2000 * MS);
	stage_wake(GAME, BY_TIMER);
	if (_i)
		stage_event(GAME, "sched_process_exit", format("game|%d", GAME));
	else
		stage_sleep(GAME, (enum sleep_kind)0x10);
	stage_time += 2000 * MS;
	stage_sleep(OTHER, ASLEEP);
	stage_close();
	ck_assert_uint_eq(incomplete_frames().rows, 0);
	ck_assert_int_eq(gate("report", "zone:physics.max>1s"), 0);
}

TEST(a_hang_lasts_until_its_process_is_killed_and_the_killer_is_not_blamed)
{
	begin_hang(2000 * MS);
	stage_wake(GAME, OTHER);
	stage_event(OTHER, "signal_generate", format("9|%d|0", GAME));
	stage_time += 500 * MS;
	stage_event(GAME, "sched_process_exit", format("game|%d", GAME));
	stage_close();
	ck_assert_int_eq(number(incomplete_frames(), 0, "dur_ns") / (int64_t)MS, 2000);
	ck_assert_str_eq(columns_of(incomplete_frames(), "cause culprit"), "unknown|\n");
	assert_contains(cell(incomplete_frames(), 0, "verdict"), "when its process was killed");
	ck_assert_int_eq(gate("report", "zone:physics.max>1.9s"), 3);
	ck_assert_int_eq(gate("report", "zone:physics.max>2.1s"), 0);
}

TEST(a_set_that_its_thread_has_finished_with_is_no_hang)
{
	stage_open();
	for (int i = 0; i < 5; i++) {
		stage_mark("loading\t[tm F]");
		stage_usual_frames(1);
	}
	stage_usual_frames(50);
	stage_close();
	ck_assert_uint_eq(incomplete_frames().rows, 0);
}

/* Such a trace cannot show an exit, so a frame lasts as long as there is a sign of life. */
TEST_LOOP(in_markers_alone_silence_is_no_hang, 3)
{
	static const char *const cases[][2] = {
		{ "", "" },
		{ "50000000 2 audio goes on\n", "47000000\n" },
		{ "3000001 1 B|1|stuck\n", "87000000\n" },
	};

	write_markers(format("1000000 1 frame\t[tm f]\n2000000 1 frame\t[tm f]\n"
			     "3000000 1 frame\t[tm f]\n%s90000000 3 another program\n",
			     cases[_i][0]));
	ck_assert_str_eq(columns_of(incomplete_frames(), "dur_ns"), cases[_i][1]);
}

TEST(a_hang_that_the_user_interrupts_counts_though_the_exit_is_orderly)
{
	begin_hang(2000 * MS);
	stage_event(OTHER, "signal_generate", format("2|%d|0", GAME));
	stage_wake(GAME, OTHER);
	stage_time += MS;
	stage_event(GAME, "sched_process_exit", format("game|%d", GAME));
	stage_close();
	ck_assert_int_eq(gate("frames", "max>1s"), 3);
}

TEST(a_set_whose_thread_is_stuck_in_a_zone_was_not_dropped)
{
	stage_open();
	stage_wake(STREAMER, GAME);
	for (int i = 0; i < 5; i++) {
		stage_event(STREAMER, "print", "audio\t[tm F]");
		stage_usual_frames(1);
	}
	stage_begin(STREAMER, "mix");
	stage_usual_frames(50);
	stage_close();
	ck_assert_str_eq(columns_of(incomplete_frames(), "set late zone"), "audio|1|mix\n");
}

TEST(a_hang_that_begins_in_a_gap_counts_from_its_end)
{
	struct datgen *gen = begin_hang(100 * MS);

	datgen_lose(gen, OTHER - GAME, 5);
	stage_time += 100 * MS;
	stage_sleep(OTHER, ASLEEP);
	stage_time += MS;
	stage_wake(GAME, BY_TIMER);
	stage_time += 2000 * MS;
	stage_mark("still here");
	stage_close();
	ck_assert_int_eq(number(incomplete_frames(), 0, "dur_ns") / (int64_t)MS, 2001);
	ck_assert_str_eq(columns_of(incomplete_frames(), "late"), "1\n");
}

TEST(a_zone_inside_its_unfinished_self_counts_once)
{
	begin_hang(0);
	stage_wake(GAME, BY_TIMER);
	stage_work("physics", 500 * MS);
	stage_time += 500 * MS;
	stage_mark("still here");
	stage_close();
	ck_assert_int_eq(json_int_at(parse_json(output_of("tracemark report --json " TRACE)),
				     "zones/0/total_ns") /
				 (int64_t)MS,
			 1100);
	ck_assert_int_eq(gate("report", "zone:physics.total>1.09s"), 3);
	ck_assert_int_eq(gate("report", "zone:physics.total>1.11s"), 0);
}
