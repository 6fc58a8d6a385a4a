/* The function, its caller and the kind of work that a verdict names. */
#include <stdlib.h>

#include "tests/analysis/stage_parts.h"

#define LIBC "@/usr/lib/libc.so.6"
#define MESA "@/usr/lib/dri/radeonsi_dri.so"
#define LOOP "_start;__libc_start_main" LIBC ";main:10;"

/* Nine milliseconds of work and no zones, as in a program that we only sample. */
static void usual_work(void)
{
	stage_run(GAME, LOOP "simulate:20;solve:30", 6);
	stage_run(GAME, LOOP "render:40;malloc" LIBC, 3);
}

static void end_frame(void)
{
	stage_sleep(GAME, ASLEEP);
	stage_time += 7 * MS;
	stage_wake(GAME, BY_TIMER);
	stage_frame();
}

static void usual_frames(void)
{
	for (int i = 0; i < 10; i++) {
		usual_work();
		end_frame();
	}
}

static void begin_hitch(void)
{
	stage_open_with_parts();
	usual_frames();
	usual_work();
}

/* Returns the one late frame. */
static struct table end_hitch(void)
{
	struct table late;

	end_frame();
	usual_frames();
	stage_close_with_parts();
	late = rows_where(export_table(TRACE, "frames"), "late", "1");
	ck_assert_str_eq(columns_of(late, "index"), "10\n");
	return late;
}

#define assert_named(late, expected) \
	ck_assert_str_eq(columns_of(late, "cause function caller activity"), expected "\n")

TEST(the_deepest_function_with_most_of_the_growth_is_named)
{
	struct table late;

	begin_hitch();
	stage_run(GAME, LOOP "simulate:21;find_path:50;expand:60", 14);
	stage_run(GAME, LOOP "simulate:21;find_path:50;estimate:70", 13);
	stage_run(GAME, LOOP "simulate:21;find_path:51;_int_malloc" LIBC, 3);
	stage_run(GAME, LOOP "render:41", 10);
	late = end_hitch();
	assert_named(late, "cpu|find_path|simulate|");
	ck_assert_double_eq(strtod(cell(late, 0, "function_share"), NULL), 0.75);
	assert_contains(cell(late, 0, "verdict"), "75% in function \"find_path\" at game.c:50, "
						  "called from \"simulate\" at game.c:21");
}

TEST(the_function_that_grew_is_named_and_not_the_largest)
{
	stage_open_with_parts();
	for (int i = 0; i < 21; i++) {
		stage_run(GAME, LOOP "simulate:20", 20);
		stage_run(GAME, LOOP "think:80", i == 10 ? 13 : 1);
		stage_frame();
	}
	stage_close_with_parts();
	assert_named(rows_where(export_table(TRACE, "frames"), "late", "1"), "cpu|think|main|");
}

TEST(the_caller_is_the_program_s_own_function_above_the_libraries)
{
	struct table late;

	begin_hitch();
	stage_run(GAME,
		  LOOP "render:42;Material::bind:88;st_validate" MESA ";nir_opt_algebraic" MESA,
		  30);
	late = end_hitch();
	assert_named(late, "cpu|nir_opt_algebraic|Material::bind|shader-compile");
	assert_contains(cell(late, 0, "verdict"),
			"compiling shaders, 100% in function \"nir_opt_algebraic\" of "
			"radeonsi_dri.so, called from \"Material::bind\" at game.c:88");
}

static const char *const unlike_hitches[][2] = {
	{ "find_path:50", "spawn:60" },
	{ "find_path:50;look_up:70", "spawn:60;look_up:70" },
};

/* A line names its worst frame's function and caller, so they must hold for all its frames. */
TEST_LOOP(hitches_of_other_functions_or_callers_are_ranked_apart, 4)
{
	json_t *causes;

	stage_open_with_parts();
	for (int i = 0; i < 3; i++) {
		usual_frames();
		usual_work();
		if (_i / 2)
			stage_begin(GAME, "update");
		stage_run(GAME, format(LOOP "%s", unlike_hitches[_i % 2][i % 2]), 30);
		if (_i / 2)
			stage_end(GAME);
		end_frame();
	}
	stage_close_with_parts();
	causes = json_at(parse_json(output_of("tracemark frames --json " TRACE)), "causes");
	ck_assert_uint_eq(json_array_size(causes), 2);
	ck_assert_int_eq(json_int_at(causes, "0/frames"), 2);
	assert_contains(json_string_at(causes, "0/sentence"), "find_path");
	assert_contains(json_string_at(causes, "1/sentence"), "spawn");
}

TEST(a_recursive_function_counts_once)
{
	struct table late;

	begin_hitch();
	stage_run(GAME, LOOP "build:90;build:91;build:91;split:95", 9);
	stage_run(GAME, LOOP "save:99", 21);
	late = end_hitch();
	assert_named(late, "cpu|save|main|");
}

