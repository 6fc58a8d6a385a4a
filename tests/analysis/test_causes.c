/* What a whole trace's hitches add up to: the ranking, slow runs and the summary. */
#include "tests/analysis/stage.h"

static void frames_with(int count, const char *zone, uint64_t length)
{
	for (int i = 0; i < count; i++) {
		stage_work(zone, length);
		stage_usual_frames(1);
	}
}

static json_t *frames_json(void)
{
	stage_close();
	return parse_json(output_of("tracemark frames --json " TRACE));
}

static int64_t ms_at(json_t *root, const char *path)
{
	return (json_int_at(root, path) + 500000) / 1000000;
}

TEST(causes_are_ranked_by_the_time_that_they_cost)
{
	json_t *root;

	stage_open();
	for (int i = 0; i < 3; i++) {
		stage_usual_frames(10);
		frames_with(1, format("load chunk %d", i), 40 * MS);
	}
	stage_usual_frames(10);
	frames_with(1, "autosave", 100 * MS);
	stage_usual_frames(10);
	root = frames_json();
	ck_assert_uint_eq(json_array_size(json_at(root, "causes")), 2);
	ck_assert_int_eq(json_int_at(root, "causes/0/frames"), 3);
	ck_assert_int_eq(ms_at(root, "causes/0/cost_ns"), 120);
	ck_assert_str_eq(json_string_at(root, "causes/1/culprit"), "autosave");
	ck_assert_int_eq(json_int_at(root, "causes/1/worst_index"), 43);
	ck_assert_int_eq(ms_at(root, "frame_sets/0/lost_ns"), 220);
	for (int i = 0; i < 2; i++) {
		const char *text = output_of("tracemark %s " TRACE, i ? "frames" : "report");

		assert_contains(text, "4 of 54 frames were late, and cost 220 ms\n");
		assert_contains(text, "100 ms    1 frame   running in \"autosave\" at game.c:1");
	}
}

TEST(a_slow_scene_is_one_finding_with_hitches_of_its_own)
{
	json_t *root;

	stage_open();
	stage_usual_frames(400);
	frames_with(60, "crowd", 14 * MS);
	stage_work("autosave", 60 * MS);
	frames_with(61, "crowd", 14 * MS);
	stage_usual_frames(100);
	root = frames_json();
	ck_assert_uint_eq(json_array_size(json_at(root, "frame_sets/0/slow_runs")), 1);
	ck_assert_uint_eq(json_array_size(json_at(root, "causes")), 2);
	ck_assert(json_is_true(json_at(root, "causes/0/slow_run")));
	ck_assert_str_eq(json_string_at(root, "causes/0/culprit"), "crowd");
	ck_assert_str_eq(
		columns_of(rows_where(export_table(TRACE, "frames"), "late", "1"), "index culprit"),
		"460|autosave\n");
}

static void write_slow_scene(void)
{
	stage_open();
	stage_usual_frames(400);
	frames_with(120, "crowd", 14 * MS);
	stage_usual_frames(100);
	stage_close();
}

TEST(a_slow_scene_s_frames_count_as_late_in_a_rule)
{
	write_slow_scene();
	ck_assert_int_eq(run("tracemark frames " TRACE " --fail-if 'late>119'").status, 3);
	ck_assert_int_eq(run("tracemark frames " TRACE " --fail-if 'late>120'").status, 0);
}

TEST(one_frame_of_a_slow_scene_has_the_scene_s_verdict)
{
	write_slow_scene();
	assert_contains(output_of("tracemark frames " TRACE " --frame 450"),
			"in the slow run of frames 400 to 519: cpu 14.0 ms in \"crowd\"");
	assert_contains(json_string_at(parse_json(output_of("tracemark frames " TRACE
							    " --frame 450 --json")),
				       "slow_run"),
			"crowd");
	assert_contains(run("tracemark frames " TRACE " --frame 450 --to 1s").err,
			"frame 450 is not in what --from, --to or --pid chose");
	assert_contains(run("tracemark frames " TRACE " --frame 620 --to 1s").err, "among the 620");
}

