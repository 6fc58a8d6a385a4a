#include "cli/summary.h"

#include <unistd.h>

struct summary_run {
	struct reading reading;
	struct fail_if rules;
	const char *page; /* the argument of --html, or NULL */
	bool as_json, shows_all;
};

static int choose_frame(const struct summary_command *summary, struct frame_options *options)
{
	struct text text = text_of(optarg);

	if (!summary->takes_frame)
		return cli_usage_error(summary->command, "--frame goes with frames");
	options->compares = true;
	if (!text_take_u64(&text, &options->compared_index) || text.length)
		return cli_usage_error(summary->command, "'%s' is not a frame's number", optarg);
	return GO_ON;
}

static int parse_options(const struct summary_command *summary, struct summary_run *run, int argc,
			 char **argv)
{
	enum {
		OPTION_JSON = FIRST_OWN_OPTION,
		OPTION_ALL,
		OPTION_FAIL_IF,
		OPTION_HTML,
		OPTION_FRAME,
	};
	static const struct option options[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "all", no_argument, NULL, OPTION_ALL },
		{ "fail-if", required_argument, NULL, OPTION_FAIL_IF },
		{ "html", required_argument, NULL, OPTION_HTML },
		{ "frame", required_argument, NULL, OPTION_FRAME },
		READING_OPTIONS,
		{ 0 },
	};
	const struct command *command = summary->command;
	int status = GO_ON, option;

	while (status == GO_ON && (option = getopt_long(argc, argv, ":h", options, NULL)) != -1) {
		if (option == OPTION_JSON)
			run->as_json = true;
		else if (option == OPTION_ALL)
			run->shows_all = true;
		else if (option == OPTION_FAIL_IF)
			status = summary->takes_rules
					 ? fail_if_add(&run->rules, command, optarg, false)
					 : cli_usage_error(command, "unknown option --fail-if");
		else if (option == OPTION_FRAME)
			status = choose_frame(summary, &run->reading.request.frames);
		else if (option == OPTION_HTML && summary->write_html)
			run->page = optarg;
		else if (option == OPTION_HTML)
			status = cli_usage_error(command, "--html goes with report");
		else
			status = reading_option(&run->reading, option, argv);
	}
	if (status == GO_ON && summary->ignores_zones && run->reading.request.filter.zone_pattern &&
	    !(run->rules.value_kinds & KIND_BIT(SUBJECT_ZONE)))
		return cli_usage_error(
			command,
			"--zone selects no frames; --frames zone:NAME makes frames of a zone");
	if (status == GO_ON && run->as_json && run->page && strcmp(run->page, "-") == 0)
		return cli_usage_error(command, "--json and --html - would share standard output");
	return status;
}

/* A terminal gets it all at the end, since the progress of a later pass would erase a half line. */
static void print(const struct summary_command *summary, struct summary_run *run)
{
	struct export_request request = run->reading.request;
	const bool is_terminal = isatty(STDOUT_FILENO);
	struct buffer out, held;

	buffer_init_fd(&out, STDOUT_FILENO, "standard output", &run->reading.error);
	buffer_init(&held, &run->reading.error);
	request.out = is_terminal ? &held : &out;
	request.most_rows =
		run->shows_all || run->as_json || !is_terminal ? SIZE_MAX : ROWS_ON_A_TERMINAL;
	summary->write(&request, run->as_json);
	buffer_put(&out, buffer_text(&held));
	buffer_flush(&out);
	buffer_finish(&held);
	buffer_finish(&out);
}

int run_summary(const struct summary_command *summary, int argc, char **argv)
{
	struct summary_run run = { 0 };
	bool passes;
	int status;

	reading_init(&run.reading, summary->command);
	status = parse_options(summary, &run, argc, argv);
	run.reading.request.frames.unfinished_beyond = run.rules.longest_frame;
	if (status == GO_ON)
		status = reading_open(&run.reading, argc, argv);
	if (status != GO_ON)
		return status;

	if (run.page)
		reading_write(&run.reading, strcmp(run.page, "-") == 0 ? NULL : run.page,
			      summary->write_html);
	if ((!run.page || run.as_json) && reading_may_print(&run.reading))
		print(summary, &run);
	passes = fail_if_check_trace(&run.rules, &run.reading);
	status = reading_close(&run.reading);
	return status == STATUS_DONE && !passes ? STATUS_RULE_FAILED : status;
}