TEST(few_samples_name_nothing)
{
	begin_hitch();
	stage_run(GAME, LOOP "render:42;_int_malloc" LIBC, 3);
	stage_time += 27 * MS;
	assert_named(end_hitch(), "cpu|||");
}

TEST(a_stripped_function_is_one_whatever_its_instruction)
{
	begin_hitch();
	for (int offset = 4; offset < 124; offset += 4)
		stage_run(GAME, format(LOOP "0x2000+16;0x5000+%d", offset), 1);
	assert_named(end_hitch(), "cpu|game+0x5000|game+0x2000|");
}

TEST(perfetto_gets_a_stripped_functions_start_and_the_table_keeps_its_addresses)
{
	const char *stacks;

	begin_hitch();
	for (int offset = 4; offset < 124; offset += 4)
		stage_run(GAME, format(LOOP "0x2000+16;0x5000+%d", offset), 1);
	end_hitch();
	stacks = columns_of(export_table(TRACE " --sort", "samples"), "stack");
	assert_contains(stacks, ";game+0x2010;game+0x5008\n");
	output_of("tracemark export " TRACE " -o once.pftrace && "
		  "tracemark export once.pftrace -o twice.pftrace");
	ck_assert_str_eq(columns_of(export_table("twice.pftrace --sort", "samples"), "stack"),
			 stacks);
	assert_contains(output_of("tracemark frames twice.pftrace"), "\"game+0x5000\"");
}

static const char *const kinds_of_work[][2] = {
	{ "shader-compile", "0x100+1@/usr/lib/libLLVM-15.so.1" },
	{ "shader-compile", "0x100+1@/usr/lib/libnvidia-gpucomp.so.550.54" },
	{ "shader-compile", "dxvk::DxbcCompiler::finalize@/game/d3d11.dll;malloc" LIBC },
	{ "garbage-collection", "JVM_GC@/usr/lib/jvm/libjvm.so" },
	{ "garbage-collection", "WKS::gc_heap::garbage_collect@/opt/dotnet/libcoreclr.so" },
	{ "garbage-collection", "sgen_perform_collection" },
	{ "garbage-collection", "v8::internal::Heap::CollectGarbage" },
	{ "garbage-collection", "lua_gc;free" LIBC },
	{ "garbage-collection", "gc_collect_main" },
	{ "garbage-collection", "GC_gcollect@/usr/lib/libgc.so.1" },
	{ "allocation", "operator new@/usr/lib/libstdc++.so.6;malloc" LIBC },
	{ "page-faults", "memset" LIBC ";asm_exc_page_fault@kernel;clear_page_erms@kernel" },
	{ "decoding", "png_read_image@/usr/lib/libpng16.so.16;inflate@/usr/lib/libz.so.1" },
	{ "decoding", "ov_read@/usr/lib/libvorbisfile.so.3" },
	{ "library-load", "dlopen" LIBC ";mmap64" LIBC },
	{ "upload", "_mesa_TexImage2D" MESA },
	{ "", "inflate_balloon" },
};

TEST_LOOP(the_kind_of_work_is_named, sizeof(kinds_of_work) / sizeof(kinds_of_work[0]))
{
	begin_hitch();
	stage_run(GAME, format(LOOP "load:15;%s", kinds_of_work[_i][1]), 30);
	ck_assert_str_eq(cell(end_hitch(), 0, "activity"), kinds_of_work[_i][0]);
}

TEST(a_kind_of_work_needs_most_of_the_growth)
{
	begin_hitch();
	stage_run(GAME, LOOP "spawn:15;malloc" LIBC, 12);
	stage_run(GAME, LOOP "spawn:15", 18);
	assert_named(end_hitch(), "cpu|spawn|main|");
}

TEST(the_work_of_the_thread_that_was_waited_for_is_named)
{
	struct table late;

	begin_hitch();
	stage_wake(STREAMER, GAME);
	stage_sleep(GAME, ASLEEP);
	stage_run(STREAMER,
		  "start_thread" LIBC ";load_texture:7;png_read_image@/usr/lib/libpng16.so.16", 30);
	stage_wake(GAME, STREAMER);
	stage_sleep(STREAMER, ASLEEP);
	late = end_hitch();
	assert_named(late, "blocked|png_read_image|load_texture|decoding");
	assert_contains(cell(late, 0, "verdict"), "thread \"streamer\", which was decoding");
}

TEST(a_wait_is_named_by_the_call_that_entered_the_library)
{
	begin_hitch();
	stage_sleep(GAME, UNINTERRUPTIBLE);
	stage_time += 30 * MS;
	stage_wake(GAME, BY_DISK);
	stage_waited_in(GAME, LOOP "load_level:12;fread" LIBC ";_IO_file_read" LIBC ";read" LIBC,
			30 * MS);
	assert_named(end_hitch(), "io|fread|load_level|");
}

