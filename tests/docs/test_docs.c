/*
 * The manual's examples and links. A block's language says what is done with it:
 *   c, cpp   it is compiled as it stands
 *   sh       each line that calls tracemark is run, by run-example
 *   console  each line after "$ " is run, and must print what follows it; "..." is any lines
 */
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exporters/exporter.h"
#include "tests/docs/manual.h"
#include "tests/symbols/sampled.h"

#define EXAMPLE_RECORDING "'" SOURCE_DIR "/libmarker/examples/game.dat'"
#define SAMPLED_RECORDING "'" SOURCE_DIR "/tests/interface/recording.dat'"
#define RULE_FAILED 3

static bool matches(const char *text, const char *pattern)
{
	regex_t regex;
	bool is_match;

	ck_assert(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) == 0);
	is_match = regexec(&regex, text, 0, NULL, 0) == 0;
	regfree(&regex);
	return is_match;
}

static void compile_examples(const char *language, const char *compiler)
{
	for (const struct example *example = manual_examples(language); example;
	     example = example->next) {
		const char *source = format("#line %d \"%s\"\n%s", example->line + 1, example->page,
					    example->text);
		/* A part of tracemark itself, such as a driver, or else a user's program. */
		const char *includes = strstr(source, "#include \"")
					       ? "-include '" BUILD_DIR "/config.h' -I'" SOURCE_DIR
						 "'"
					       : "-I'" SOURCE_DIR "/libmarker'";

		write_file("example", source, strlen(source));
		output_of("%s -Wall -Wextra -Werror %s -c example", compiler, includes);
	}
}

static const char *needs_cxx(void)
{
	return have_program("c++") ? NULL : "no C++ compiler is installed";
}

TEST(the_c_examples_compile)
{
	compile_examples("c", "cc -std=gnu11 -xc");
}
END_TEST

TEST_IF(the_cxx_examples_compile, needs_cxx)
{
	compile_examples("cpp", "c++ -std=c++17 -xc++");
}
END_TEST

/* Every file that the examples name. A trace is known by its content, so one does for all. */
static void lay_out_files(const char *page)
{
	output_of("mkdir -p build/symbols && echo '#!/bin/sh' >game && chmod +x game && "
		  "for name in game.dat game.etl old.dat before.dat after.dat main-1.dat "
		  "branch-1.dat; do cat %s >$name; done",
		  strstr(page, "sampling") || strstr(page, "proton") ? SAMPLED_RECORDING
								     : EXAMPLE_RECORDING);
}

static struct result run_example(const char *mode, const char *line)
{
	ck_assert(setenv("LINE", line, 1) == 0);
	return run("'" SOURCE_DIR "/tests/docs/run-example' %s \"$LINE\" 2>&1", mode);
}

/* The same as take_line(), with the lines that a backslash continues. */
static const char *take_command(char **rest)
{
	const char *command = take_line(rest);

	while (command && matches(command, "\\\\$"))
		command = format("%s\n%s", command, take_line(rest));
	return command;
}

/* Returns how many matched the pattern. */
static int run_commands(const char *mode, const char *pattern)
{
	int count = 0;

	for (struct example *example = manual_examples("sh"); example; example = example->next) {
		const int count_before = count;

		for (const char *command; (command = take_command(&example->text));) {
			struct result result;

			if (!matches(command, pattern))
				continue;
			if (count++ == count_before)
				lay_out_files(example->page);
			result = run_example(mode, command);
			ck_assert_msg(result.status == 0 || (result.status == RULE_FAILED &&
							     strstr(command, "--fail-if")),
				      "%s:%d: status %d from %s: %.1500s", example->page,
				      example->line, result.status, command, result.out);
			assert_lacks(result.out, "Sanitizer");
			assert_lacks(result.out, "runtime error:");
		}
	}
	return count;
}

TEST(the_commands_run_or_have_valid_options)
{
	ck_assert_int_gt(run_commands("read", "^([^#']*[ /])?tracemark [-a-z]"), 30);
}
END_TEST

TEST_IF(the_commands_that_record_a_game_do, needs_sampling)
{
	ck_assert_int_gt(run_commands("record", "tracemark record .* \\./game"), 5);
}
END_TEST

