/* What comes from the tables of options: parsing, help, suggestions and manual pages. */
#include <unistd.h>

#include "common/memory.h"
#include "common/suggest.h"
#include "exporters/exporter.h"
#include "tests/recorder/live.h"

#define EACH_COMMAND "for c in $(tracemark --complete '' | sed 1d | cut -f1); do "
#define OPTIONS_OF_C "$(tracemark --complete $c - | sed 1d | cut -f1)"
#define RENDER "groff -K utf8 -man -Tascii -P-cbou -rLL=2000n "
#define COMMAND_PAGE "'" BUILD_DIR "/man/tracemark.1'"
#define HEADER_PAGE "'" BUILD_DIR "/man/tracemark.h.3'"

static const char *needs_groff(void)
{
	if (access(BUILD_DIR "/man/tracemark.1", F_OK) != 0)
		return "the build had no lowdown";
	return have_program("groff") && have_program("mandoc") ? NULL
							       : "groff or mandoc is not installed";
}

TEST(the_nearest_name_is_suggested)
{
	static const char *const names[] = { "start", "status", "stop", "symbolize", "--to" };
	static const char *const cases[][2] = {
		{ "strat", "start" },
		{ "STOP", "stop" },
		{ "statu", "status" },
		{ "sym", "symbolize" },
		{ "smybolise", "symbolize" },
		{ "--ot", "--to" },
		{ "s", NULL },
		{ "", NULL },
		{ "--xy", NULL },
		{ "shape", NULL },
	};

	for (size_t i = 0; i <= ARRAY_SIZE(cases); i++) {
		const bool is_long = i == ARRAY_SIZE(cases);
		const char *meant = is_long ? NULL : cases[i][1];
		struct suggestion suggestion = { .typed = text_of(is_long ? format("%5000s", "stop")
									  : cases[i][0]) };

		for (size_t j = 0; j < ARRAY_SIZE(names); j++)
			suggestion_consider(&suggestion, text_of(names[j]));
		ck_assert_str_eq(suggestion.hint,
				 meant ? format(" (did you mean '%s'?)", meant) : "");
	}
}
END_TEST

static void assert_suggests(const char *arguments, int status, const char *meant)
{
	const struct result result = run("tracemark %s", arguments);

	ck_assert_msg(result.status == status && !*result.out, "%s: %d", arguments, result.status);
	if (meant)
		assert_contains(result.err, format("did you mean '%s'?", meant));
	else
		assert_lacks(result.err, "did you mean");
}

