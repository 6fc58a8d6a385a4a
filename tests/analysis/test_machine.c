/* Hitches that are the machine's doing: quotas, interrupts and clocks. */
#include "tests/analysis/stage_parts.h"

static uint64_t hitch_start;

static struct datgen *begin_hitch(void)
{
	struct datgen *gen = stage_open_with_parts();

	stage_usual_frames(10);
	hitch_start = stage_time;
	return gen;
}

static struct table end_hitch(void)
{
	stage_usual_frames(11);
	stage_close_with_parts();
	return rows_where(export_table(TRACE, "frames"), "late", "1");
}

#define assert_blamed(late, expected) \
	ck_assert_str_eq(columns_of(late, "index cause culprit activity"), "10|" expected "\n")

static void count_between(enum machine_counter_kind kind, uint32_t number, const char *subject,
			  uint64_t amount)
{
	const struct machine_reading readings[] = { { (int64_t)hitch_start, 500 },
						    { (int64_t)stage_time, 500 + amount } };

	stage_counter(kind, number, subject, readings, 2);
}

static struct table throttle(int process, uint64_t microseconds)
{
	begin_hitch();
	stage_switch(0, PREEMPTED, OTHER);
	stage_time += 30 * MS;
	stage_switch(0, ASLEEP, GAME);
	count_between(MACHINE_THROTTLED, (uint32_t)process, "game.scope", microseconds);
	return end_hitch();
}

TEST(a_quota_is_blamed_and_not_the_bystander)
{
	const struct table late = throttle(GAME, 29000);

	assert_blamed(late, "throttled|game.scope|");
	assert_contains(cell(late, 0, "verdict"), "CPU quota of cgroup \"game.scope\"");
}

TEST(a_quota_is_ranked_without_the_thread_that_it_happened_to_stop)
{
	begin_hitch();
	stage_wake(STREAMER, GAME);
	stage_sleep(GAME, ASLEEP);
	stage_sleep(STREAMER, PREEMPTED);
	stage_time += 30 * MS;
	stage_switch(1, PREEMPTED, STREAMER);
	stage_wake(GAME, STREAMER);
	stage_sleep(STREAMER, ASLEEP);
	count_between(MACHINE_THROTTLED, GAME, "game.scope", 29000);
	assert_contains(cell(end_hitch(), 0, "verdict"), "waiting for thread \"streamer\"");
	assert_contains(output_of("tracemark frames " TRACE),
			"1 frame   held back by the CPU quota");
}

TEST(a_little_throttling_or_another_process_s_explains_nothing)
{
	assert_blamed(throttle(GAME, 2000), "preempted|other|");
	assert_blamed(throttle(OTHER, 29000), "preempted|other|");
}

static const struct {
	const char *handler, *values, *expected;
} handlers[] = {
	{ "irq_handler", "31|iwlwifi", "10|interrupts|iwlwifi\n" },
	{ "softirq", "3", "10|interrupts|NET_RX\n" },
};

TEST_LOOP(time_in_interrupts_is_not_the_zone_s, 2)
{
	begin_hitch();
	stage_begin(GAME, "physics");
	for (int i = 0; i < 100; i++) {
		stage_time += 10 * US;
		stage_event(GAME, format("%s_entry", handlers[_i].handler), handlers[_i].values);
		stage_time += 300 * US;
		stage_event(GAME, format("%s_exit", handlers[_i].handler), _i ? "3" : "31");
	}
	stage_end(GAME);
	ck_assert_str_eq(columns_of(end_hitch(), "index cause culprit"), handlers[_i].expected);
}

static const char *const devices[][2] = {
	{ "nvidia", "gpu" }, { "amdgpu", "gpu" },  { "arch_timer", "sleep" },
	{ "nvme0q3", "io" }, { "xhci_hcd", "io" },
};

TEST_LOOP(a_wait_is_for_the_device_whose_interrupt_ends_it, sizeof(devices) / sizeof(devices[0]))
{
	struct table late;

	begin_hitch();
	stage_begin(GAME, "wait");
	stage_sleep(GAME, ASLEEP);
	stage_time += 30 * MS;
	stage_wake_by_device(GAME, devices[_i][0]);
	stage_end(GAME);
	late = end_hitch();
	ck_assert_str_eq(columns_of(late, "cause"), format("%s\n", devices[_i][1]));
	if (_i == 0 || _i == 4)
		assert_contains(cell(late, 0, "verdict"),
				format("the interrupt \"%s\"", devices[_i][0]));
}

/* The frame's work takes `slowdown` times as long, while CPU 0 has that clock. */
static struct table run_at(uint64_t megahertz, uint64_t slowdown, bool is_too_hot)
{
	struct machine_reading clock[] = { { 0, 3000000 },
					   { 0, megahertz * 1000 },
					   { 0, 3000000 } };

	begin_hitch();
	stage_work("physics", slowdown * 5 * MS);
	stage_work("draw", slowdown * 4 * MS);
	clock[1].time = (int64_t)hitch_start;
	clock[2].time = (int64_t)stage_time;
	stage_counter(MACHINE_CPU_CLOCK, 0, "", clock, 3);
	if (is_too_hot)
		count_between(MACHINE_TOO_HOT, 0, "CPU", 40);
	stage_frame();
	return end_hitch();
}

TEST(a_low_clock_is_said_with_its_reason)
{
	const struct table late = run_at(600, 5, true);

	assert_blamed(late, "cpu|physics|low-clock");
	assert_contains(cell(late, 0, "verdict"), "600 MHz, where 3000 is usual, because the CPU "
						  "was at its temperature limit");
	assert_lacks(cell(run_at(600, 5, false), 0, "verdict"), "temperature");
}

TEST(a_clock_that_explains_little_is_not_blamed)
{
	assert_blamed(run_at(2400, 5, false), "cpu|physics|");
}

TEST(the_machine_s_counters_are_plots)
{
	begin_hitch();
	stage_time += MS;
	count_between(MACHINE_CPU_LOAD, 0, "", 1);
	end_hitch();
	assert_rows("counters", "name value", "CPU load (%)|500\nCPU load (%)|501\n");
}
