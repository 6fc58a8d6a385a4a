#include "cli/commands.h"
#include "cli/summary.h"
#include "exporters/report/summary.h"

static int refuse_rule(const struct argument *argument)
{
	return cli_usage_error(argument->command, "unknown option --fail-if");
}

/* It accepts what report does, so that a script can give both the same options. */
static const struct option_row options[] = {
	{ "json", 0, NULL, "print JSON", SETS(struct summary_run, as_json) },
	{ INCLUDES(input_options, struct summary_run, reading) },
	{ INCLUDES(filter_options, struct summary_run, reading), .visibility = OPTION_HIDDEN },
	{ INCLUDES(zone_options, struct summary_run, reading), .visibility = OPTION_HIDDEN },
	{ INCLUDES(frame_options, struct summary_run, reading), .visibility = OPTION_HIDDEN },
	{ "all", 0, NULL, NULL, SETS(struct summary_run, shows_all), .visibility = OPTION_HIDDEN },
	{ "fail-if", 0, "RULE", NULL, .take = refuse_rule, .visibility = OPTION_HIDDEN },
	{ "html", 0, "OUT", NULL, .take = summary_refuse_html, .visibility = OPTION_HIDDEN },
	{ "frame", 0, "N", NULL, .take = summary_refuse_frame, .needs_whole_name = true,
	  .visibility = OPTION_HIDDEN },
	{ 0 },
};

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
	.usage = "tracemark info FILE [OPTION]...",
	.description = "Prints the file's format, its length, and how many of each event it "
		       "holds. It describes the whole file, whatever filters are given.",
	.examples = "tracemark info trace.dat --json | jq .events_by_name",
	.options = options,
	.operands = OPERANDS_FILES,
	.run = run,
};
