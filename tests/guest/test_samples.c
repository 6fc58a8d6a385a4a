/* What only a guest may try: sampling the system, other privileges, and kernel modules. */
#include <string.h>

#include "tests/guest/results.h"

static size_t stacks_with(struct table samples, const char *part)
{
	size_t count = 0;

	for (size_t i = 0; i < samples.rows; i++)
		count += strstr(cell(samples, i, "stack"), part) != NULL;
	return count;
}

TEST(the_system_is_sampled_without_its_idle_time)
{
	const struct table samples = guest_table("system", "samples");
	const struct table early = rows_where(samples, "thread", "early");
	const struct table late = rows_where(samples, "thread", "late");

	ck_assert_uint_gt(stacks_with(early, ";main;vdso;"), early.rows / 2);
	ck_assert_uint_gt(stacks_with(late, ";main;split;heavy;churn"), late.rows / 3);
	ck_assert_uint_eq(rows_where(samples, "tid", "0").rows, 0);
	ck_assert_uint_eq(stacks_with(samples, "do_idle"), 0);
}

TEST(kernel_modules_are_named)
{
	const struct table samples = guest_table("modules", "samples");
	const struct table overlay = rows_where(samples, "module", "[overlay]");

	ck_assert_uint_gt(stacks_with(rows_where(samples, "event", "wait"),
				      ";client_fsync;dma_fence_wait_timeout;"),
			  0);
	ck_assert_uint_gt(stacks_with(overlay, ";ovl_"), 0);
}

TEST_LOOP(a_refusal_names_the_setting_and_a_value_that_works, 4)
{
	static const char *const cases[][2] = {
		{ "stacks", "kernel.perf_event_paranoid is 3 and must be 2 or less" },
		{ "waits", "kernel.perf_event_paranoid is 2 and must be 1 or less" },
		{ "system", "kernel.perf_event_paranoid is 1 and must be 0 or less" },
		{ "container", "kernel.perf_event_paranoid is 0 and must be -1 or less" },
	};
	const struct result refused = guest_command(format("paranoid-%s", cases[_i][0]));

	ck_assert_int_eq(refused.status, 1);
	assert_contains(refused.err, cases[_i][1]);
	ck_assert_int_eq(run("test -e %s", guest_file("paranoid.ran")).status, 1);
	ck_assert_int_eq(guest_command(format("allowed-%s", cases[_i][0])).status, 0);
}

TEST(an_ordinary_user_gets_user_frames_only)
{
	const struct table samples = guest_table("allowed-stacks", "samples");

	assert_contains(guest_command("allowed-stacks").err, "the kernel was not sampled");
	ck_assert_uint_gt(stacks_with(samples, ";main;split;"), samples.rows / 2);
	ck_assert_uint_eq(rows_where(samples, "module", "[kernel]").rows, 0);
}

TEST(the_doctor_says_what_can_be_sampled)
{
	assert_contains(guest_command("doctor").out, "yes samples          CPU time is cpu-clock");
	assert_contains(guest_command("doctor").out, "yes kernel stacks");
	assert_contains(guest_command("doctor-paranoid").out, "perf_event_paranoid is 3");
	assert_contains(guest_command("doctor-user").out, "no  kernel stacks");
}

TEST(throttling_shows_in_the_gaps)
{
	const struct table gaps =
		rows_where(guest_table("throttled", "gaps"), "reason", "samples-throttled");

	ck_assert_int_gt(column_sum(gaps, "dur_ns"), 0);
	assert_contains(guest_command("throttled").err, format("throttled %zu time", gaps.rows));
}
