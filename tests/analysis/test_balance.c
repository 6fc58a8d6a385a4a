/* Measured jobs, and each frame's GPU time, bound and way to the display. */
#include <inttypes.h>

#include "tests/analysis/stage.h"

static void calibrate(const char *track)
{
	stage_mark(format("%s\t[tm g c %" PRIx64 " 1000000000 64 %" PRIu64 " %" PRIu64 "]", track,
			  stage_time, stage_time, stage_time));
}

static void report_job(const char *track, uint64_t submit, uint64_t start, uint64_t end)
{
	calibrate(track);
	stage_mark(format("%s\t[tm g j %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " a a]", track,
			  start, end, submit, stage_time));
}

static void report_pass(const char *name, uint64_t start, uint64_t end)
{
	stage_mark(format("%s\t[tm g z %" PRIx64 " %" PRIx64 " gpu: q\\t]", name, start, end));
}

static const char *frame_five(const char *columns)
{
	return columns_of(rows_where(export_table(TRACE, "frames"), "index", "5"), columns);
}

/* In ms: the thread works, waits for a fence and sleeps, while the GPU works from `from` to `to`.
 */
static const struct {
	uint64_t work, wait, sleep, from, to;
	const char *track, *expected;
} loads[] = {
	{ 16, 0, 0, 2, 6, "gpu: q", "4000000|cpu\n" },
	{ 4, 12, 0, 0, 16, "gpu: q", "16000000|gpu\n" },
	{ 4, 0, 12, 2, 6, "gpu: q", "4000000|paced\n" },
	{ 4, 12, 0, 2, 6, "gpu: q", "4000000|paced\n" },
	{ 6, 10, 0, 6, 16, "gpu: q", "10000000|gpu\n" }, /* they take turns */
	{ 10, 6, 0, 10, 16, "gpu: q", "6000000|cpu\n" },
	{ 16, 0, 0, 0, 16, "gpu: GL", "16000000|cpu\n" }, /* the job has gaps */
	{ 4, 0, 12, 0, 16, "gpu: GL", "16000000|paced\n" },
};

TEST_LOOP(a_frame_is_bound_by_what_fills_it, 8)
{
	const char *summary;

	stage_open();
	for (int i = 0; i < 20; i++) {
		const uint64_t start = stage_time;

		stage_work("draw", loads[_i].work * MS);
		if (loads[_i].wait)
			stage_wait(GAME, "vkWaitForFences", ASLEEP, loads[_i].wait * MS,
				   BY_BARE_INTERRUPT);
		if (loads[_i].sleep)
			stage_wait(GAME, "pace", ASLEEP, loads[_i].sleep * MS, BY_TIMER);
		report_job(loads[_i].track, start, start + loads[_i].from * MS,
			   start + loads[_i].to * MS);
		stage_frame();
	}
	stage_close();
	ck_assert_str_eq(frame_five("gpu_busy_ns bound"), loads[_i].expected);
	summary = output_of("tracemark frames " TRACE);
	assert_contains(summary, "MsGPUBusy");
	assert_contains(summary, strstr(loads[_i].expected, "cpu")   ? "100.0% CPU-bound"
				 : strstr(loads[_i].expected, "gpu") ? "100.0% GPU-bound"
								     : "100.0% paced");
}

TEST(without_jobs_nothing_is_said_of_the_balance)
{
	stage_open();
	stage_usual_frames(10);
	stage_close();
	ck_assert_str_eq(frame_five("gpu_busy_ns bound"), "|\n");
	assert_lacks(output_of("tracemark frames " TRACE), "Balance");
}

TEST(work_counts_for_the_frame_that_submitted_it_and_overlaps_count_once)
{
	stage_open();
	for (int i = 0; i < 10; i++) {
		const uint64_t start = stage_time;

		stage_usual_frames(1);
		if (i == 6) {
			report_job("gpu: graphics", start - MS, start + MS, start + 5 * MS);
			report_job("gpu: compute", start - MS, start + 3 * MS, start + 8 * MS);
		}
	}
	stage_close();
	ck_assert_str_eq(frame_five("gpu_busy_ns"), "7000000\n");
	assert_rows(
		"gpu", "dur_ns device queue tid timing",
		"4000000|gpu|graphics of 10|10|measured\n5000000|gpu|compute of 10|10|measured\n");
}

