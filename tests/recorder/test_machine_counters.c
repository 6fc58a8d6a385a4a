/* The machine's counters, read from a made-up /proc and /sys. */
#include "recorder/kernel/machine_counters.h"

#include "format/private_option.h"
#include "tests/support/scene.h"

#define CPU1 "sys/devices/system/cpu/cpu1/cpufreq/scaling_cur_freq"
#define CARD "sys/class/drm/card1/device"
#define STEP INT64_C(100000000)

static struct error error;

static void put(const char *path, const char *text)
{
	output_of("mkdir -p \"$(dirname %s)\"", path);
	write_file(path, text, strlen(text));
}

/* Saves them with a trace of the first second, and returns its counters. */
static const char *plots_of(struct machine_counters *counters)
{
	struct datgen *gen = plain_trace();
	struct buffer option;

	buffer_init(&option, &error);
	private_option_begin(&option);
	machine_counters_put_parts(counters, &option);
	machine_counters_destroy(counters);
	datgen_option(gen, 0x746d, buffer_text(&option).data, buffer_text(&option).length);
	buffer_finish(&option);
	datgen_switch(gen, 1, 0, 0, 0, 8);
	datgen_switch(gen, 10 * STEP, 0, 8, 0, 0);
	datgen_save(gen, TRACE);
	return rows_of(TRACE, "counters", "ts_ns name value");
}

TEST(load_and_clocks_are_stored_when_they_change)
{
	struct machine_counters *counters;

	put("proc/stat", "cpu  100 0 100 800 0 0 0 0 0 0\n");
	put(CPU1, "3000000\n");
	counters = machine_counters_create(".", true, true, &error);
	machine_counters_read(counters, STEP, 0);
	put("proc/stat", "cpu  110 0 105 803 2 0 0 0 0 0\n");
	machine_counters_read(counters, 2 * STEP, 0);
	put(CPU1, "400000\n");
	machine_counters_read(counters, 4 * STEP, 0);
	ck_assert_str_eq(plots_of(counters), "100000000|CPU 1 frequency (kHz)|3000000\n"
					     "200000000|CPU load (%)|75\n"
					     "200000000|CPU 1 frequency (kHz)|400000\n");
}

TEST_LOOP(a_sleeping_gpu_is_not_woken, 2)
{
	struct machine_counters *counters;

	put(CARD "/hwmon/hwmon3/freq1_input", "1600000000\n");
	put(CARD "/power/runtime_status", _i ? "suspended\n" : "active\n");
	counters = machine_counters_create(".", true, true, &error);
	machine_counters_read(counters, STEP, 0);
	ck_assert_str_eq(plots_of(counters), _i ? "" : "100000000|card1 frequency (MHz)|1600\n");
}

static const struct {
	const char *membership, *folder, *limit_file, *limit, *before, *after;
} hierarchies[] = {
	{ "0::/user.slice/game.scope\n", "sys/fs/cgroup/user.slice", "cpu.max", "50000 100000\n",
	  "nr_throttled 1\nthrottled_usec 7\n", "nr_throttled 2\nthrottled_usec 40007\n" },
	{ "3:cpuset:/\n2:cpu,cpuacct:/user.slice/game.scope\n", "sys/fs/cgroup/cpu/user.slice",
	  "cpu.cfs_quota_us", "50000\n", "throttled_time 7000\n", "throttled_time 40007000\n" },
};

TEST_LOOP(the_quota_of_a_child_s_outer_cgroup_is_found, 2)
{
	const char *folder = hierarchies[_i].folder;
	struct machine_counters *counters = machine_counters_create(".", true, true, &error);

	put("proc/7/task/7/children", "8 ");
	put("proc/8/cgroup", hierarchies[_i].membership);
	put(format("%s/game.scope/%s", folder, hierarchies[_i].limit_file),
	    _i ? "-1\n" : "max 1\n");
	put(format("%s/%s", folder, hierarchies[_i].limit_file), hierarchies[_i].limit);
	put(format("%s/cpu.stat", folder), hierarchies[_i].before);
	machine_counters_read(counters, STEP, 7);
	machine_counters_read(counters, 2 * STEP, 7);
	put(format("%s/cpu.stat", folder), hierarchies[_i].after);
	machine_counters_read(counters, 3 * STEP, 7);
	ck_assert_str_eq(plots_of(counters), "200000000|cgroup user.slice throttled (us)|7\n"
					     "300000000|cgroup user.slice throttled (us)|40007\n");
}
