#include "cli/commands.h"
#include "cli/summary.h"
#include "exporters/report/summary.h"
#include "viewer/html/html.h"

static int run(int argc, char **argv)
{
	static const struct summary_command summary = {
		.command = &report_command,
		.write = write_report,
		.takes_rules = true,
		.write_html = write_html,
	};

	return run_summary(&summary, argc, argv);
}

const struct command report_command = {
	.name = "report",
	.summary = "print a trace's statistics",
	.help = "Usage: tracemark report FILE [OPTION]...\n"
		"Prints how long each zone took, and how each thread spent its time. With samples,\n"
		"it adds the top functions; --zone keeps those that ran inside such a zone.\n\n"
		"  --json                  print JSON\n"
		"  --html OUT              write one page to send to a colleague, in place of the text\n"
		"  --all                   list every row, even on a terminal\n" FAIL_IF_HELP
			READING_HELP FRAMES_HELP "\n"
		"Example:\n"
		"  tracemark report trace.dat --from 2s --zone 'physics*'\n",
	.run = run,
};
