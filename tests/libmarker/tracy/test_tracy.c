/* Programs that were written for Tracy, built with our headers of its names. */
#include <unistd.h>

#include "common/memory.h"
#include "tests/recorder/live.h"
#include "tests/support/scene.h"

#define FOLDER SOURCE_DIR "/libmarker/tracemark-tracy"
#define PROGRAMS SOURCE_DIR "/tests/libmarker/tracy/programs/"
#define FLAGS " -I" FOLDER " -g -DTRACY_FIBERS -Wall -Wshadow -Werror "
#define RECORD_MARKERS "tracemark record --markers batch --no-top-markers --no-default-events -- "

static const char *const builds[] = {
	"gcc -std=c99 -O1 -Wextra -Wpedantic" FLAGS PROGRAMS "every_macro.c",
	"clang++ -std=c++11 -xc++" FLAGS PROGRAMS "every_macro.c",
	"g++ -std=c++14 -Wextra -Wpedantic" FLAGS PROGRAMS "every_macro.cpp " FOLDER
	"/TracyClient.cpp",
	"clang++ -std=c++20" FLAGS PROGRAMS "every_macro.cpp",
};

static const char *needs_compilers(void)
{
	return have_program("g++") && have_program("clang++") ? NULL
							      : "g++ or clang is not installed";
}

static void assert_stacks_end_in_the_program(const char *table, size_t count)
{
	const struct table rows = export_table(TRACE, table);

	for (size_t i = 0; i < rows.rows; i++) {
		const char *leaf = strrchr(cell(rows, i, "stack"), ';');

		ck_assert_msg(!leaf || !strncmp(leaf, ";stacks", 7), "%s", leaf);
		count -= leaf != NULL;
	}
	ck_assert_uint_eq(count, 0);
}

TEST_LOOP_IF(every_macro_gives_its_rows, ARRAY_SIZE(builds), needs_compilers)
{
	struct table locks;

	output_of("%s -DTRACY_ENABLE && " RECORD_MARKERS "./a.out", builds[_i]);
	assert_rows(
		"zones", "name depth text value color fiber complete",
		"plain|0|first\nline 2|7|||1\nrenamed|1|||#dc143c||1\ncolored 1|1|||#00ff00||1\n"
		"tinted|0|||#0000ff||1\nouter 2|0|outer\nagain|8|#010203||1\ninner|1|||||1\n"
		"level 0|0|||||1\nlevel 1|0|||||1\ntransient|0|||||1\nred|1|||#ff0000||1\n"
		"stacks|0|||||1\nstack 1|0|||||1\nstacks|0|||#000001||1\nstack 2|0|||#000002||1\n"
		"in a fiber|0||||job|1\n");
	assert_rows(
		"messages", "text color",
		"active|\none|\ntwo|\nthree|#000003\nfour|#000004\n100%s|\nfive|#000005\nsix|#000006\nseven|\n");
	assert_contains(rows_of(TRACE, "counters", "name value"),
			"integer|9007199254740993\nfloat|0.5\ndouble|0.25\n");
	assert_rows("allocations", "pool size complete",
		    "default|3|1\narena|4|1\ndefault|1|1\npool|2|1\npool|2|1\n");
	assert_rows("locks", "name shared complete",
		    "mutex|0|1\nmutex|0|1\ntable|0|1\ntable|1|1\n");
	assert_rows(
		"frames", "set thread",
		"frame|a thread with a long name\ntick|a thread with a long name\naudio|a thread with a long name\n");
	assert_stacks_end_in_the_program("zones", 4);
	assert_stacks_end_in_the_program("messages", 4);
	assert_stacks_end_in_the_program("allocations", 2);
	locks = export_table(TRACE " --sort", "locks");
	assert_contains(output_of("sed -n %sp %s", cell(locks, 0, "line"), cell(locks, 0, "file")),
			"LockMark(");
	assert_contains(output_of("tracemark info " TRACE), "build 1");
	assert_contains(output_of("tracemark info " TRACE), "level 2");
	ck_assert_int_eq(run("./a.out").status, 7);

	if (strstr(builds[_i], "every_macro.cpp")) {
		output_of(RECORD_MARKERS "./a.out rest");
		assert_rows("zones", "name complete", "section 1|1\nsection|1\n");
	} else {
		assert_contains(rows_of(TRACE, "zones", "name file"),
				"level 0|level 0\nlevel 1|level 1\ntransient|a.lua\n");
	}
}

TEST_LOOP_IF(without_tracy_enable_nothing_is_left, 2, needs_compilers)
{
	output_of("%s", builds[_i ? 2 : 0]);
	assert_lacks(output_of("nm a.out"), "tracemark");
	ck_assert_int_eq(run("./a.out").status, 7);
}

TEST(the_programs_use_every_macro)
{
	ck_assert_str_eq(
		output_of(
			"sed -En 's/^#define ((Tracy|Zone|Frame|Lock|Shared)[A-Za-z]*).*/\\1/p' " FOLDER
			"/tracy/* | grep -v 'Secure\\|ParamType' | sort -u >defined && test $(wc -l <defined) -gt 150 && "
			"cat " PROGRAMS "* | grep -oE '[A-Za-z]+' | sort -u | comm -23 defined -"),
		"");
}

