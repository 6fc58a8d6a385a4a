#include <string.h>
#include <unistd.h>

#include "tests/recorder/live.h"
#include "tests/support/table.h"

#define PROGRAMS SOURCE_DIR "/tests/presents/programs"
#define LIBRARIES BUILD_DIR "/lib/tracemark"
#define RECORD_PRESENTS RECORD " --presents --no-default-events -b 512"
#define ON_A_DISPLAY "LIBGL_ALWAYS_SOFTWARE=1 xvfb-run -a -s '-screen 0 320x320x24 -nolisten tcp' "

#define PLAYERS_PRESENTS                                                         \
	"glXSwapBuffers\neglSwapBuffers\nglXSwapBuffers\nglXSwapBuffersMscOML\n" \
	"eglSwapBuffersWithDamageKHR\nglXSwapBuffers\n"

static void build_player(const char *flags)
{
	output_of("cc() { gcc -D_GNU_SOURCE -fPIC %s \"$@\" -ldl; }; p='" PROGRAMS "'; "
		  "cc -shared -Wl,-Bsymbolic -o gl.so \"$p/fake_gl.c\" && "
		  "cc -shared -o renderer.so \"$p/renderer.c\" ./gl.so && "
		  "cc -shared -o overlay.so \"$p/overlay.c\" && cc -o player \"$p/player.c\"",
		  flags);
}

/* As trace-cmd reads them. */
static char *recorded_presents(void)
{
	return output_of(
		"trace-cmd report trace.dat | sed -n 's/.*: \\(.*\\)\t\\[tm P [0-9]*\\]$/\\1/p'");
}

static const char *needs_32_bits(void)
{
	return access(LIBRARIES "/32", F_OK) ? "there is no 32-bit compiler" : needs_recording();
}

static const char *needs_mesa(void)
{
	if (!have_program("xvfb-run") || !have_program("vkcube") || !have_program("es2gears_x11"))
		return "Xvfb, vkcube or Mesa's demos are not installed";
	return needs_recording();
}

TEST_LOOP(a_library_may_keep_gl_in_variables_of_the_functions_names, 2)
{
	output_of("cc() { gcc -O2 -fPIC \"$@\" -ldl; }; p='" PROGRAMS "'; "
		  "cc -D_GNU_SOURCE -shared -Wl,-Bsymbolic -o gl.so \"$p/fake_gl.c\" && "
		  "cc -shared -DLIBRARY -Wl,-z,relro -o variables.so \"$p/gl_variables.c\" && "
		  "cc -o loads \"$p/gl_variables.c\" && "
		  "cc -o links \"$p/gl_variables.c\" -Wl,--no-as-needed ./variables.so");
	output_of("export LD_PRELOAD='" LIBRARIES "/native/libtracemark-%s.so'; "
		  "./loads ./variables.so && ./links ./variables.so",
		  _i ? "graphics" : "presents");
}
END_TEST

TEST_IF(every_way_to_gl_is_marked_once, needs_recording)
{
	build_player("");
	output_of("./player");
	ck_assert_str_eq(output_of(RECORD_PRESENTS " -- sh -c ./player"), "");
	ck_assert_str_eq(recorded_presents(), PLAYERS_PRESENTS);
	ck_assert_str_eq(columns_of(export_table("trace.dat --sort", "zones"), "name"),
			 PLAYERS_PRESENTS);
}
END_TEST

TEST_LOOP_IF(a_recording_without_presents_says_so, 2, needs_recording)
{
	struct result result = run(RECORD_PRESENTS " %s -- true", MARKER_MODE(_i));

	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "no present was seen");
	assert_lacks(run(RECORD " %s -b 512 -- true", MARKER_MODE(_i)).err, "present");
	build_player("");
	result = run(RECORD_PRESENTS " %s -- ./player", MARKER_MODE(_i));
	ck_assert_int_eq(result.status, 0);
	assert_lacks(result.err, "no present");
}
END_TEST

TEST_IF(a_32_bit_program_under_a_64_bit_launcher_is_marked, needs_32_bits)
{
	struct result result;

	build_player("-m32");
	result = run(RECORD_PRESENTS " -- sh -c './player; exit $?'");
	ck_assert_int_eq(result.status, 0);
	assert_lacks(result.err, "ld.so");
	ck_assert_str_eq(recorded_presents(), PLAYERS_PRESENTS);
}
END_TEST

