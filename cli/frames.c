#include "exporters/report/frames.h"
#include "cli/commands.h"
#include "cli/summary.h"

static void explain_absence(const struct frames *frames, struct error *error)
{
	const struct frame_source *source = &frames->source;

	if (frames->exist)
		cli_say("the trace has frames, but none in what --from, --to or --pid chose");
	else if (source->kind == SOURCE_AUTO && !source->name)
		cli_say("no frames found: mark them with TRACEMARK_FRAME(), record with --presents, "
			"or name a zone or message with --frames");
	else if (source->kind == SOURCE_AUTO)
		error_set(
			error,
			"no set, zone or message '%s' makes any frames; a source is " FRAME_SOURCE_SYNTAX,
			source->name);
	else
		error_set(error, "there are no frames from %s%s%s", source_kind_name(source->kind),
			  source->name ? ":" : "", source->name ? source->name : "");
}

static void write_verdicts(const struct export_request *request, bool as_json)
{
	if (!request->found->summaries.count)
		explain_absence(request->found, request->out->error);
	(request->frames.compares ? write_frame_comparison : write_frames)(request, request->found,
									   as_json);
}

/* With a value that begins with no digit, --frame is short for --frames. */
static int take_frame(const struct argument *argument)
{
	struct summary_run *run = argument->request;
	struct frame_options *frames = &run->reading.request.frames;
	struct text text = text_of(argument->value);

	if (text.length && !is_digit(*text.data))
		return reading_take_frames(&run->reading, argument->value);
	frames->compares = true;
	if (!text_take_u64(&text, &frames->compared_index) || text.length)
		return cli_usage_error(argument->command, "'%s' is not a frame's number",
				       argument->value);
	return GO_ON;
}

static const struct option_row options[] = {
	{ INCLUDES(frame_options, struct summary_run, reading) },
	{ "frame", 0, "N", "set this frame beside a usual one: its zones, calls and waits",
	  .take = take_frame, .needs_whole_name = true },
	{ "json", 0, NULL, "print JSON", SETS(struct summary_run, as_json) },
	{ "all", 0, NULL, "list every late frame, even on a terminal",
	  SETS(struct summary_run, shows_all) },
	{ "fail-if", 0, "RULE", FAIL_IF_HELP, .take = summary_take_rule },
	{ INCLUDES(filter_options, struct summary_run, reading) },
	{ INCLUDES(input_options, struct summary_run, reading) },
	{ INCLUDES(symbol_options, struct summary_run, reading) },
	{ INCLUDES(zone_options, struct summary_run, reading), .visibility = OPTION_HIDDEN },
	{ "html", 0, "OUT", NULL, .take = summary_refuse_html, .visibility = OPTION_HIDDEN },
	{ 0 },
};

static int run(int argc, char **argv)
{
	static const struct summary_command summary = {
		.command = &frames_command,
		.write = write_verdicts,
		.ignores_zones = true,
		.shows_frames = true,
	};

	return run_summary(&summary, argc, argv);
}

const struct command frames_command = {
	.name = "frames",
	.summary = "say why each late frame was late",
	.usage = "tracemark frames FILE [OPTION]...",
	.description = "Prints each late frame with its cause and culprit, and a summary of all "
		       "frames.",
	.examples =
		"tracemark frames trace.dat\n"
		"tracemark frames trace.dat --frame 412\n"
		"tracemark frames trace.dat --frames zone:render --budget 8.3ms\n"
		"tracemark export trace.dat --table frames    # every frame, and its seven parts",
	.options = options,
	.operands = OPERANDS_FILES,
	.run = run,
};
