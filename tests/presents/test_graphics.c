/* `record --graphics`, on lavapipe and llvmpipe. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/recorder/live.h"
#include "tests/support/table.h"

#define PROGRAMS SOURCE_DIR "/tests/presents/programs"
#define LIBRARIES BUILD_DIR "/lib/tracemark"
#define ON_MESA                                                          \
	"export LIBGL_ALWAYS_SOFTWARE=1 MESA_SHADER_CACHE_DISABLE=true " \
	"VK_ICD_FILENAMES=$(echo /usr/share/vulkan/icd.d/lvp_icd.$(uname -m).json); "
#define ON_A_DISPLAY ON_MESA "xvfb-run -a -s '-screen 0 320x320x24 -nolisten tcp' "
#define RECORD_GRAPHICS RECORD " --graphics --no-default-events -b 2048"
#define VALIDATION "VK_LAYER_KHRONOS_validation"
#define VALIDATED "VK_INSTANCE_LAYERS=" VALIDATION " "
#define VKCUBE "vkcube --width 64 --height 64 --c "
#define GLMARK2 " --size 64x64 -b build:nframes=60 -b texture:nframes=60"

static const char *needs_drivers(void)
{
	static const char *const programs[] = { "xvfb-run",    "vkcube",   "glmark2",
						"glmark2-es2", "mangohud", "glslangValidator" };

	for (size_t i = 0; i < sizeof(programs) / sizeof(*programs); i++)
		if (!have_program(programs[i]))
			return "Xvfb, vkcube, glmark2, MangoHud or glslang is not installed";
	return needs_recording();
}

/* Beside other work, the verdicts would rightly be about that. */
static const char *needs_real_time(void)
{
	if (needs_drivers())
		return needs_drivers();
	/* NOLINTNEXTLINE(cert-env33-c) */
	return system("chrt -r 1 true 2>/dev/null") ? "real-time priority is refused" : NULL;
}

static const char *needs_containers(void)
{
	if (needs_drivers())
		return needs_drivers();
	/* NOLINTNEXTLINE(cert-env33-c) */
	return system("bwrap --bind / / --unshare-pid true 2>/dev/null")
		       ? "bubblewrap does not work here"
		       : NULL;
}

static void build_game(const char *api)
{
	output_of("'" PROGRAMS "/build-games' %s", api);
}

static struct table table_of(const char *name)
{
	return export_table("trace.dat --sort", name);
}

static size_t count_named(const char *table, const char *name)
{
	return rows_where(table_of(table), "name", name).rows;
}

static void assert_frames_have_gpu_time(size_t least)
{
	const struct table frames = table_of("frames"), jobs = table_of("gpu");
	const size_t without = rows_where(frames, "gpu_busy_ns", "").rows +
			       rows_where(frames, "gpu_busy_ns", "0").rows;

	ck_assert_uint_ge(frames.rows, least);
	ck_assert_uint_le(without, frames.rows / 20);
	ck_assert_uint_eq(rows_where(jobs, "timing", "measured").rows, jobs.rows);
}

/* The game has printed its own time for each frame. A driver's thread may be held up now and then.
 */
static void assert_same_gpu_times(const char *output)
{
	const struct table frames = table_of("frames");
	size_t agreeing = 0;

	ck_assert_uint_eq(frames.rows, 30);
	for (size_t row = 0; row < frames.rows; row++) {
		const int64_t own = strtoll(output + strlen("gpu "), NULL, 10);

		agreeing += llabs(number(frames, row, "gpu_busy_ns") - own) <= own / 20;
		output = strchr(output, '\n') + 1;
	}
	ck_assert_uint_ge(agreeing, 24);
}

static const char *verdict_of(const char *index, const char *columns)
{
	return columns_of(rows_where(table_of("frames"), "index", index), columns);
}

static void assert_long_pass_is_named(void)
{
	ck_assert_str_eq(verdict_of("20", "cause bound"), "gpu|gpu\n");
	assert_contains(verdict_of("20", "verdict"), "in the pass \"shadows\"");
}

TEST_IF(vulkan_hitches_get_their_verdicts_without_samples, needs_real_time)
{
	build_game("vulkan");
	assert_same_gpu_times(
		output_of(ON_MESA RECORD " --graphics -- chrt -r 1 ./vulkan_game hitches"));
	ck_assert_str_eq(verdict_of("10", "cause culprit activity bound"),
			 "cpu|vkCreateComputePipelines|shader-compile|cpu\n");
	assert_long_pass_is_named();
	ck_assert_str_eq(
		columns_of(rows_where(table_of("zones"), "name", "vkCreateComputePipelines"),
			   "text file"),
		"ground: cache miss|\nwater: cache miss|\n");
	ck_assert_uint_eq(
		rows_where(rows_where(table_of("gpu_zones"), "name", "shadows"), "depth", "1").rows,
		31);
}
END_TEST

