/* Where a program draws only on demand, time with nothing asked for is no frame. */
#include "tests/analysis/stage.h"

#define PERIOD (16 * MS)

static struct table late_frames(const char *options)
{
	return rows_where(export_table(format(TRACE " %s", options), "frames"), "late", "1");
}

static int64_t only_late_ms(const char *options)
{
	const struct table late = late_frames(options);

	ck_assert_uint_le(late.rows, 1);
	return late.rows ? (number(late, 0, "dur_ns") + 500000) / 1000000 : 0;
}

static void atrace_work(const char *zone, uint64_t length)
{
	stage_mark(format("B|%d|%s", GAME, zone));
	stage_time += length;
	stage_mark("E");
}

static void rest(uint64_t length)
{
	stage_sleep(GAME, ASLEEP);
	stage_time += length;
	stage_wake(GAME, BY_TIMER);
}

static void animate(int count)
{
	for (int i = 0; i < count; i++) {
		atrace_work("Choreographer#doFrame", 3 * MS);
		rest(PERIOD - 3 * MS);
	}
}

TEST_LOOP(an_app_is_late_only_for_its_work, 6)
{
	static const struct {
		uint64_t frame, rest, other_work;
		int64_t late;
	} cases[] = {
		{ 3, 2000, 0, 0 },
		{ 3, 29, 0, 0 },       /* it skips a single refresh */
		{ 60, 2000, 0, 60 },   /* a slow last frame, and then nothing */
		{ 3, 2000, 300, 300 }, /* slow work holds up the first */
		{ 3, 0, 45, 48 },
		{ 20, 12, 0, 32 }, /* it misses a refresh, and waits for the next */
	};

	stage_open();
	animate(20);
	atrace_work("Choreographer#doFrame", cases[_i].frame * MS);
	rest(cases[_i].rest * MS);
	atrace_work("inflate", cases[_i].other_work * MS);
	animate(20);
	rest(1000 * MS);
	stage_close();
	ck_assert_int_eq(only_late_ms("--frames 'zone:Choreographer*'"), cases[_i].late);
}

TEST(a_sleep_inside_a_zone_is_not_idle)
{
	stage_open();
	animate(20);
	stage_mark(format("B|%d|Choreographer#doFrame", GAME));
	rest(200 * MS);
	stage_mark("E");
	animate(20);
	stage_close();
	ck_assert_int_eq(only_late_ms("--frames 'zone:Choreographer*'"), 200);
}

static void write_swaps(bool in_zone)
{
	char *script = "";

	for (uint64_t i = 0; i < 20; i++) {
		const unsigned long long at = (i + (i >= 10 ? 100 : 0)) * PERIOD + 10;

		script = format("%s%llu 1 %s\n%llu 1 B|1|eglSwapBuffers\n%llu 1 E\n%llu 1 %s\n",
				script, at, in_zone ? "B|1|draw" : "-", at + 1, at + 2, at + 3,
				in_zone ? "E" : "-");
	}
	write_markers(script);
}

TEST(a_swap_is_on_demand_only_inside_android_s_own_zones)
{
	write_swaps(true);
	ck_assert_int_eq(only_late_ms(""), 0);
	ck_assert_uint_eq(export_table(TRACE, "frames").rows, 19);
	write_swaps(false);
	ck_assert_int_eq(only_late_ms(""), 101 * 16);
}

TEST(frames_that_never_come_in_a_row_have_an_assumed_budget)
{
	json_t *set;

	stage_open();
	for (int i = 0; i < 10; i++) {
		atrace_work("Choreographer#doFrame", (i == 5 ? 80 : 1 + (uint64_t)i) * MS);
		rest(500 * MS);
	}
	stage_close();
	ck_assert_int_eq(only_late_ms("--frames 'zone:Choreographer*'"), 80);
	set = parse_json(
		output_of("tracemark frames --json --frames 'zone:Choreographer*' " TRACE));
	ck_assert_str_eq(json_string_at(set, "frame_sets/0/budget_from"), "assumed");
}

/* GAME is a compositor, which flips when its client OTHER has drawn. */
static void composite(uint64_t client_rests, uint64_t client_works)
{
	const uint64_t start = stage_time;

	stage_sleep(GAME, ASLEEP);
	stage_time += client_rests;
	stage_wake(OTHER, BY_TIMER);
	stage_time += client_works;
	stage_wake(GAME, OTHER);
	stage_sleep(OTHER, ASLEEP);
	stage_time += MS;
	stage_sleep(GAME, ASLEEP);
	stage_time += PERIOD - (stage_time - start) % PERIOD;
	stage_wake(GAME, BY_VBLANK);
}

TEST_LOOP(a_compositor_is_late_only_while_a_client_works, 4)
{
	static const int64_t cases[][3] = {
		{ 100, 3, 0 }, { 3000, 3, 0 }, { 1, 100, 112 }, { 1, 3000, 3008 }
	};

	stage_open();
	for (int i = 0; i < 41; i++)
		composite((uint64_t)(i == 20 ? cases[_i][0] : 1) * MS,
			  (uint64_t)(i == 20 ? cases[_i][1] : 3) * MS);
	stage_close();
	ck_assert_uint_eq(export_table(TRACE " --frames flips", "frames").rows, 40);
	ck_assert_int_eq(only_late_ms("--frames flips"), cases[_i][2]);
}

TEST(the_summary_says_how_much_was_taken_for_idle)
{
	stage_open();
	animate(20);
	rest(2000 * MS);
	animate(20);
	stage_close();
	assert_contains(output_of("tracemark frames " TRACE), "  Idle        2.00 s");
}
