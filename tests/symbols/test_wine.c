/* A Windows game under the real Wine, in a prefix that these tests share. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "tests/symbols/pe_builds.h"
#include "tests/symbols/sampled.h"

#define GAME_SOURCE \
	" -O2 -g -I'" SOURCE_DIR "/libmarker' '" PE_PROGRAMS "windows_game.c' -o game.exe"
#define WINE \
	"env WINEPREFIX=\"$(dirname \"$PWD\")/wine\" WINEDLLOVERRIDES=mscoree,mshtml= WINEDEBUG=-all "

static const char *needs_wine(void)
{
	if (IS_SANITIZED)
		return "Wine is too slow to run twice";
	if (!have_program("wine") || !have_program("wineserver"))
		return "Wine is not installed";
	return needs_namespaces() ? needs_namespaces() : needs_pe_tools();
}

/* The server starts outside the recording, without a network, and is stopped whatever happens. */
static void run_with_wine(const char *wrapper, const char *commands)
{
	const struct result result =
		run("mkdir -p ../wine && " WINE
		    "%s sh -c 'unshare -n sh -c \"wineserver -p && wineboot\" "
		    ">/dev/null 2>&1 && %s; status=$?; wineserver -k; wineserver -w; exit $status'",
		    wrapper, commands);

	ck_assert_msg(result.status == 0, "status %d: %.1500s", result.status, result.err);
}

static void assert_markers(void)
{
	const struct table zones = export_table("trace.dat", "zones");
	const struct table updates = rows_where(zones, "name", "update");

	ck_assert_uint_eq(rows_where(updates, "complete", "1").rows, 60);
	ck_assert_int_eq(number(updates, 0, "tid"), number(updates, 0, "pid"));
	ck_assert_str_eq(columns_of(rows_where(zones, "name", "load"), "thread complete"),
			 "loader|1\n");
	ck_assert_uint_eq(rows_where(export_table("trace.dat", "counters"), "name", "frame").rows,
			  60);
	ck_assert_uint_eq(export_table("trace.dat", "frames").rows, 60);
}

/* Before its first frame the process is Wine's loader, and has no main() yet. */
static void assert_stacks_reach_main(void)
{
	const struct table frames = export_table("trace.dat --sort", "frames");
	const struct table samples =
		rows_where(export_table("trace.dat", "samples"), "tid", cell(frames, 0, "tid"));
	size_t all = 0, whole = 0;

	for (size_t i = 0; i < samples.rows; i++) {
		if (number(samples, i, "ts_ns") < number(frames, 0, "start_ns") ||
		    number(samples, i, "ts_ns") > number(frames, frames.rows - 1, "start_ns"))
			continue;
		all++;
		whole += strstr(cell(samples, i, "stack"), ";main;") != NULL;
	}
	ck_assert_uint_ge(all, 100);
	ck_assert_uint_ge(100 * whole, 95 * all);
	assert_contains(columns_of(rows_where(samples, "event", "wait"), "stack"),
			";main;run_frame;use_level;WaitForSingleObject;");
}

static const char *const compilers[] = {
	"x86_64-w64-mingw32-gcc",
	"clang --target=x86_64-w64-mingw32 -fuse-ld=lld -gcodeview -Wl,--pdb= "
	"-L\"$(dirname \"$(x86_64-w64-mingw32-gcc -print-libgcc-file-name)\")\"",
};

TEST_LOOP_IF(a_game_has_its_zones_stacks_and_verdicts, ARRAY_SIZE(compilers), needs_wine)
{
	struct table frames;

	output_of("%s" GAME_SOURCE, compilers[_i]);
	/* A high priority keeps other programs from becoming the cause. */
	run_with_wine("", "nice -n -39 " RECORD_DWARF " --wait-stacks -- wine game.exe");
	assert_markers();
	assert_stacks_reach_main();
	frames = export_table("trace.dat --sort", "frames");
	ck_assert_str_eq(cell(frames, 20, "cause"), "cpu");
	assert_contains(cell(frames, 20, "verdict"), "plan_route");
	ck_assert_str_eq(cell(frames, 40, "cause"), "blocked");
	assert_contains(cell(frames, 40, "verdict"), "thread \"loader\"");
	assert_contains(cell(frames, 40, "verdict"), "unpack_level");
}

TEST_IF(markers_need_no_capability_and_no_tracefs, needs_wine)
{
	const char script[] = "mount -t tmpfs none /sys/kernel && "
			      "exec setpriv --bounding-set -all --inh-caps -all wine game.exe\n";

	output_of("%s" GAME_SOURCE, compilers[0]);
	write_file("contained", script, strlen(script));
	run_with_wine("", "wineserver -k; wineserver -w; " RECORD
			  " -- unshare -mnpf --mount-proc sh contained");
	assert_markers();
}

TEST_IF(a_running_game_is_found, needs_wine)
{
	output_of("%s" GAME_SOURCE, compilers[0]);
	run_with_wine(
		"",
		"{ wine game.exe 100000 & } && until grep -qs loader /proc/$!/task/*/comm; do sleep 0.1; done && " RECORD
		" -p $! --duration 2s");
	ck_assert_uint_ge(rows_where(export_table("trace.dat", "zones"), "name", "update").rows, 1);
	assert_contains(output_of("tracemark info trace.dat"), "build");
}

static const char *needs_wine_graphics(void)
{
	return needs_wine() || have_program("xvfb-run") ? needs_wine() : "Xvfb is not installed";
}

TEST_IF(presents_through_wine_give_frames, needs_wine_graphics)
{
	output_of(
		"ln -s /usr/include/vulkan /usr/include/vk_video . && x86_64-w64-mingw32-gcc -g -I. '" PE_PROGRAMS
		"windows_presents.c' -o game.exe -lopengl32 -lgdi32");
	run_with_wine("xvfb-run -a",
		      RECORD " --presents -o gl.dat -- wine game.exe && " RECORD_DWARF
			     " --wait-stacks --presents -- wine game.exe vulkan");
	ck_assert_uint_eq(rows_where(export_table("gl.dat", "frames"), "process", "game.exe").rows,
			  29);
	ck_assert_uint_eq(
		rows_where(export_table("trace.dat", "frames"), "process", "game.exe").rows, 29);
	/* Into the driver, and back out of Unix code into a window's procedure. */
	ck_assert(share_matching(";main;present_by_vulkan;.*vkCreateInstance;ntdll.so") > 0);
	ck_assert(share_matching(";main;.*;KiUserCallbackDispatcher;") > 0);
}