TEST(mistyped_words_get_suggestions)
{
	static const char *const cases[][2] = {
		{ "recrod", "record" },
		{ "help exprot", "export" },
		{ "--verison", "--version" },
		{ "hlep", "help" },
		{ "frobnicate", NULL },
		{ "export x --json", "--format json" },
		{ "export x --sched", "--table sched" },
		{ "export x --tabel zones", "--table" },
		{ "export x --formt=csv", "--format" },
		{ "info -json x", "--json" },
		{ "info x --json=1", "--json" },
		{ "info x --from=1s -zq", NULL },
		{ "doctor --hlep", "--help" },
		{ "start --ouptut x", "--output" },
		{ "export x --table zone", "zones" },
		{ "export x --table qqq", NULL },
		{ "export x --format jsno", "json" },
		{ "record --sample-event branches,page-fault true", "page-faults" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_suggests(cases[i][0], 2, cases[i][1]);
}
END_TEST

TEST_IF(mistyped_kernel_events_get_suggestions, needs_recording)
{
	assert_suggests("record -e sched:sched_swich true", 1, "sched:sched_switch");
	assert_suggests("record -e sched_swtich true", 1, "sched_switch");
	assert_suggests("record -e 'shced:*' true", 1, "sched");
	assert_suggests("record -e workqueue:sched_switch true", 1, "sched_switch");
	assert_suggests("record -e no_such_event true", 1, NULL);
}
END_TEST

TEST(every_command_has_a_usage_line_and_examples)
{
	ck_assert_str_eq(
		output_of(EACH_COMMAND
			  "tracemark $c --help >help; grep -q \"^Usage: tracemark $c\" help && "
			  "sed -n '/^Examples\\?:$/,$p' help | grep -q \"^  .*tracemark $c\" && "
			  "tracemark help $c | cmp -s help || "
			  "echo $c; done"),
		"");
}
END_TEST

TEST(help_about_help_lists_the_commands)
{
	ck_assert_str_eq(output_of("tracemark help --help"), output_of("tracemark --help"));
	ck_assert_str_eq(output_of("tracemark help help"), output_of("tracemark --help"));
}
END_TEST

TEST(every_option_that_completes_is_accepted)
{
	/* --help ends the command before it does anything, or is taken for the value. */
	ck_assert_str_eq(output_of(EACH_COMMAND
				   "for o in " OPTIONS_OF_C "; do echo $o >>listed; "
				   "tracemark $c $o --help --help 2>&1 | grep 'unknown option'; "
				   "done; done; grep -qx -e --call-graph listed"),
			 "");
}
END_TEST

TEST(no_command_has_two_options_of_one_name_or_letter)
{
	ck_assert_str_eq(output_of(EACH_COMMAND "printf '%%s\\n' -h " OPTIONS_OF_C
						" | sort | uniq -d; done"),
			 "");
}
END_TEST

/* If a new option makes one of these ambiguous, set needs_whole_name in its row. */
TEST(released_options_can_be_shortened_as_before)
{
	static const char reading[] = "--fro=1s --p=1 --z=a --fra=marks --fram=marks --b=1s --m=a";
	static const char recording[] =
		"--o=a --d=1s --pi=1 --ev=a --fi=a --ex --i --no-d --no-t --mar=text --bu=1 --as --pr "
		"--ca=fp --sample-=branches --w --ring-=1 --t=message:a --fr=marks --be=1s --af=1s "
		"--co=1s --max=1 --na=a --h";
	static const char summary[] = "--t=2s --s --w --j --a --he";
	static const char *const cases[][3] = {
		{ "record", recording, "" },
		{ "start", recording, "" },
		{ "info", reading, summary },
		{ "report --fa='p99>1s' --ht=a", reading, summary },
		{ "frames --fa='p99>1s'", reading, summary },
		{ "diff", reading, "--t=2s --s --wh --wa --j --a --o=a --n=a --fa='p99>1s' --h" },
		{ "export", reading, "--st --so --w --fo=csv --ta=zones --e=a --o=a --h" },
		{ "report", "--frame=marks --he", "" },
		{ "frames", "--frame=marks --he", "" },
		{ "symbolize", "--d=. --o=a --h", "" },
		{ "snapshot", "--n=a --q --h", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(
			output_of("tracemark %s %s %s", cases[i][0], cases[i][1], cases[i][2]),
			"Usage: ");
}
END_TEST

TEST(export_lists_every_table_and_format)
{
	const char *help = output_of("tracemark export --help | tr -s ',\\n ' ' '");

	for (size_t i = 0; csv_table_name(i); i++)
		assert_contains(strstr(help, "--table NAME"), format(" %s ", csv_table_name(i)));
	for (size_t i = 0; exporter_name(i); i++)
		assert_contains(strstr(help, "--format FORMAT"), format(" %s ", exporter_name(i)));
}
END_TEST

TEST_IF(the_manual_pages_are_well_formed, needs_groff)
{
	ck_assert_str_eq(
		output_of(
			"for page in " COMMAND_PAGE " " HEADER_PAGE "; do "
			"groff -K utf8 -Tutf8 -man -ww -z \"$page\"; mandoc -Tlint -Wwarning \"$page\"; "
			"done 2>&1 | sed '/date in the future/d; /skipping paragraph macro/d'"),
		"");
}
END_TEST

TEST_IF(the_commands_page_has_every_word_of_every_help, needs_groff)
{
	const char *page = output_of(RENDER COMMAND_PAGE " | tr -s ' \\n' ' '");
	char *helps = output_of(
		EACH_COMMAND
		"tracemark $c --help | sed 's/^Usage: //' | tr -s ' \\n' ' '; echo; done");

	for (const char *help; (help = strsep(&helps, "\n"));)
		assert_contains(page, help);
}
END_TEST

TEST_IF(the_headers_page_names_every_macro_that_the_docs_do, needs_groff)
{
	const char *page = output_of(RENDER HEADER_PAGE " | tee page | tr -s ' \\n' ' '");

	assert_contains(page, "#include <tracemark_locks.h> TRACEMARK_");
	assert_contains(page, "TRACEMARK_PRINTF(fmt, ...) a message");
	assert_lacks(page, "`");
	assert_lacks(page, "](");
	ck_assert_str_eq(output_of("grep -ohE 'TRACEMARK_[A-Z_]+\\(' '" SOURCE_DIR "'/docs/*.md | "
				   "tr -d '(' | sort -u | while read -r macro; do "
				   "grep -qw $macro page || echo $macro; done"),
			 "");
}
END_TEST
