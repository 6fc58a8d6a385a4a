/* The promises to users: what was released keeps working, and its recordings keep opening. */
#include <glob.h>

#include "tests/recorder/live.h"
#include "tests/support/scene.h"

#define HERE SOURCE_DIR "/tests/interface"
#define RECORDING HERE "/recording.dat"

static const char *needs_jq(void)
{
	return have_program("jq") ? NULL : "jq is not installed";
}

/* After adding to the interface, run: tests/interface/describe build/tracemark >released.txt */
TEST_IF(every_released_command_flag_column_and_key_is_still_there, needs_jq)
{
	output_of(HERE "/describe tracemark >today.txt");
	ck_assert_str_eq(output_of("LC_ALL=C comm -23 " HERE "/released.txt today.txt"), "");
	ck_assert_msg(!*output_of("LC_ALL=C comm -13 " HERE "/released.txt today.txt"),
		      "add these to released.txt: %.1000s",
		      output_of("LC_ALL=C comm -13 " HERE "/released.txt today.txt"));
}

TEST(every_released_flag_is_accepted)
{
	char *lines = output_of("sed -n 's/^flag //p' " HERE "/released.txt"), *rest;

	ck_assert_uint_gt(count_of(lines, "\n"), 50);
	/* Whether or not the first --help is taken for a value, nothing runs. */
	for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		assert_lacks(run("tracemark %s --help --help", line).err, "unknown option");
}

TEST(exit_statuses)
{
	ck_assert_int_eq(run("tracemark info " RECORDING).status, 0);
	ck_assert_int_eq(run("tracemark info absent.dat").status, 1);
	ck_assert_int_eq(run("tracemark info").status, 2);
	ck_assert_int_eq(run("tracemark nonsense").status, 2);
	ck_assert_int_eq(run("tracemark frames " RECORDING " --fail-if 'p99>1us'").status, 3);
	output_of("head -c -100 " RECORDING " >cut.dat");
	ck_assert_int_eq(run("tracemark info cut.dat").status, 0);
	ck_assert_int_eq(run("tracemark info cut.dat --strict").status, 3);
	ck_assert_int_eq(run("tracemark record --markers batch -- sh -c 'exit 42'").status, 42);
	ck_assert_int_eq(run("tracemark record --markers batch -- ./absent").status, 127);
}

/* The folder has recording.dat, and tables/. */
static void check_tables(const char *folder)
{
	const char *recording = format("%s/recording.dat", folder);
	glob_t files;

	ck_assert_int_eq(glob(format("%s/tables/*.csv", folder), 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *file = strrchr(files.gl_pathv[i], '/') + 1;
		const char *name = format("%.*s", (int)strcspn(file, "."), file);
		const char *text = read_file(files.gl_pathv[i], NULL);
		char *columns = format("%.*s", (int)strcspn(text, "\n"), text);

		for (char *comma = columns; (comma = strchr(comma, ','));)
			*comma = ' ';
		ck_assert_msg(!strcmp(rows_of(recording, name, columns),
				      columns_of(parse_csv(text), columns)),
			      "the table %s has changed", name);
	}
	globfree(&files);
}

TEST(the_recording_of_graphics_gives_its_tables)
{
	static const char *const tables[] = { "gpu", "vblanks", "flips", "gaps", "crashes" };

	check_tables(HERE "/graphics");
	for (size_t i = 0; i < sizeof(tables) / sizeof(*tables); i++)
		ck_assert_uint_gt(export_table(HERE "/graphics/recording.dat", tables[i]).rows, 0);
}

TEST(the_released_recording_gives_its_tables)
{
	check_tables(HERE);
	ck_assert_str_eq(run("tracemark info --strict " RECORDING).err, "");
	ck_assert_uint_gt(export_table(RECORDING, "samples").rows, 10);
	assert_contains(output_of("tracemark info " RECORDING), "tracemark:batch");
}

TEST_LOOP(the_released_program_builds_and_marks_the_same, 2)
{
	static const char *const tables[][2] = {
		{ "zones", "name depth line text value color" },
		{ "messages", "text color" },
		{ "allocations", "pool address size" },
	};

	output_of("%s -Wall -Wextra -Werror -D_GNU_SOURCE -I" SOURCE_DIR "/libmarker " HERE
		  "/program.c -pthread -o game",
		  _i ? "c++ -std=c++11 -x c++" : "cc -std=c99");
	output_of("tracemark record --markers batch --no-top-markers -- ./game");
	for (size_t i = 0; i < sizeof(tables) / sizeof(*tables); i++) {
		/* Threads race, and an emulator is slow, so only the set of rows is the same. */
		const char *ours = rows_of(TRACE, tables[i][0], tables[i][1]);
		char *released = format("%s", rows_of(RECORDING, tables[i][0], tables[i][1])),
		     *rest;

		for (char *row = strtok_r(released, "\n", &rest); row;
		     row = strtok_r(NULL, "\n", &rest))
			if (!strstr(row, "use_the_rest|") && !strstr(row, "dot|") &&
			    !strstr(row, "decode|"))
				assert_contains(ours, row);
	}
}

TEST_LOOP(the_released_fibers_move_between_threads_and_their_images_are_not_shared, 2)
{
	struct table zones;

	output_of("%s -Wall -Wextra -Werror -D_GNU_SOURCE -I" SOURCE_DIR "/libmarker " HERE
		  "/fibers.c -pthread -o game",
		  _i ? "c++ -std=c++11 -x c++" : "cc -std=c99");
	output_of("tracemark record --markers batch --no-top-markers -- ./game");
	assert_rows(
		"zones", "name depth thread fiber complete",
		"step|0|first||1\nrun_job|0|first|job|1\nboth steps|1|first|job|1\nstep|0|second||1\n");
	zones = export_table(TRACE " --sort", "zones");
	ck_assert_int_ge(number(zones, 2, "self_ns"), 4000000);
	ck_assert_int_ge(number(zones, 2, "dur_ns") - number(zones, 2, "self_ns"), 20000000);
	assert_rows("messages", "text", "");

	/* The first block is white and red: two steps of 3, and then two of 0, in each row. */
	assert_contains(rows_of(TRACE, "events", "fields"), "_AA___P8wDPA_AA_AA");
	output_of("tracemark share " TRACE " -o shared.dat");
	assert_lacks(rows_of("shared.dat", "events", "fields"), "[tm I");
	ck_assert_str_eq(rows_of("shared.dat", "zones", "name self_ns fiber"),
			 rows_of(TRACE, "zones", "name self_ns fiber"));
}

TEST(the_released_programs_use_every_documented_macro)
{
	char *macros =
		     output_of("grep -ohE 'TRACEMARK_[A-Z_]+\\(' " SOURCE_DIR
			       "/docs/header.md " SOURCE_DIR "/docs/optional-headers.md | sort -u"),
	     *rest;
	const char *programs =
		output_of("cat " HERE "/program.c " HERE "/fibers.c " SOURCE_DIR
			  "/tests/libmarker/optional/programs/lockables.cpp " SOURCE_DIR
			  "/libmarker/examples/vulkan.c");

	ck_assert_uint_gt(count_of(macros, "\n"), 30);
	for (char *macro = strtok_r(macros, "\n", &rest); macro;
	     macro = strtok_r(NULL, "\n", &rest))
		ck_assert_msg(strstr(programs, macro), "no released program uses %s)", macro);
}
