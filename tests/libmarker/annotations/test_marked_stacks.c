/* Call stacks on zones and messages. */
#include "tests/libmarker/annotations/annotated.h"

#define BUILD_STACKS                                                            \
	" -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -I" SOURCE_DIR \
	"/libmarker " SOURCE_DIR "/tests/libmarker/annotations/programs/stacks.c -o stacks"

static const char *stack_of(const char *table, const char *column, const char *value)
{
	return cell(rows_where(export_table(TRACE, table), column, value), 0, "stack");
}

static void assert_ends_with(const char *text, const char *end)
{
	ck_assert_str_eq(text + strlen(text) -
				 (strlen(end) < strlen(text) ? strlen(end) : strlen(text)),
			 end);
}

TEST_LOOP_IF(stacks_have_names_after_the_program_is_gone, 3, needs_recording)
{
	output_of("cc -std=c99 -g -O2 -fomit-frame-pointer" BUILD_STACKS);
	output_of(RECORD " %s %s -- ./stacks && rm stacks", MARKER_MODE(_i),
		  _i == 2 ? "--sample" : "");
	assert_ends_with(stack_of("zones", "name", "level"), ";main;note_stack");
	assert_ends_with(stack_of("messages", "text", "no texture 7"),
			 ";main;load_texture;complain");
	ck_assert_str_eq(stack_of("messages", "text", "plain"), "");
	ck_assert_uint_eq(count_of(stack_of("messages", "text", "deep"), "descend"), 64);
	assert_ends_with(cell(rows_where(export_table(TRACE, "messages"), "text", "no texture 7"),
			      0, "lines"),
			 "stacks.c:10");
	assert_contains(
		json_string_at(events_like(export_json(TRACE), "X", "level"), "0/args/stack"),
		"note_stack");
	assert_contains(output_of("tracemark report " TRACE), ";main;load_texture;complain\n");
	output_of("trace-cmd report " TRACE);
}

TEST_IF(symbolize_names_the_stacks_of_a_stripped_program, needs_recording)
{
	output_of("cc -g -O1" BUILD_STACKS " && mkdir debug && cp stacks debug && strip stacks");
	output_of(RECORD " -- ./stacks");
	assert_contains(stack_of("zones", "name", "level"), ";stacks+0x");
	output_of("tracemark symbolize " TRACE " --debug-dir debug");
	assert_ends_with(stack_of("zones", "name", "level"), ";main;note_stack");
}

TEST_LOOP(the_header_builds_without_warnings, 4)
{
	static const char *const compilers[] = {
		"c++ -std=c++11 -x c++ -Wold-style-cast -O2",
		"clang -std=c99 -O0",
		"clang++ -std=c++11 -x c++ -O2",
		"cc -std=c99 -DTRACEMARK_DISABLE",
	};

	output_of("%s" BUILD_STACKS " && ./stacks", compilers[_i]);
}

TEST(without_tables_a_frame_is_its_module_and_offset)
{
	struct datgen *gen = plain_trace();

	datgen_marker(gen, 10, 1, "ab12 /bin/a;b\\n /lib/c.so\\n\t[tm s next A:10 B:ff A:2]");
	datgen_marker(gen, 11, 2, "another thread's\t[tm m]");
	datgen_marker(gen, 12, 1, "ours\t[tm M 000001]");
	datgen_marker(gen, 13, 1, "the next\t[tm m]");
	datgen_marker(gen, 14, 1, "malformed\t[tm s next C:10]");
	datgen_marker(gen, 15, 1, " a\\n\t[tm s next A:1]");
	datgen_lose(gen, 0, 1);
	datgen_marker(gen, 30, 1, "after a gap\t[tm m]");
	datgen_save(gen, TRACE);
	assert_rows(
		"messages", "text stack",
		"another thread's|\nours|a,b+0x2;c.so+0xff;a,b+0x10\nthe next|\nmalformed|\nafter a gap|\n");
}
