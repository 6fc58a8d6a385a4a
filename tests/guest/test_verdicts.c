/* Verdicts on the real DRM scheduler and real reclaim. An emulator makes other frames late too. */
#include "tests/guest/hitches.h"
#include "tests/guest/results.h"
#include "tests/guest/workload.h"

static struct table frame_of(const char *recording, int index)
{
	return rows_where(guest_table(recording, "frames"), "index", format("%d", index));
}

TEST(a_long_job_is_the_gpu_s_even_behind_a_render_thread)
{
	ck_assert_int_eq(guest_command("hitches").status, 0);
	ck_assert_str_eq(columns_of(frame_of("hitches", LONG_JOB_FRAME), "cause culprit zone"),
			 "gpu|render|wait for render\n");
}

TEST(another_process_s_job_is_the_queue_s)
{
	ck_assert_str_eq(columns_of(frame_of("hitches", FOREIGN_JOB_FRAME), "cause culprit"),
			 "gpu-queue|encoder\n");
}

TEST(reclaim_is_memory)
{
	ck_assert_str_eq(columns_of(frame_of("hitches", RECLAIM_FRAME), "cause culprit"),
			 "memory|allocate\n");
}

TEST(flips_belong_to_the_game_and_not_to_the_kernel_s_worker)
{
	const struct table frames =
		export_table(format("%s --frames flips", guest_file("vkms.dat")), "frames");

	ck_assert_uint_ge(rows_where(frames, "thread", "game").rows, FRAMES - 2);
}

TEST(waits_for_fences_and_flips_are_told_apart)
{
	const struct table frames = guest_table("vkms", "frames");

	ck_assert_uint_eq(frames.rows, FRAMES);
	ck_assert_int_gt(column_sum(frames, "gpu_ns"), 0);
	ck_assert_int_gt(column_sum(frames, "sleep_ns"), 0);
	ck_assert_int_eq(column_sum(frames, "io_ns"), 0);
	ck_assert_int_lt(column_sum(frames, "unknown_ns"), column_sum(frames, "dur_ns") / 20);
}