TEST_IF(both_widths_are_marked_from_a_folder_with_a_space, needs_32_bits)
{
	struct result result;

	build_player("-m32");
	output_of("mkdir 'a b' && cp -a '" BUILD_DIR "/tracemark' '" BUILD_DIR "/lib' 'a b'");
	result = run("PATH=\"$PWD/a b:$PATH\" " RECORD_PRESENTS " -- sh -c './player; exit $?'");
	ck_assert_int_eq(result.status, 0);
	assert_lacks(result.err, "ld.so");
	ck_assert_str_eq(recorded_presents(), PLAYERS_PRESENTS);
}
END_TEST

TEST_IF(another_preloaded_overlay_keeps_working, needs_recording)
{
	build_player("");
	ck_assert_str_eq(output_of("ASAN_OPTIONS=verify_asan_link_order=0 "
				   "LD_PRELOAD=$PWD/overlay.so " RECORD_PRESENTS " -- ./player"),
			 "overlay\n");
	ck_assert_str_eq(recorded_presents(), PLAYERS_PRESENTS);
}
END_TEST

TEST_IF(a_program_built_with_asan_starts, needs_recording)
{
	output_of("echo 'int main(void) { return 0; }' | gcc -fsanitize=address -x c -o checked -");
	output_of(RECORD_PRESENTS " -- ./checked");
}
END_TEST

TEST_IF(only_the_commands_presents_count, needs_recording)
{
	build_player("");
	output_of("(" AWAIT(
		"started") " && LD_PRELOAD='" LIBRARIES
			   "/native/libtracemark-presents.so' ./player; touch done) & " RECORD_PRESENTS
			   " -- sh -c \"touch started; " AWAIT("done") "; ./player\"");
	ck_assert_str_eq(recorded_presents(), PLAYERS_PRESENTS);
}
END_TEST

/* One that outlived the recording would keep the instance in the kernel. */
TEST_IF(a_process_that_does_not_present_holds_nothing, needs_recording)
{
	const char *listing =
		output_of(RECORD_PRESENTS " -- sh -c 'ls -l /proc/$$/fd; cat /proc/$$/maps'");

	assert_contains(listing, "libtracemark-presents.so");
	assert_lacks(listing, "trace_marker");
}
END_TEST

/* A version that a container's libc lacks would stop every program there from starting. */
TEST(the_library_asks_for_no_version_of_libc)
{
	const char *symbols = output_of("nm -D '" LIBRARIES "'/native/*.so");

	assert_contains(symbols, " U dlvsym\n");
	assert_lacks(symbols, "@");
	assert_lacks(symbols, "fstat");
}
END_TEST

TEST(presents_need_a_command_and_the_library)
{
	struct result result = run("tracemark record --presents -p 1");

	ck_assert_int_eq(result.status, 2);
	assert_contains(result.err, "--presents needs a command");
	result = run("mkdir bin && cp '" BUILD_DIR "/tracemark' bin && "
		     "bin/tracemark record --presents -- true");
	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "libtracemark-presents.so");
}
END_TEST

/* vkcube takes the function from vkGetDeviceProcAddr(). */
TEST_IF(vkcube_has_a_present_for_each_frame, needs_mesa)
{
	output_of(ON_A_DISPLAY RECORD_PRESENTS " -- vkcube --c 12 --width 64 --height 64");
	ck_assert_uint_eq(count_of(recorded_presents(), "vkQueuePresentKHR\n"), 12);
}
END_TEST

/* The gears turn for ever, so a library behind ours counts their swaps and ends them. */
TEST_LOOP_IF(mesas_gears_have_a_present_for_each_swap, 2, needs_mesa)
{
	static const char *const programs[] = { "glxgears", "es2gears_x11" };
	static const char *const calls[] = { "glXSwapBuffers", "eglSwapBuffers" };

	output_of("gcc -D_GNU_SOURCE -DCALL=%s -shared -fPIC -o limit.so '" PROGRAMS
		  "/limit.c' -ldl",
		  calls[_i]);
	output_of(ON_A_DISPLAY RECORD_PRESENTS
		  " -- sh -c 'LD_PRELOAD=$LD_PRELOAD:$PWD/limit.so exec %s'",
		  programs[_i]);
	ck_assert_uint_eq(count_of(recorded_presents(), calls[_i]), 12);
}
END_TEST