static void write_source(const char *text)
{
	write_file("a.c", text, strlen(text));
}

/* Enough zones to go round the ring several times, by the short way into it. */
#define MANY_ZONES                                          \
	"#include <tracy/TracyC.h>\n"                       \
	"int main(int count, char **words) {\n"             \
	"  for (int i = atoi(words[1]); i--;) {\n"          \
	"    TracyCZoneNC(outer, \"outer\", 0x123456, 1)\n" \
	"    TracyCZoneN(inner, \"inner\", 1)\n"            \
	"    TracyCZoneEnd(inner) TracyCZoneEnd(outer)\n"   \
	"  }\n"                                             \
	"}\n"

TEST_IF(markers_are_batched_unless_text_is_asked_for, needs_recording)
{
	write_source(MANY_ZONES);
	output_of("cc -O2 -DTRACY_ENABLE" FLAGS "a.c && " RECORD_SMALL " -- ./a.out 50000");
	assert_contains(output_of("tracemark info " TRACE), "tracemark:batched_zone");
	ck_assert_str_eq(
		output_of(
			"tracemark export " TRACE
			" --table zones -o - | tail -n +2 | cut -d, -f7,8,11,15 | sort | uniq -c | tr -s ' '"),
		" 50000 inner,1,1,\n 50000 outer,0,1,#123456\n");

	output_of(RECORD_SMALL " --markers text -- ./a.out 2");
	assert_lacks(output_of("tracemark info " TRACE), "tracemark:batched_zone");
	assert_rows("zones", "name color", "outer|#123456\ninner|\nouter|#123456\ninner|\n");
}

static const char *needs_mingw(void)
{
	return have_program("x86_64-w64-mingw32-g++") ? NULL : "mingw-w64 is not installed";
}

TEST_IF(they_compile_for_windows, needs_mingw)
{
	output_of("x86_64-w64-mingw32-gcc -DTRACY_ENABLE -fsyntax-only" FLAGS PROGRAMS
		  "every_macro.c");
}

static const char *needs_lavapipe(void)
{
	return access("/usr/include/vulkan/vulkan.h", R_OK) == 0 && have_program("g++") &&
			       access("/usr/share/vulkan/icd.d/lvp_icd.x86_64.json", R_OK) == 0
		       ? NULL
		       : "libvulkan-dev, mesa-vulkan-drivers or g++ is not installed";
}

TEST_IF(vulkan_zones_are_timed_with_each_kind_of_context, needs_lavapipe)
{
	static const char *const kinds[] = { "plain", "calibrated", "host" };

	output_of("g++ -DTRACY_ENABLE" FLAGS PROGRAMS "vulkan.cpp -lvulkan");
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		struct table zones, outer;

		/* The validation layer, where it is installed, prints what it finds. */
		ck_assert_str_eq(
			output_of(
				"VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/lvp_icd.x86_64.json "
				"VK_INSTANCE_LAYERS=$(ls /usr/share/vulkan/explicit_layer.d | "
				"sed -n s/VkLayer_khronos_validation.json/VK_LAYER_KHRONOS_validation/p) " RECORD_MARKERS
				"./a.out %s",
				kinds[kind]),
			"");
		zones = export_table(TRACE, "gpu_zones");
		outer = rows_where(zones, "name", "outer");
		ck_assert_uint_eq(rows_where(zones, "queue", "graphics").rows, 2700);
		ck_assert_uint_eq(outer.rows, 300);
		/* A query that was read before its reset had run would repeat an earlier time. */
		for (size_t i = 1; i < outer.rows; i++)
			ck_assert_int_gt(number(outer, i, "start_ns"),
					 number(outer, i - 1, "start_ns"));
	}
	output_of("g++ -fsyntax-only" FLAGS PROGRAMS "vulkan.cpp");
}

static const char *needs_opengl(void)
{
	return access("/usr/include/EGL/egl.h", R_OK) == 0 && have_program("es2gears_x11") &&
			       have_program("g++")
		       ? NULL
		       : "libegl-dev, Mesa or g++ is not installed";
}

TEST_IF(opengl_zones_are_timed, needs_opengl)
{
	struct table zones;

	output_of("g++ -DTRACY_ENABLE" FLAGS PROGRAMS "opengl.cpp -lEGL -lGL && "
		  "EGL_PLATFORM=surfaceless LIBGL_ALWAYS_SOFTWARE=1 " RECORD_MARKERS "./a.out");
	zones = export_table(TRACE, "gpu_zones");
	ck_assert_uint_eq(rows_where(zones, "queue", "gl").rows, 27);
	ck_assert_uint_eq(rows_where(zones, "name", "outer").rows, 3);
	ck_assert_int_gt(column_sum(zones, "start_ns"), 0);
}
