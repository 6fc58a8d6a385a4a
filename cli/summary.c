#include "cli/summary.h"

#include <unistd.h>

int summary_take_rule(const struct argument *argument)
{
	struct summary_run *run = argument->request;

	return fail_if_add(&run->rules, argument->command, argument->value, false);
}

int summary_refuse_html(const struct argument *argument)
{
	return cli_usage_error(argument->command, "--html goes with report");
}

int summary_refuse_frame(const struct argument *argument)
{
	struct summary_run *run = argument->request;
	struct text digits = text_of(argument->value);
	uint64_t number;

	if (text_take_u64(&digits, &number) && !digits.length)
		return cli_usage_error(argument->command, "--frame goes with frames");
	return reading_take_frames(&run->reading, argument->value);
}

static int parse_options(const struct summary_command *summary, struct summary_run *run, int argc,
			 char **argv)
{
	const struct command *command = summary->command;
	const int status = options_parse(command, run, argc, argv);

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
	struct export_request *request = &run.reading.request;
	struct frames frames = { 0 };
	bool passes;
	int status;

	reading_init(&run.reading, summary->command);
	status = parse_options(summary, &run, argc, argv);
	request->frames.unfinished_beyond = run.rules.longest_frame;
	if (status == GO_ON)
		status = reading_open(&run.reading, argc, argv);
	if (status != GO_ON)
		return status;

	/* Frames can be judged only once, so those of a page do not serve for JSON too. */
	request->kept = run.page && !run.as_json ? &frames : NULL;
	if (summary->shows_frames && !request->kept)
		frames_find(&frames, request->trace, &request->filter, &request->frames,
			    &run.reading.error);
	fail_if_open_trace(&run.rules, &run.reading);
	if (run.page && !run.reading.error.failed)
		reading_write(&run.reading, strcmp(run.page, "-") == 0 ? NULL : run.page,
			      summary->write_html);
	request->found = &frames;
	if ((!run.page || run.as_json) && reading_may_print(&run.reading))
		print(summary, &run);
	passes = fail_if_check_trace(&run.rules, &run.reading, &frames);
	frames_finish(&frames);
	status = reading_close(&run.reading);
	return status == STATUS_DONE && !passes ? STATUS_RULE_FAILED : status;
}
