/* Presses Tab in the real shells. */
#include <unistd.h>

#include "common/memory.h"
#include "tests/recorder/live.h"

static const char *const shells[] = { "bash", "zsh" };

static const char *needs_shells(void)
{
	return have_program("zsh") &&
			       access("/usr/share/bash-completion/bash_completion", R_OK) == 0
		       ? NULL
		       : "zsh or bash-completion is not installed";
}

static const char *needs_shells_and_tracefs(void)
{
	return needs_shells() ? needs_shells() : needs_recording();
}

/* Each case is what is typed after "tracemark ", and what stands there after a Tab. */
static void assert_completes(const char *shell, const char *const (*cases)[2], size_t count)
{
	const char *typed = "", *expected = "";

	for (size_t i = 0; i < count; i++) {
		typed = format("%s \"tracemark %s\"", typed, cases[i][0]);
		expected = format("%stracemark %s\n", expected, cases[i][1]);
	}
	ck_assert_str_eq(output_of("timeout 100 '%s/tests/install/press-tab' %s '%s/completion' %s",
				   SOURCE_DIR, shell, SOURCE_DIR, typed),
			 expected);
}

TEST_LOOP_IF(commands_options_values_and_files_complete, 2, needs_shells)
{
	static const char *const cases[][2] = {
		{ "sym", "symbolize " },
		{ "help doc", "help doctor " },
		{ "--v", "--version " },
		{ "record --call", "record --call-graph " },
		{ "start --buf", "start --buffer-size " },
		{ "export x --table vb", "export x --table vblanks " },
		{ "export x --table=vb", "export x --table=vblanks " },
		{ "export --format fo", "export --format folded " },
		{ "record --markers b", "record --markers batch " },
		{ "record --sample-event branches,pa",
		  "record --sample-event branches,page-faults " },
		{ "frames x --frames zo", "frames x --frames zone:" },
		{ "start --trigger fr", "start --trigger frame\\>" },
		{ "report my", "report my\\ game.dat " },
		{ "diff a --new my", "diff a --new my\\ game.dat " },
		{ "export x --output=my", "export x --output=my\\ game.dat " },
		{ "report --from my", "report --from my" },
		{ "symbolize x -d m", "symbolize x -d maps/" },
		{ "record -e a:b --sample=99 -- tracemark doc",
		  "record -e a:b --sample=99 -- tracemark doctor " },
		{ "record -o x tracemar", "record -o x tracemark " },
	};

	output_of("touch 'my game.dat' && mkdir maps");
	assert_completes(shells[_i], cases, ARRAY_SIZE(cases));
}
END_TEST

TEST_LOOP_IF(kernel_events_complete, 2, needs_shells_and_tracefs)
{
	static const char *const cases[][2] = {
		{ "record -e sche", "record -e sched:" },
		{ "record -e sched:sched_swi", "record -e sched:sched_switch " },
	};

	assert_completes(shells[_i], cases, ARRAY_SIZE(cases));
}
END_TEST