TEST(a_job_that_the_kernel_reports_too_counts_once)
{
	stage_open();
	for (int i = 0; i < 10; i++) {
		const uint64_t start = stage_time;

		if (i != 7)
			stage_submit(GAME, i + 1);
		stage_time += 4 * MS;
		if (i != 7)
			stage_finish_job(i + 1);
		report_job("gpu: q", start - US, start, start + 4 * MS);
		stage_usual_frames(1);
	}
	stage_close();
	ck_assert_uint_eq(export_table(TRACE, "gpu").rows, 10);
	ck_assert_uint_eq(rows_where(export_table(TRACE, "gpu"), "timing", "measured").rows, 1);
}

/* A driver may sleep in a fence's wait or in the present, or spin. */
TEST_LOOP(a_gpu_verdict_names_the_innermost_pass_that_grew, 3)
{
	stage_open();
	for (int i = 0; i < 20; i++) {
		const uint64_t start = stage_time, shadows = (i == 5 ? 11 : 1) * MS,
			       all = shadows + 14 * MS;

		if (_i == 2)
			stage_work("vkWaitForFences", all);
		else
			stage_wait(GAME, _i ? "vkQueuePresentKHR" : "vkWaitForFences", ASLEEP, all,
				   BY_BARE_INTERRUPT);
		report_job("gpu: q", start, start, start + all);
		report_pass("shadows", start, start + shadows);
		report_pass("lighting", start + shadows, start + all);
		report_pass("scene", start, start + all);
		stage_frame();
	}
	stage_close();
	ck_assert_str_eq(frame_five("cause culprit bound"), "gpu|game|gpu\n");
	assert_contains(frame_five("verdict"),
			"in the pass \"shadows\" of 11.0 ms (usually 1.00 ms)");
}

TEST(a_pipelines_zone_gets_the_name_that_it_is_given_later)
{
	write_markers("1 1 make\t(begin_ctx=4000000001) [tm z :0]\n2 1 cache hit\t[tm g p ab]\n"
		      "3 1 (end_ctx=4000000001)\n4 2 sky\t[tm g n ab]\n"
		      "5 1 make\t(begin_ctx=4000000001) [tm z :0]\n6 1 cache miss\t[tm g p ab]\n"
		      "7 1 (end_ctx=4000000001)\n8 3 a stranger's\t[tm g n ab]\n");
	assert_rows("zones", "text", "sky: cache hit\ncache miss\n");
	assert_rows("messages", "text", "");
}

/* Presents come every `period` us, and a display of 100 Hz flips 4 ms after a new one. */
static json_t *show_presents(uint64_t period)
{
	struct datgen *gen = plain_trace();
	uint64_t next = 10 * MS;

	datgen_define(gen, "i915", "i915_flip_complete", "s32 plane,ptr obj");
	for (uint64_t refresh = 14 * MS; refresh < 1000 * MS; refresh += 10 * MS) {
		const bool is_new = next < refresh;

		for (; next < refresh; next += period * US)
			datgen_marker(gen, next, 1, "present\t[tm P]");
		if (is_new) {
			datgen_at(gen, refresh, 0, 0);
			datgen_event(gen, "i915_flip_complete", "1|0xa");
		}
	}
	play(gen, "");
	return json_at(parse_json(output_of("tracemark frames --json " TRACE)), "frame_sets/0");
}

TEST(a_frame_that_is_marked_after_its_flip_was_shown_by_that_flip)
{
	json_t *set = json_at(parse_json(output_of("tracemark frames --json '" SOURCE_DIR
						   "/libmarker/examples/game.dat'")),
			      "frame_sets/0");

	ck_assert_int_eq(json_int_at(set, "shown_unevenly"), 0);
	ck_assert_int_lt(json_int_at(set, "until_displayed/median_ns"), 16 * MS);
}

TEST(even_frames_that_are_shown_unevenly_are_counted)
{
	json_t *set = show_presents(10000);

	ck_assert_int_eq(json_int_at(set, "until_displayed/max_ns"), 4 * MS);
	ck_assert_int_eq(json_int_at(set, "shown_unevenly"), 0);
	ck_assert_int_eq(json_int_at(set, "dropped"), 0);

	set = show_presents(5000);
	ck_assert_int_eq(json_int_at(set, "shown_unevenly"), 0);
	ck_assert_int_eq(json_int_at(set, "dropped"), 98);

	set = show_presents(12500); /* every fourth picture stays for two refreshes */
	ck_assert_int_eq(json_int_at(set, "late"), 0);
	ck_assert_int_eq(json_int_at(set, "shown_unevenly"), 19);
	assert_contains(output_of("tracemark frames " TRACE),
			"Uneven      19 were presented in time");
}