TEST(our_layers_are_not_the_programs_own_code)
{
	begin_hitch();
	stage_run(GAME,
		  LOOP "draw:12;glDrawElements_0@/opt/tracemark/native/libtracemark-graphics.so;"
		       "inflate@/usr/lib/libz.so.1",
		  30);
	assert_named(end_hitch(), "cpu|inflate|draw|decoding");
}

static struct table run_beside_a_job(const char *stack)
{
	begin_hitch();
	stage_wake(STREAMER, GAME);
	for (int i = 0; i < 30; i++) {
		stage_run(GAME, format(LOOP "%s", stack), 1);
		stage_time -= MS;
		stage_run(STREAMER, "start_thread" LIBC ";job:5;bake_lights:6", 1);
	}
	stage_sleep(STREAMER, ASLEEP);
	return end_hitch();
}

static const char *const spins[] = {
	"join:16;sched_yield" LIBC,
	"join:16;std::__atomic_base<int>::load",
	"wait_for_jobs:16",
	"Scheduler::WaitForCounter:16;clock_gettime" LIBC,
};

TEST_LOOP(a_thread_that_spins_is_blocked_by_the_one_whose_work_ended_it,
	  sizeof(spins) / sizeof(spins[0]))
{
	const struct table late = run_beside_a_job(spins[_i]);

	assert_named(late, "blocked|bake_lights|job|");
	assert_contains(cell(late, 0, "verdict"), "spinning for thread \"streamer\"");
}

TEST(a_worker_may_stop_just_after_the_frame_that_spun_for_it)
{
	begin_hitch();
	stage_wake(STREAMER, GAME);
	stage_run(GAME, LOOP "wait_for_jobs:16", 30);
	stage_frame();
	stage_time += 100 * US;
	stage_sleep(STREAMER, ASLEEP);
	usual_frames();
	stage_close_with_parts();
	ck_assert_str_eq(
		columns_of(rows_where(export_table(TRACE, "frames"), "late", "1"), "cause culprit"),
		"blocked|streamer\n");
}

TEST(a_wait_that_runs_a_job_meanwhile_is_no_spin)
{
	assert_named(run_beside_a_job("wait_for_jobs:16;cull:17"), "cpu|cull|wait_for_jobs|");
}

TEST(a_frame_is_set_beside_a_usual_one)
{
	const char *text;

	begin_hitch();
	stage_begin(GAME, "ai");
	stage_run(GAME, LOOP "simulate:21;find_path:50", 30);
	stage_end(GAME);
	stage_wait(GAME, "save", UNINTERRUPTIBLE, 4 * MS, BY_DISK);
	end_hitch();
	text = output_of("tracemark frames " TRACE " --frame 10 | tr -s ' '");
	assert_contains(text, " 30.0 ms - 30.0 ms ai");
	assert_contains(text, " 36.0 ms 6.00 ms 30.0 ms simulate");
	assert_contains(text, " 30.0 ms - 30.0 ms find_path");
	assert_contains(text, " 4.00 ms - 4.00 ms waiting for a disk");
	assert_contains(output_of("tracemark frames " TRACE " --frame 3"), "frame 3 ");
	assert_contains(run("tracemark frames " TRACE " --frame 21").err, "no frame 21");
}

TEST(a_frame_shows_the_call_in_which_it_waited_for_another_thread)
{
	begin_hitch();
	stage_wake(STREAMER, GAME);
	stage_sleep(GAME, ASLEEP);
	stage_run(STREAMER, "start_thread" LIBC ";autosave:7", 30);
	stage_wake(GAME, STREAMER);
	stage_waited_in(GAME, LOOP "move_player:12;pthread_mutex_lock" LIBC, 30 * MS);
	stage_sleep(STREAMER, ASLEEP);
	end_hitch();
	assert_contains(output_of("tracemark frames " TRACE " --frame 10 | tr -s ' '"),
			" 30.0 ms - 30.0 ms move_player (game.c:12)");
}

static void write_profile(const char *path, int frames, int solving)
{
	stage_open_with_parts();
	for (int i = 0; i < frames; i++) {
		stage_run(GAME, LOOP "simulate:20;solve:30", solving);
		stage_run(GAME, LOOP "render:40", 3);
		stage_frame();
	}
	stage_close_with_parts();
	output_of("mv " TRACE " %s", path);
}

TEST(diff_compares_functions_for_each_frame)
{
	json_t *rows;

	write_profile("old.dat", 100, 4);
	write_profile("new.dat", 300, 8);
	rows = json_at(parse_json(output_of("tracemark diff --json old.dat new.dat")), "functions");
	ck_assert_uint_eq(json_array_size(rows), 2);
	ck_assert_str_eq(json_string_at(rows, "0/name"), "solve");
	ck_assert_str_eq(json_string_at(rows, "0/verdict"), "slower");
	ck_assert_int_eq(json_int_at(rows, "0/new"), 8 * MS);
	ck_assert_str_eq(json_string_at(rows, "1/verdict"), "noise");
}
