#include "cli/commands.h"
#include "cli/summary.h"
#include "exporters/report/summary.h"

static int run(int argc, char **argv)
{
	static const struct summary_command summary = {
		.command = &info_command,
		.write = write_info,
	};

	return run_summary(&summary, argc, argv);
}

const struct command info_command = {
	.name = "info",
	.summary = "say what a trace holds",
	.help = "Usage: tracemark info FILE [OPTION]...\n"
		"Prints the file's format, its length, and how many of each event it holds.\n"
		"It describes the whole file, whatever filters are given.\n\n"
		"  --json                  print JSON\n" INPUT_HELP "\n"
		"Example:\n"
		"  tracemark info trace.dat --json | jq .events_by_name\n",
	.run = run,
};
