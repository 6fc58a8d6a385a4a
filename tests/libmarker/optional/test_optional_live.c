/* Real recordings of programs that use the optional headers, in each mode of markers. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/recorder/live.h"
#include "tests/support/table.h"

#define WORKLOAD BUILD_DIR "/tests/libmarker/optional/programs/workload"
#define PROGRAMS SOURCE_DIR "/tests/libmarker/optional/programs/"
#define INCLUDES " -I" SOURCE_DIR "/libmarker -I" SOURCE_DIR "/libmarker/compat "
#define LAVAPIPE "/usr/share/vulkan/icd.d/lvp_icd*.json"
#define MS 1000000

static const char *const modes[] = { "--markers text", "--markers batch" };

#define IN_EACH_MODE(name, obstacle) TEST_LOOP_IF(name, ARRAY_SIZE(modes), obstacle)

static char *record(int mode, const char *command)
{
	return output_of(RECORD " -b 4096 %s -- %s", modes[mode], command);
}

static struct table table_of(const char *name)
{
	return export_table("trace.dat --sort", name);
}

static struct table named(struct table table, const char *name)
{
	return rows_where(table, "name", name);
}

static json_t *report(void)
{
	return parse_json(output_of("tracemark report --json trace.dat"));
}

static const char *needs_cxx(void)
{
	return have_program("g++") ? needs_recording() : "g++ is not installed";
}

IN_EACH_MODE(pthread_wrappers_show_who_held_up_whom, needs_recording)
{
	struct table locks, assets;

	record(_i, WORKLOAD " locks");
	locks = table_of("locks");
	ck_assert_str_eq(
		columns_of(locks, "name thread shared holder_thread holder_zone complete"),
		"assets|workload|0|||1\nassets|waiter|0|workload|load|1\n"
		"assets|workload|0|||1\n"
		"table|workload|1|||1\ntable|writer|1|||1\ntable|writer|0|workload|load|1\n"
		"timed|workload|0|||1\ntimed|impatient|0|workload|load|1\n"
		"robust|workload|0|||0\nrobust|workload|0|||1\n");
	assets = named(locks, "assets");
	ck_assert_int_ge(number(assets, 1, "wait_ns"), 30 * MS);
	ck_assert_int_ge(number(assets, 0, "hold_ns"), 30 * MS);
	ck_assert_int_eq(number(assets, 1, "holder_tid"), number(assets, 0, "tid"));
	ck_assert_str_eq(cell(assets, 2, "wait_ns"), "");
	ck_assert_str_eq(cell(named(locks, "timed"), 1, "hold_ns"), "");
	assert_contains(
		output_of("sed -n %sp " PROGRAMS "workload.c", cell(assets, 1, "holder_line")),
		"TRACEMARK_MUTEX_LOCK(&first");
}

IN_EACH_MODE(a_deadlock_shows_both_sides, needs_recording)
{
	json_t *root;

	record(_i, WORKLOAD " deadlock");
	root = report();
	ck_assert_uint_eq(json_array_size(json_at(root, "unfinished_waits")), 2);
	ck_assert_str_eq(json_string_at(root, "unfinished_waits/0/thread"), "backwards");
	ck_assert_str_eq(json_string_at(root, "unfinished_waits/0/lock"), "first");
	ck_assert_str_eq(json_string_at(root, "unfinished_waits/0/holder"), "forwards");
	ck_assert_str_eq(json_string_at(root, "unfinished_waits/1/holder"), "backwards");
}

IN_EACH_MODE(the_holds_of_a_busy_mutex_never_overlap, needs_recording)
{
	record(_i, WORKLOAD " crowd");
	ck_assert_int_eq(column_sum(table_of("locks"), "complete"), 8000);
	ck_assert_int_eq(json_int_at(report(), "locks/0/acquisitions"), 8000);
}

IN_EACH_MODE(lockables_work_with_the_standard_library, needs_cxx)
{
	struct table locks;

	output_of("g++ -std=c++14 -Wall -Wextra -Werror" INCLUDES PROGRAMS "lockables.cpp");
	record(_i, "./a.out");
	locks = table_of("locks");
	ck_assert_int_eq(column_sum(locks, "complete"), locks.rows);
	ck_assert_str_eq(columns_of(named(locks, "contended"), "zone holder_zone"),
			 "holding|\n|holding\n");
	assert_contains(cell(named(locks, "contended"), 1, "file"), "lockables.cpp");
	ck_assert_uint_eq(rows_where(named(locks, "timed out"), "hold_ns", "").rows, 2);
	ck_assert_uint_eq(named(locks, "recursive").rows, 2);
	ck_assert_uint_ge(named(locks, "with a condition").rows, 2);
	ck_assert_int_eq(column_sum(named(locks, "shared"), "shared"), 4);
}

IN_EACH_MODE(memory_has_a_plot_a_peak_and_a_leak, needs_recording)
{
	json_t *root;

	record(_i, WORKLOAD " memory");
	ck_assert_str_eq(columns_of(table_of("allocations"), "pool size zone"),
			 "meshes|100|level\nmeshes|900|level\nscratch|8|level\nscratch|8|level\n"
			 "scratch|8|level\n");
	ck_assert_str_eq(columns_of(named(table_of("counters"), "memory: meshes"), "value"),
			 "100\n1000\n100\n");
	root = report();
	ck_assert_int_eq(json_int_at(root, "memory_pools/0/peak_bytes"), 1000);
	ck_assert_int_eq(json_int_at(root, "memory_pools/0/unmatched_frees"), 0);
	ck_assert_uint_eq(json_array_size(json_at(root, "leaks")), 1);
	ck_assert_int_eq(json_int_at(root, "leaks/0/bytes"), 100);
	assert_contains(json_string_at(root, "leaks/0/stack"), "main;memory;leak");
	assert_contains(cell(table_of("allocations"), 0, "lines"), "workload.c:");
	ck_assert_str_eq(cell(table_of("allocations"), 1, "stack"), "");
	ck_assert_str_eq(columns_of(table_of("messages"), "stack"), "\n");
}

IN_EACH_MODE(a_drifting_counter_that_wraps_lands_on_the_trace_clock, needs_recording)
{
	char *truth = record(_i, WORKLOAD " gpu");
	const struct table zones = table_of("gpu_zones");

	ck_assert_uint_eq(zones.rows, 50);
	ck_assert_int_ge(column_sum(zones, "interpolated"), 40);
	for (size_t i = 0; i < zones.rows; i++) {
		const int64_t start = strtoll(truth, &truth, 10),
			      length = strtoll(truth, &truth, 10);

		if (number(zones, i, "interpolated")) {
			ck_assert_int_le(llabs(number(zones, i, "start_ns") - start), 200);
			ck_assert_int_le(llabs(number(zones, i, "dur_ns") - length), 200);
		}
	}
}

static const char *needs_lavapipe(void)
{
	glob_t found;
	const bool is_there = glob(LAVAPIPE, 0, NULL, &found) == 0;

	globfree(&found);
	return is_there && access("/usr/include/vulkan/vulkan.h", R_OK) == 0
		       ? needs_recording()
		       : "libvulkan-dev or mesa-vulkan-drivers is not installed";
}

static int64_t end_of(struct table table, size_t row)
{
	return number(table, row, "start_ns") + number(table, row, "dur_ns");
}

IN_EACH_MODE(vulkan_zones_lie_within_their_submits_on_lavapipe, needs_lavapipe)
{
	struct table zones, passes, submits;

	output_of("cc" INCLUDES SOURCE_DIR "/libmarker/examples/vulkan.c -lvulkan");
	/* The validation layer, where it is installed, prints what it finds. */
	ck_assert_str_eq(record(_i, "env VK_ICD_FILENAMES=$(ls " LAVAPIPE " | paste -sd:) "
				    "VK_INSTANCE_LAYERS=$(ls /usr/share/vulkan/explicit_layer.d | "
				    "sed -n s/VkLayer_khronos_validation.json/"
				    "VK_LAYER_KHRONOS_validation/p) ./a.out"),
			 "");
	zones = table_of("gpu_zones");
	passes = named(zones, "passes");
	submits = named(table_of("zones"), "submit and wait");
	ck_assert_uint_eq(zones.rows, 90);
	ck_assert_int_eq(column_sum(zones, "depth"), 60);
	ck_assert_uint_eq(passes.rows, 30);
	for (size_t i = 0; i < passes.rows; i++) {
		ck_assert_int_gt(number(named(zones, "copy"), i, "dur_ns"), 10000);
		ck_assert_int_ge(number(passes, i, "start_ns"), number(submits, i, "start_ns"));
		ck_assert_int_le(end_of(passes, i), end_of(submits, i));
	}
}

