/* Jobs, vblanks and flips of real drivers, against what the workload saw for itself. */
#include "tests/guest/results.h"
#include "tests/guest/workload.h"

#define ALL_JOBS (FRAMES * JOBS_PER_FRAME + ENCODER_JOBS)
#define VGA_PERIOD_NS 16683217

static struct table scheduler_jobs(const char *recording)
{
	return rows_where(guest_table(recording, "gpu"), "queue", "gfx");
}

TEST_LOOP(jobs_take_turns_on_the_ring, VKMS_RECORDINGS)
{
	const struct table jobs = scheduler_jobs(vkms_recordings[_i]);

	ck_assert_uint_eq(guest_table(vkms_recordings[_i], "gpu").rows, ALL_JOBS);
	ck_assert_uint_eq(rows_where(jobs, "status", "done").rows, ALL_JOBS);
	ck_assert_uint_eq(rows_where(jobs, "timing", "inferred").rows, ALL_JOBS);
	assert_no_overlap(jobs);
	for (size_t row = 0; row < jobs.rows; row++) {
		const int64_t run = number(jobs, row, "run_ns");
		const int64_t ring_free = row ? row_end(jobs, row - 1) : 0;

		ck_assert_int_le(number(jobs, row, "submit_ns"), run);
		ck_assert_int_eq(number(jobs, row, "start_ns"), run > ring_free ? run : ring_free);
	}
}

/* The lengths tell the jobs apart. The emulator can make a job longer, but never shorter. */
TEST_LOOP(jobs_belong_to_their_submitters, VKMS_RECORDINGS)
{
	static const char *const owners[] = { "game", "encoder" };
	static const size_t counts[] = { FRAMES * JOBS_PER_FRAME, ENCODER_JOBS };
	const struct table all_jobs = scheduler_jobs(vkms_recordings[_i]);
	const struct table all_facts = guest_facts(vkms_recordings[_i], "job");

	for (size_t owner = 0; owner < 2; owner++) {
		const struct table jobs = rows_where(all_jobs, "process", owners[owner]);
		const struct table facts = rows_where(all_facts, "pid", cell(jobs, 0, "pid"));

		ck_assert_uint_eq(jobs.rows, counts[owner]);
		ck_assert_str_eq(columns_of(jobs, "pid tid"), columns_of(facts, "pid pid"));
		for (size_t row = 0; row < jobs.rows; row++)
			ck_assert_int_ge(number(jobs, row, "dur_ns"), number(facts, row, "ns"));
	}
}

TEST_LOOP(jobs_are_submitted_in_their_zones, VKMS_RECORDINGS)
{
	const struct table zones = guest_table(vkms_recordings[_i], "zones");
	const struct table renders = rows_where(zones, "name", "render");
	const struct table jobs = rows_where(scheduler_jobs(vkms_recordings[_i]), "thread", "game");

	ck_assert_uint_eq(jobs.rows, renders.rows * JOBS_PER_FRAME);
	for (size_t row = 0; row < jobs.rows; row++) {
		const size_t frame = row / JOBS_PER_FRAME;

		ck_assert_int_gt(number(jobs, row, "submit_ns"),
				 number(renders, frame, "start_ns"));
		ck_assert_int_lt(row_end(jobs, row), row_end(renders, frame));
	}
}

TEST_LOOP(vblanks_have_the_times_that_the_program_was_told, VKMS_RECORDINGS)
{
	const struct table vblanks = guest_table(vkms_recordings[_i], "vblanks");
	const struct table facts = guest_facts(vkms_recordings[_i], "flip");
	size_t regular = 0;

	ck_assert_int_eq((int64_t)vblanks.rows, json_int_at(guest_info(vkms_recordings[_i]),
							    "events_by_name/drm:drm_vblank_event"));
	ck_assert_uint_eq(facts.rows, FRAMES);
	for (size_t row = 0; row < facts.rows; row++) {
		const struct table same = rows_where(vblanks, "seq", cell(facts, row, "seq"));

		ck_assert_int_eq(number(same, 0, "ts_ns") / 1000 * 1000, number(facts, row, "ns"));
	}
	for (size_t row = 1; row < vblanks.rows; row++) {
		ck_assert_str_eq(cell(vblanks, row, "display"), cell(vblanks, 0, "display"));
		ck_assert_int_ge(number(vblanks, row, "seq"), number(vblanks, row - 1, "seq"));
		regular += !strcmp(cell(vblanks, row, "period_ns"), format("%d", VGA_PERIOD_NS));
	}
	/* A starved emulator skips refreshes. */
	ck_assert_uint_gt(regular, vblanks.rows / 2);
}

TEST_LOOP(each_flip_is_at_its_vblank_and_a_wait_is_no_flip, VKMS_RECORDINGS)
{
	const struct table flips = guest_table(vkms_recordings[_i], "flips");
	const struct table facts = guest_facts(vkms_recordings[_i], "flip");
	const struct table wait = guest_facts(vkms_recordings[_i], "wait");

	assert_contains(columns_of(flips, "seq"), columns_of(facts, "seq"));
	ck_assert_uint_eq(rows_where(flips, "seq", cell(wait, 0, "seq")).rows, 0);
	/* The kernel itself may flip as it turns the display on and off. */
	ck_assert_uint_le(flips.rows, FRAMES + 2);
}

TEST(a_display_without_vblanks_still_flips)
{
	const struct table flips = guest_table("virtio", "flips");

	ck_assert_uint_eq(guest_table("virtio", "vblanks").rows, 0);
	ck_assert_uint_ge(flips.rows, FRAMES);
	ck_assert_uint_le(flips.rows, FRAMES + 2);
}

TEST(each_virtio_command_is_an_estimated_job)
{
	const struct table all = guest_table("virtio", "gpu");
	const struct table commands = rows_where(all, "timing", "estimated");
	const struct table done = rows_where(commands, "status", "done");
	json_t *counts = json_at(guest_info("virtio"), "events_by_name");

	ck_assert_int_eq((int64_t)commands.rows,
			 json_int_at(counts, "virtio_gpu:virtio_gpu_cmd_queue"));
	ck_assert_int_eq((int64_t)done.rows,
			 json_int_at(counts, "virtio_gpu:virtio_gpu_cmd_response"));
	/* A flip transfers the buffer, sets the scanout and flushes. */
	ck_assert_uint_ge(done.rows, 3 * FRAMES);
	ck_assert_uint_eq(all.rows - commands.rows, ALL_JOBS);
	assert_no_overlap(rows_where(done, "queue", cell(done, 0, "queue")));
	for (size_t row = 0; row < done.rows; row++)
		ck_assert_int_le(number(done, row, "submit_ns"), number(done, row, "start_ns"));
}
