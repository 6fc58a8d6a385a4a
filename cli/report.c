#include "cli/commands.h"
#include "cli/reading.h"
#include "exporters/summary.h"

static int run(int argc, char **argv)
{
	return run_summary(&report_command, argc, argv, write_report);
}

const struct command report_command = {
	.name = "report",
	.summary = "print a trace's statistics",
	.help = "Usage: tracemark report FILE [OPTION]...\n"
		"Prints how long each zone took, and how each thread spent its time. With samples,\n"
		"it adds the top functions; --zone keeps those that ran inside such a zone.\n\n"
		"  --json                  print JSON\n"
		"  --all                   list every row, even on a terminal\n" READING_HELP "\n"
		"Example:\n"
		"  tracemark report trace.dat --from 2s --zone 'physics*'\n",
	.run = run,
};