static int64_t calls_of(struct table runs, const char *thread)
{
	return column_sum(rows_where(runs, "thread", thread), "calls");
}

IN_EACH_MODE(no_call_is_lost_or_counted_twice, needs_recording)
{
	struct table zones, hot;

	record(_i, WORKLOAD " calls");
	zones = table_of("zones");
	hot = named(zones, "hot");
	ck_assert_int_eq(column_sum(zones, "complete"), zones.rows);
	ck_assert_int_eq(calls_of(hot, "workload"), 100005);
	ck_assert_int_eq(calls_of(hot, "child"), 7);
	ck_assert_int_eq(calls_of(hot, "ends"), 200);
	ck_assert_int_eq(calls_of(hot, "stays"), 300);
	ck_assert_int_eq(column_sum(named(zones, "x"), "calls"), 1200);
	ck_assert_uint_ge(hot.rows, 5);
	ck_assert_uint_lt(hot.rows, 100);
}

IN_EACH_MODE(a_run_that_ended_long_before_a_kill_keeps_its_count, needs_recording)
{
	json_t *crashes, *crash;
	struct table zones;
	size_t i, ours = 0;

	run(RECORD " -b 4096 -v -e signal %s -- " WORKLOAD " killed", modes[_i]);
	zones = table_of("zones");
	ck_assert_int_eq(column_sum(named(zones, "hot"), "calls"), 500);
	ck_assert_str_eq(columns_of(named(zones, "killed"), "calls complete"), "1|0\n");
	crashes = json_at(report(), "crashes");
	json_array_foreach (crashes, i, crash) {
		ck_assert_uint_eq(json_array_size(json_at(crash, "open_zones")), 0);
		ours += json_int_at(crash, "pid") == number(named(zones, "hot"), 0, "pid");
	}
	ck_assert_uint_eq(ours, 1);
}

