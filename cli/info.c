#include "cli/commands.h"
#include "cli/reading.h"
#include "exporters/summary.h"

static int run(int argc, char **argv)
{
	return run_summary(&info_command, argc, argv, write_info);
}

const struct command info_command = {
	.name = "info",
	.summary = "say what a trace holds",
	.help = "Usage: tracemark info FILE [--json]\n"
		"Prints the file's format, its length, and how many of each event it holds.\n"
		"It describes the whole file, whatever filters are given.\n\n"
		"  --json  print JSON\n\n"
		"Example:\n"
		"  tracemark info trace.dat --json | jq .events_by_name\n",
	.run = run,
};