TEST_LOOP_IF(gl_hitches_get_their_verdicts_without_samples, 2, needs_real_time)
{
	build_game("gl");
	assert_same_gpu_times(output_of(ON_MESA RECORD
					" --graphics %s -- chrt -r 1 ./gl_game %s hitches",
					MARKER_MODE(_i), _i ? "gles" : "gl"));
	ck_assert_str_eq(verdict_of("10", "cause activity"), "cpu|shader-compile\n");
	ck_assert_str_eq(verdict_of("15", "cause culprit activity"), "cpu|glTexImage2D|upload\n");
	ck_assert_str_eq(verdict_of("25", "cause culprit activity"), "cpu|glDrawArrays|\n");
	assert_long_pass_is_named();
	ck_assert_uint_eq(count_named("zones", "glLinkProgram"), 2);
	ck_assert_uint_eq(count_named("gpu_zones", "listed"), 0);
	ck_assert_uint_eq(count_named("zones", "glFinish"), 31);
}
END_TEST

TEST_IF(a_shared_recording_keeps_the_balance_and_the_passes, needs_drivers)
{
	build_game("gl");
	output_of(ON_MESA RECORD " --graphics -- ./gl_game gl hitches && "
				 "tracemark share trace.dat -o shared.dat");
	assert_frames_have_gpu_time(30);
	ck_assert_str_eq(columns_of(export_table("shared.dat", "frames"), "gpu_busy_ns bound"),
			 columns_of(table_of("frames"), "gpu_busy_ns bound"));
	ck_assert_str_eq(columns_of(export_table("shared.dat --sort", "gpu_zones"), "name dur_ns"),
			 columns_of(table_of("gpu_zones"), "name dur_ns"));
}
END_TEST

TEST_IF(only_slow_draws_are_zones_and_the_picture_is_the_same, needs_drivers)
{
	build_game("gl");
	ck_assert_str_eq(output_of(ON_MESA RECORD_GRAPHICS " -- ./gl_game gl bench | tail -n 1"),
			 output_of(ON_MESA "./gl_game gl bench | tail -n 1"));
	ck_assert_uint_lt(count_named("zones", "glDrawArrays"), 300 * 2000 / 100);
	assert_frames_have_gpu_time(299);
}
END_TEST

/* The game's work waits for a semaphore until all is submitted, so a layer that waited would hang.
 */
TEST_LOOP_IF(reused_command_buffers_are_timed_validly, 2, needs_drivers)
{
	build_game("vulkan");
	ck_assert_str_eq(output_of(ON_MESA VALIDATED RECORD_GRAPHICS " %s -- ./vulkan_game reuse",
				   MARKER_MODE(_i)),
			 output_of(ON_MESA "./vulkan_game reuse"));
	ck_assert_uint_eq(table_of("gpu").rows, 160);
	ck_assert_uint_eq(count_named("zones", "vkQueueSubmit"), 80);
	ck_assert_uint_eq(count_named("zones", "vkQueueSubmit2"), 40);
	ck_assert_uint_eq(count_named("gpu_zones", "queue"), 40);
	ck_assert_uint_eq(count_named("gpu_zones", "across"), 40);
	ck_assert_uint_eq(count_named("gpu_zones", "secondary"), 40);
	ck_assert_uint_eq(count_named("gpu_zones", "views"), 40);
	ck_assert_uint_eq(count_named("gpu_zones", "twice"), 80);
}
END_TEST

static struct result record_odd_driver(const char *oddity)
{
	build_game("vulkan");
	return run(ON_MESA "ODDITY=%s VK_LAYER_PATH=$PWD:/usr/share/vulkan/explicit_layer.d "
			   "VK_INSTANCE_LAYERS=%sVK_LAYER_TRACEMARK_odd_driver " RECORD_GRAPHICS
			   " -- ./vulkan_game copies",
		   oddity, strcmp(oddity, "lost") == 0 ? "" : VALIDATION ":");
}