TEST(a_few_slow_frames_in_a_row_are_each_late)
{
	json_t *root;

	stage_open();
	stage_usual_frames(100);
	frames_with(10, "crowd", 14 * MS);
	stage_usual_frames(100);
	root = frames_json();
	ck_assert_uint_eq(json_array_size(json_at(root, "frame_sets/0/slow_runs")), 0);
	ck_assert_int_eq(json_int_at(root, "frame_sets/0/late"), 10);
}

TEST(the_summary_has_the_lows_the_change_and_a_histogram)
{
	json_t *set, *bin;
	int64_t frames = 0;
	size_t i;

	stage_open();
	stage_usual_frames(500);
	frames_with(1, "autosave", 84 * MS);
	stage_usual_frames(499);
	set = json_at(frames_json(), "frame_sets/0");
	ck_assert_double_eq_tol(json_real_value(json_at(set, "point_one_percent_low_fps")), 10,
				0.01);
	ck_assert_int_eq(json_int_at(set, "mean_change_ns") / 1000, 2 * 84000 / 999);
	json_array_foreach (json_at(set, "histogram"), i, bin)
		frames += json_int_at(bin, "frames");
	ck_assert_int_eq(frames, 1000);
	ck_assert_int_eq(json_int_at(set, "histogram/2/frames"), 999);
}

static void write_run(const char *path, uint64_t hitch)
{
	stage_open();
	for (uint64_t i = 1; i <= 3; i++) {
		stage_usual_frames(100);
		frames_with(1, "glLinkProgram", i * hitch);
	}
	stage_usual_frames(100);
	stage_close();
	output_of("mv " TRACE " %s", path);
}

TEST(diff_sees_a_few_hitches_shrink)
{
	json_t *row;

	for (uint64_t run = 0; run < 3; run++) {
		write_run(format("old%d.dat", (int)run), (140 + 15 * run) * MS);
		write_run(format("new%d.dat", (int)run), (12 + run) * MS);
	}
	row = json_at(parse_json(output_of("tracemark diff --json --old old?.dat --new new?.dat")),
		      "hitches/0");
	ck_assert_str_eq(json_string_at(row, "name"), "shader-compile");
	ck_assert_str_eq(json_string_at(row, "verdict"), "faster");
	ck_assert_int_eq(ms_at(row, "old"), 930);
	ck_assert_int_eq(ms_at(row, "new"), 78);
	assert_contains(output_of("tracemark diff new0.dat old0.dat | grep shader-compile"),
			"slower");
	assert_contains(output_of("tracemark diff old0.dat old2.dat | grep shader-compile"),
			"noise");
}

TEST(a_rule_takes_any_percentile)
{
	static const struct {
		const char *rule;
		int status;
	} cases[] = {
		{ "p99.9>50ms", 3 },
		{ "p99.8>50ms", 0 },
		{ "p12.5<17ms", 3 },
		{ "frames:frame.p99.9>50ms", 3 },
		{ "zone:phys*.p99.99>4ms", 3 },
		{ "zone:physics.p75>6ms", 0 },
		{ "p100.1>1ms", 2 },
		{ "p0>1ms", 2 },
	};

	stage_open();
	stage_usual_frames(998);
	frames_with(2, "autosave", 84 * MS);
	stage_close();
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++)
		ck_assert_msg(
			run("tracemark frames " TRACE " --fail-if '%s'", cases[i].rule).status ==
				cases[i].status,
			"%s", cases[i].rule);
	assert_contains(run("tracemark frames " TRACE " --fail-if 'p99.9>50ms'").err,
			"p99.9 of frames \"frame\" of game is 100 ms");
	assert_contains(run("tracemark frames " TRACE " --pid 99 --fail-if 'p99>50ms'").err,
			"in the part that was asked for");
}
