#include "cli/commands.h"
#include "cli/summary.h"
#include "exporters/report/summary.h"
#include "viewer/html/html.h"

static int take_grouping(const struct argument *argument)
{
	struct summary_run *run = argument->request;

	run->reading.request.is_by_site = strcmp(argument->value, "site") == 0;
	if (run->reading.request.is_by_site || strcmp(argument->value, "name") == 0)
		return GO_ON;
	return cli_usage_error(argument->command, "--by takes name or site, not '%s'",
			       argument->value);
}

static const struct option_row options[] = {
	{ "json", 0, NULL, "print JSON", SETS(struct summary_run, as_json) },
	{ "html", 0, "OUT", "write one page to send to a colleague, in place of the text",
	  STORES(struct summary_run, page) },
	{ "all", 0, NULL, "list every row, even on a terminal",
	  SETS(struct summary_run, shows_all) },
	{ "by", 0, "name|site", "a row for each zone name, or for each place in the source",
	  .take = take_grouping, .needs_whole_name = true },
	{ "fail-if", 0, "RULE", FAIL_IF_HELP, .take = summary_take_rule },
	{ INCLUDES(reading_options, struct summary_run, reading) },
	{ "frame", 0, "N", NULL, .take = summary_refuse_frame, .needs_whole_name = true,
	  .visibility = OPTION_HIDDEN },
	{ 0 },
};

static int run(int argc, char **argv)
{
	static const struct summary_command summary = {
		.command = &report_command,
		.write = write_report,
		.shows_frames = true,
		.write_html = write_html,
	};

	return run_summary(&summary, argc, argv);
}

const struct command report_command = {
	.name = "report",
	.summary = "print a trace's statistics",
	.usage = "tracemark report FILE [OPTION]...",
	.description = "Prints how long each zone took, and how each thread spent its time. "
		       "With samples, it adds the top functions; --zone keeps those that ran "
		       "inside such a zone.",
	.examples = "tracemark report trace.dat --from 2s --zone 'physics*'",
	.options = options,
	.operands = OPERANDS_FILES,
	.run = run,
};