TEST_LOOP_IF(two_devices_with_odd_queues_are_timed, 2, needs_drivers)
{
	const struct result result = record_odd_driver(_i ? "transfer" : "bits");
	const struct table jobs = table_of("gpu");

	ck_assert_int_eq(result.status, 0);
	assert_lacks(result.out, "Validation");
	assert_lacks(result.err, "no GPU time");
	ck_assert_uint_eq(rows_where(jobs, "device", "llvmpipe").rows, 30);
	ck_assert_uint_eq(rows_where(jobs, "device", "llvmpipe #2").rows, 30);
	assert_contains(cell(jobs, 0, "queue"), _i ? "transfer 0.0" : "graphics 0.0");
	/* Each is submitted only once the one before has ended. */
	for (size_t row = 1; row < jobs.rows; row++)
		ck_assert_int_ge(number(jobs, row, "submit_ns"), number(jobs, row - 1, "start_ns"));
}
END_TEST

TEST_LOOP_IF(where_timing_cannot_work_the_game_runs_on_and_record_says_why, 2, needs_drivers)
{
	const struct result result = record_odd_driver(_i ? "lost" : "none");

	ck_assert_int_eq(result.status, 0);
	assert_lacks(result.out, "Validation");
	assert_contains(result.out, "picture");
	assert_contains(result.err,
			_i ? "no GPU time on \"llvmpipe: graphics 0.0\": the device was lost"
			   : ": graphics 0.0\": it has no timestamps"); /* of either device */
	ck_assert_uint_eq(table_of("gpu").rows, _i ? 10 : 0);
}
END_TEST

TEST_IF(vkcube_has_gpu_time_and_stays_valid, needs_drivers)
{
	assert_lacks(output_of(ON_A_DISPLAY RECORD_GRAPHICS " -- " VKCUBE "60 --validate 2>&1"),
		     "VUID");
	assert_frames_have_gpu_time(59);
	ck_assert_uint_eq(count_named("zones", "vkAcquireNextImageKHR"), 60);
	ck_assert_uint_eq(count_named("gpu_zones", "DrawBegin"), 60);
}
END_TEST

TEST_LOOP_IF(glmark2_has_gpu_time, 2, needs_drivers)
{
	output_of(ON_A_DISPLAY RECORD_GRAPHICS " -- %s" GLMARK2, _i ? "glmark2-es2" : "glmark2");
	assert_frames_have_gpu_time(110);
}
END_TEST

/* Its limit on the frame rate shows that it is at work. */
TEST_LOOP_IF(mangohud_works_beside_it, 2, needs_drivers)
{
	output_of("export MANGOHUD_CONFIG=fps_limit=20; " ON_A_DISPLAY RECORD_GRAPHICS
		  " -- mangohud --dlsym %s",
		  _i ? "glmark2 --size 64x64 -b build:nframes=25" : VKCUBE "25");
	assert_frames_have_gpu_time(24);
	ck_assert_int_ge(column_sum(table_of("frames"), "dur_ns"), 1000000000);
}
END_TEST

TEST_IF(the_layer_is_found_whatever_a_launcher_does_to_the_loaders_paths, needs_drivers)
{
	const char *variables = output_of(
		"VK_IMPLICIT_LAYER_PATH=/theirs VK_LOADER_LAYERS_DISABLE='~all~' " RECORD_GRAPHICS
		" -- env");

	assert_contains(variables, "/graphics/vulkan/implicit_layer.d:/theirs\n");
	assert_contains(variables, "VK_LOADER_LAYERS_ALLOW=VK_LAYER_TRACEMARK_*\n");
	assert_contains(variables, "PRESSURE_VESSEL_FILESYSTEMS_RO=/");
	assert_contains(
		output_of(
			RECORD_GRAPHICS
			" -- env VK_IMPLICIT_LAYER_PATH=/later bash -c 'echo $VK_IMPLICIT_LAYER_PATH'"),
		"/graphics/vulkan/implicit_layer.d:/later\n");
	build_game("vulkan");
	output_of(ON_MESA RECORD_GRAPHICS " -- env -u XDG_DATA_DIRS ./vulkan_game copies");
	ck_assert_uint_eq(table_of("gpu").rows, 60);
}
END_TEST

TEST_LOOP_IF(it_gets_into_a_container_as_flatpak_makes_one, 2, needs_containers)
{
	build_game(_i ? "gl" : "vulkan");
	output_of(ON_MESA RECORD_GRAPHICS " -- '" PROGRAMS "/flatpak' --user run %s",
		  _i ? "./gl_game gles bench" : "./vulkan_game reuse");
	assert_frames_have_gpu_time(39);
}
END_TEST

TEST(presents_alone_stand_in_for_no_other_call)
{
	const char *symbols = output_of("nm -D '" LIBRARIES "/native/libtracemark-presents.so'");

	assert_lacks(symbols, "glDraw");
	assert_contains(run("tracemark record --graphics -p 1").err, "--graphics needs a command");
}
END_TEST
