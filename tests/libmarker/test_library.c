/* libtracemark.so, through the examples and the interpreters that they are for. */
#include "tests/recorder/live.h"
#include "tests/support/scene.h"

#define LIBRARY_FOLDER BUILD_DIR "/lib"
#define LIBRARY LIBRARY_FOLDER "/libtracemark.so"
#define EXAMPLES SOURCE_DIR "/libmarker/examples"

static const char *needs_program(const char *name, const char *lack)
{
	return have_program(name) ? needs_recording() : lack;
}

static const char *needs_python(void)
{
	return needs_program("python3", "python3 is not installed");
}

static const char *needs_luajit(void)
{
	return needs_program("luajit", "luajit is not installed");
}

static const char *needs_rustc(void)
{
	return needs_program("rustc", "rustc is not installed");
}

static void assert_zone(struct table zones, const char *name, const char *source)
{
	const struct table rows = rows_where(zones, "name", name);
	const char *line = output_of("grep -n 'zone(\"%s\"' %s | cut -d: -f1", name, source);

	ck_assert_uint_eq(rows.rows, 10);
	for (size_t i = 0; i < rows.rows; i++) {
		assert_contains(cell(rows, i, "file"), source);
		ck_assert_str_eq(format("%s\n", cell(rows, i, "line")), line);
		ck_assert_int_eq(number(rows, i, "depth"), strcmp(name, "physics") == 0);
	}
}

/* It runs unrecorded, and then as a user without privilege under what looks like sudo. */
static void check_example(const char *source, const char *command)
{
	output_of("chmod 777 . && cp '" LIBRARY "' . && LD_LIBRARY_PATH=. %s", command);
	for (int round = 0; round < 2; round++) {
		struct table zones;

		output_of("SUDO_UID=65534 SUDO_GID=65534 tracemark record --no-top-markers -b 4096 "
			  "--no-default-events %s -- env PATH=/usr/bin:/bin LD_LIBRARY_PATH=. %s",
			  MARKER_MODE(round), command);
		zones = export_table(TRACE, "zones");
		assert_zone(zones, "update", source);
		assert_zone(zones, "physics", source);
		assert_rows("messages", "text", "level loaded\n");
		assert_contains(rows_of(TRACE, "counters", "name value"), "speed|4\nspeed|4.5\n");
		ck_assert_uint_ge(export_table(TRACE, "frames").rows, 9);
	}
}

TEST_IF(the_python_example_gives_its_own_lines, needs_python)
{
	output_of("install -m 644 '" EXAMPLES "/zones.py' .");
	check_example("zones.py", "python3 zones.py");
}
END_TEST

TEST_IF(the_lua_example_gives_its_own_lines, needs_luajit)
{
	output_of("install -m 644 '" EXAMPLES "/zones.lua' .");
	check_example("zones.lua", "luajit zones.lua");
}
END_TEST

TEST_IF(the_rust_example_gives_its_own_lines, needs_rustc)
{
	output_of("cp '" EXAMPLES "/zones.rs' . && rustc -D warnings -L '" LIBRARY_FOLDER
		  "' zones.rs");
	check_example("zones.rs", "./zones");
}
END_TEST

TEST_LOOP_IF(every_other_call_does_as_its_macro, 2, needs_python)
{
	const char *report;

	output_of(RECORD_SMALL " %s -- python3 '" SOURCE_DIR
			       "/tests/libmarker/programs/every_call.py' '" LIBRARY "'",
		  MARKER_MODE(_i));
	assert_rows("zones", "name file line complete",
		    "same|first.py|7|1\nsame|second.py|7|1\nsame|first.py|7|1\n%s nowhere|||1\n"
		    "outer %d|tasks.py|3|1\n(null)|||1\nresumed|||1\n");
	assert_contains(rows_of(TRACE, "zones", "name fiber"), "resumed|coroutine\n");
	assert_contains(rows_of(TRACE, "zones", "thread text value color"),
			"script %s|50%n|-1099511627776|#123456\n");
	assert_contains(rows_of(TRACE, "messages", "text"), "(null)\n");
	assert_contains(rows_of(TRACE, "messages", "text"), "a glitch");
	report = output_of("tracemark info " TRACE "; tracemark report --json " TRACE);
	assert_contains(report, "100% caves");
	assert_contains(report, "\"audio\"");
	assert_contains(report, "\"load\"");
}
END_TEST

TEST(the_library_exports_what_the_manual_lists_and_needs_only_libc)
{
	ck_assert_str_eq(output_of("nm -D --defined-only '" LIBRARY
				   "' | awk '$3 !~ /^_/ { print $3 }' | sort"),
			 output_of("grep '^| `' '" SOURCE_DIR "/docs/languages.md' | "
				   "grep -o 'tracemark_[a-z_]*' | sort"));
	ck_assert_str_eq(output_of("readelf -d '" LIBRARY "' | "
				   "awk '/NEEDED/ && !/\\[(libc|libpthread|ld)[.-]/'"),
			 "");
}
END_TEST