IN_EACH_MODE(a_library_that_is_unloaded_writes_its_runs, needs_recording)
{
	output_of("echo 'void in_plugin(void) { TRACEMARK_COUNT_CALLS(); }' | cc -xc -shared -fPIC "
		  "-include tracemark_calls.h" INCLUDES "-o plugin.so -");
	record(_i, WORKLOAD " plugin ./plugin.so");
	ck_assert_int_eq(column_sum(named(table_of("zones"), "in_plugin"), "calls"), 9);
}

static void check_gpuvis_zones(struct table zones)
{
	static const char *const names[] = { "own key", "duration 1", "ctx 1",	 "list 1",
					     "list 2",	"list 4",     "block 2", "100% block",
					     "struct",	"struct 2" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		ck_assert_msg(column_sum(named(zones, names[i]), "complete") == 1, "%s", names[i]);
	ck_assert_int_eq(number(named(zones, "own key"), 0, "dur_ns"), 5000);
	ck_assert_int_eq(number(named(zones, "duration 1"), 0, "dur_ns"), 1500000);
}

IN_EACH_MODE(a_gpuvis_program_is_recorded, needs_cxx)
{
	struct table zones;

	output_of("g++ -xc++" INCLUDES PROGRAMS "gpuvis_user.c");
	assert_contains(record(_i, "./a.out"), "init 1\non 1\nprintf 11\n");
	zones = table_of("zones");
	check_gpuvis_zones(zones);
	ck_assert_int_eq(number(named(zones, "struct 2"), 0, "depth"),
			 number(named(zones, "100% block"), 0, "depth") + 3);
	ck_assert_str_eq(columns_of(named(zones, "struct"), "file line"), "|\n");
	ck_assert_uint_eq(named(zones, "guard").rows + named(zones, "guard 2").rows, 2);
	ck_assert_int_eq(column_sum(named(zones, "hot"), "calls"), 1000);
	ck_assert_str_eq(columns_of(table_of("messages"), "text"), "hello there\nlist 0\n");
}

static const char *needs_mounts(void)
{
	/* NOLINTNEXTLINE(cert-env33-c) */
	return system("unshare -m true 2>/dev/null") ? "there are no mount namespaces"
						     : needs_recording();
}

/* In a mount namespace, an instance of the test's own stands in for the top level. */
TEST_IF(without_a_recorder_gpuvis_markers_go_to_the_top_level, needs_mounts)
{
	const char *out;

	output_of("cc" INCLUDES PROGRAMS "gpuvis_user.c");
	out = output_of("own=" INSTANCES
			"/gpuvis-test-$$ && mkdir $own && trap 'rmdir $own' EXIT && "
			"unshare -m sh -ec \"mount --bind $own /sys/kernel/tracing; ./a.out; "
			"cat /sys/kernel/tracing/trace >trace.txt; "
			"echo 0 >/sys/kernel/tracing/tracing_on; ./a.out\"");
	assert_contains(out, "init 1\non 1\nprintf 11\nbegin 19\nlong 1022\n"
			     "folder /sys/kernel/tracing\nfile /sys/kernel/tracing/trace\n"
			     "init 1\non 0\nprintf -1\nbegin -1\n");
	check_gpuvis_zones(export_table("trace.txt", "zones"));
	assert_contains(read_file("trace.txt", NULL), ": hot calls:");
	assert_contains(read_file("trace.txt", NULL), ": copied 1 (lduration=");
}

TEST_IF(no_gpuvis_marker_lands_in_a_file_that_took_its_number, needs_mounts)
{
	const char source[] =
		"#include <gpuvis_trace_utils.h>\n"
		"int main(void) { gpuvis_trace_printf(\"before\");\n"
		"for (int fd = 3; fd < 1000; fd++) close(fd);\n"
		"for (int fd = 3; fd < 1000; fd++) open(\"own\", O_WRONLY | O_CREAT, 0644);\n"
		"return gpuvis_trace_printf(\"after\") < 0; }\n";

	write_file("a.c", source, sizeof(source) - 1);
	output_of("cc" INCLUDES "a.c");
	assert_contains(
		output_of(
			"own=" INSTANCES
			"/gpuvis-test-$$ && mkdir $own && trap 'rmdir $own' EXIT && ulimit -n 1024 && "
			"unshare -m sh -ec \"mount --bind $own /sys/kernel/tracing; ./a.out; cat /sys/kernel/tracing/trace\""),
		": after");
	ck_assert_str_eq(read_file("own", NULL), "");
}
