/* Which frames there are, their budget, and their summary. */
#include <stdlib.h>

#include "tests/analysis/stage.h"

static json_t *frames_of(const char *options)
{
	return parse_json(output_of("tracemark frames --json " TRACE " %s", options));
}

static json_t *main_set(const char *options)
{
	return json_at(frames_of(options), "frame_sets/0");
}

static void write_every_source(void)
{
	write_markers("100 1 frame\t[tm f]\n"
		      "110 1 glXSwapBuffers\t[tm P]\n"
		      "120 2 audio\t[tm B]\n"
		      "125 2 audio\t[tm E]\n"
		      "130 3 glXSwapBuffers\t[tm P]\n"
		      "150 1 draw\t(lduration=-10) [tm d a.c:1]\n"
		      "160 1 tick 1\n"
		      "170 2 audio\t[tm B]\n"
		      "177 2 audio\t[tm E]\n"
		      "200 1 frame\t[tm f]\n"
		      "230 1 glXSwapBuffers\t[tm P]\n"
		      "260 3 glXSwapBuffers\t[tm P]\n"
		      "300 1 draw\t(lduration=-20) [tm d a.c:1]\n"
		      "310 1 tick 2\n");
}

TEST_LOOP(each_source_cuts_its_own_frames, 9)
{
	static const char *const cases[][3] = {
		{ "", "marks",
		  "100|100|1|frame|0\n120|5|2|audio|0\n130|130|3|glXSwapBuffers|0\n170|7|2|audio|1\n" },
		{ "--frames set:audio", "marks", "120|5|2|audio|0\n170|7|2|audio|1\n" },
		{ "--frames set:frame", "marks", "100|100|1|frame|0\n" },
		{ "--frames presents", "presents",
		  "110|120|1|glXSwapBuffers|0\n130|130|3|glXSwapBuffers|0\n" },
		{ "--pid 3", "presents", "130|130|3|glXSwapBuffers|0\n" },
		{ "--frames zone:dr*", "zone", "140|140|1|dr*|0\n" },
		{ "--frames draw", "zone", "140|140|1|draw|0\n" },
		{ "--frames span:draw", "span", "140|10|1|draw|0\n280|20|1|draw|1\n" },
		{ "--frames message:tick", "message", "160|150|1|tick|0\n" },
	};

	write_every_source();
	ck_assert_str_eq(rows_of(format(TRACE " %s", cases[_i][0]), "frames",
				 "start_ns dur_ns tid set index"),
			 cases[_i][2]);
	ck_assert_str_eq(json_string_at(frames_of(cases[_i][0]), "frame_source"), cases[_i][1]);
}

TEST(a_well_known_zone_serves_where_nothing_is_marked)
{
	write_markers("100 1 B|1|Choreographer#doFrame 7\n110 1 E\n120 1 B|1|other\n130 1 E\n"
		      "200 1 B|1|Choreographer#doFrame 8\n210 1 E\n220 1 B|1|other\n230 1 E\n");
	assert_rows("frames", "start_ns dur_ns", "100|100\n");
	ck_assert_str_eq(json_string_at(frames_of(""), "frame_source"), "zone");
}

TEST(the_report_has_each_set_with_the_main_one_first)
{
	json_t *sets;

	write_every_source();
	sets = json_at(parse_json(output_of("tracemark report --json " TRACE)), "frame_sets");
	ck_assert_str_eq(json_string_at(sets, "0/set"), "frame");
	ck_assert_str_eq(json_string_at(sets, "1/set"), "audio");
	ck_assert_int_eq(json_int_at(sets, "1/max_ns"), 7);
	ck_assert(json_is_null(json_at(sets, "1/fps")));
	assert_contains(output_of("tracemark report " TRACE), "from marks \"audio\"");
	ck_assert_str_eq(json_string_at(main_set("--frames presents"), "metric"),
			 "MsBetweenPresents");
}

TEST(no_frames_is_no_error_unless_a_source_was_named)
{
	struct result result;

	write_markers("100 1 hello\n");
	result = run("tracemark frames --json " TRACE);
	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "--presents");
	ck_assert_uint_eq(json_array_size(json_at(parse_json(result.out), "frame_sets")), 0);
	assert_rows("frames", "index", "");

	result = run("tracemark frames --frames zone:nothing " TRACE);
	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "no frames from zone:nothing");
	ck_assert_int_eq(run("tracemark frames --frames zone: " TRACE).status, 2);
	ck_assert_int_eq(run("tracemark frames --budget 0 " TRACE).status, 2);
}