TEST(no_command_stands_in_a_block_that_is_not_run)
{
	for (const struct example *example = manual_examples(""); example; example = example->next)
		ck_assert_msg(!matches(example->text, "(^|\n)(sudo )?tracemark [a-z]"),
			      "%s:%d: a block of commands needs the language sh", example->page,
			      example->line);
}
END_TEST

TEST(a_wrong_command_would_be_noticed)
{
	lay_out_files("");
	ck_assert_int_eq(run_example("read", "sudo tracemark record --no-such -- ./game").status,
			 2);
	ck_assert_int_eq(run_example("read", "tracemark start --trigger 'frame>soon'").status, 2);
	ck_assert_int_eq(run_example("read", "build/tracemark info missing.dat | cat").status, 1);
}
END_TEST

/* A regular expression for a line of output that is shown. */
static const char *pattern_of(const char *line)
{
	char *pattern = keep(calloc(2 * strlen(line) + 2, 1)), *end = pattern;

	if (strcmp(line, "...") == 0)
		return "(.*\n)?";
	for (; *line; *end++ = *line++)
		if (strchr("\\.[()*+?{|^$", *line))
			*end++ = '\\';
	*end = '\n';
	return pattern;
}

TEST_IF(the_output_that_is_shown_is_what_is_printed, needs_trace_cmd)
{
	lay_out_files("");
	for (struct example *example = manual_examples("console"); example;
	     example = example->next) {
		const char *line = take_line(&example->text);

		ck_assert_msg(line && matches(line, "^\\$ "), "%s:%d: no command", example->page,
			      example->line);
		while (line) {
			const char *command = line + strlen("$ "), *shown = "";
			const struct result result = run("{ %s\n} 2>&1", command);

			while ((line = take_line(&example->text)) && !matches(line, "^\\$ "))
				shown = format("%s%s", shown, pattern_of(line));
			ck_assert_msg(
				result.status == 0 && matches(result.out, format("^%s$", shown)),
				"%s:%d: %s gives status %d and prints:\n%.3000s", example->page,
				example->line, command, result.status, result.out);
		}
	}
}
END_TEST

static void check_link(const char *page, char *target)
{
	const char *file = strsep(&target, "#"), *anchor = target, *slash = strrchr(page, '/');
	const int folder_length = slash ? (int)(slash + 1 - page) : 0;
	const char *path = *file ? format("%.*s%s", folder_length, page, file) : page;

	ck_assert_msg(access(format(SOURCE_DIR "/%s", path), F_OK) == 0, "%s: there is no %s", page,
		      path);
	ck_assert_msg(!anchor || strstr(manual_anchors(path), format("\n%s\n", anchor)),
		      "%s: %s has no heading for #%s", page, path, anchor);
}

TEST(the_links_resolve)
{
	char *pages = manual_pages();
	int count = 0;

	for (const char *page; (page = take_line(&pages));)
		for (const char *at = manual_prose(page); (at = strstr(at, "]("));) {
			at += strlen("](");
			if (matches(at, "^https?:"))
				continue;
			check_link(page, format("%.*s", (int)strcspn(at, ")"), at));
			count++;
		}
	ck_assert_int_gt(count, 100);
}
END_TEST

TEST(the_readme_lists_every_page)
{
	const char *table = strstr(manual_prose("README.md"), "\n## Documentation\n");
	char *pages = manual_pages();

	ck_assert(table);
	for (const char *page; (page = take_line(&pages));)
		if (strcmp(page, "README.md") != 0)
			assert_contains(table, format("](%s) |", page));
}
END_TEST

TEST(the_page_of_tables_has_every_column)
{
	const char *page = manual_prose("docs/tables.md");

	for (size_t i = 0; csv_table_name(i); i++) {
		const char *columns = output_of("tracemark export " EXAMPLE_RECORDING
						" --table %s | sed -n '1s/,/ /gp' | tr -d '\\n'",
						csv_table_name(i));

		assert_contains(page, format("| `%s` | `%s` |", csv_table_name(i), columns));
	}
}
END_TEST

TEST(the_page_of_commands_lists_every_one)
{
	const char *table = output_of("sed '/^## /q' '" SOURCE_DIR "/docs/commands.md'");
	char *commands = output_of("tracemark --complete '' | sed 1d | cut -f1");

	assert_contains(commands, "record\n");
	for (const char *command; (command = take_line(&commands));)
		ck_assert_msg(matches(table, format("`%s[ `]", command)), "no %s", command);
}
END_TEST