/* `length` gives each frame's, in us. With a `refresh`, vblanks come that often, else with frames.
 */
static void write_lengths(int count, uint64_t (*length)(int frame), uint64_t refresh)
{
	uint64_t vblank;

	stage_open();
	vblank = stage_time + refresh;
	for (int i = 0; i < count; i++) {
		const uint64_t end = stage_time - 1 + length(i) * US;

		for (; refresh && vblank < end; vblank += refresh) {
			stage_time = vblank;
			stage_vblank();
		}
		stage_time = end - 1;
		if (!refresh)
			stage_vblank();
		stage_time = end;
		stage_frame();
	}
	stage_close();
}

/* 16.67 ms, give or take 1.5, and twice that in frame 50. */
static uint64_t jittery(int frame)
{
	return frame == 50 ? 33333 : 15167 + (uint64_t)frame * 1237 % 3001;
}

TEST_LOOP(ordinary_jitter_is_not_late, 4)
{
	static const struct {
		uint64_t refresh;
		const char *options, *origin;
	} cases[] = {
		{ 16666667, "", "display" },
		{ 13333333, "", "median" }, /* frames do not follow it */
		{ 0, "", "median" },	    /* it follows the frames */
		{ 16666667, "--budget 16.7ms", "given" },
	};
	json_t *set;

	write_lengths(100, jittery, cases[_i].refresh);
	set = main_set(cases[_i].options);
	ck_assert_str_eq(json_string_at(set, "budget_from"), cases[_i].origin);
	ck_assert_int_eq(json_int_at(set, "late"), 1);
	ck_assert_int_lt(llabs(json_int_at(set, "budget_ns") - 16666667), _i ? 200000 : 2);
}

TEST(a_given_budget_with_room_to_spare_is_exact)
{
	write_lengths(100, jittery, 0);
	ck_assert_int_eq(json_int_at(main_set("--budget 33.3ms"), "late"), 1);
	ck_assert_int_eq(json_int_at(main_set("--budget 33.4ms"), "late"), 0);
}

static uint64_t mostly_halved(int frame)
{
	return frame % 5 < 2 ? 10000 : 20000;
}

TEST(frames_that_mostly_miss_the_refresh_are_late)
{
	write_lengths(100, mostly_halved, 10 * MS);
	ck_assert_int_eq(json_int_at(main_set(""), "budget_ns"), 10 * MS);
	ck_assert_int_eq(json_int_at(main_set(""), "late"), 60);
}

static uint64_t periodic(int frame)
{
	return frame % 50 != 49 ? 10000 : frame < 300 ? 40000 : 50000;
}

static uint64_t sporadic(int frame)
{
	return frame == 20 || frame == 31 || frame == 100 || frame == 250 || frame == 290 ? 40000
											  : 10000;
}

TEST(the_summary_has_percentiles_and_recurring_hitches)
{
	json_t *set;

	write_lengths(400, periodic, 0);
	set = main_set("");
	ck_assert_int_eq(json_int_at(set, "frames"), 400);
	ck_assert_int_eq(json_int_at(set, "median_ns"), 10 * MS);
	ck_assert_int_eq(json_int_at(set, "p95_ns"), 10 * MS);
	ck_assert_int_eq(json_int_at(set, "p99_ns"), 40 * MS);
	ck_assert_int_eq(json_int_at(set, "max_ns"), 50 * MS);
	ck_assert_double_eq_tol(json_number_value(json_at(set, "one_percent_low_fps")), 1000 / 45.0,
				0.01);
	ck_assert_int_eq(json_int_at(set, "late_by_cause/cpu"), 8);
	ck_assert_int_eq(json_int_at(set, "recurring/0/count"), 8);
	assert_contains(output_of("tracemark frames " TRACE),
			"8 hitches, one every 531 ms: cpu, game");

	write_lengths(400, sporadic, 0);
	ck_assert_uint_eq(json_array_size(json_at(main_set(""), "recurring")), 0);
}

TEST(a_long_run_s_figures_are_within_one_percent)
{
	json_t *report;

	write_lengths(3000, periodic, 0);
	report = parse_json(output_of("tracemark report --json " TRACE));
	ck_assert_double_eq_tol(
		json_number_value(json_at(report, "frame_sets/0/one_percent_low_fps")), 20, 0.2);
	ck_assert_int_eq(json_int_at(report, "frame_sets/0/late"), 60);
	ck_assert_uint_eq(json_array_size(json_at(report, "worst_frames")), 10);
	ck_assert_int_eq(json_int_at(report, "worst_frames/0/dur_ns"), 50 * MS);
}
