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
	struct error *error = request->out->error;
	struct frames frames;

	if (frames_find(&frames, request->trace, &request->filter, &request->frames, error)) {
		if (!frames.summaries.count)
			explain_absence(&frames, error);
		(request->frames.compares ? write_frame_comparison : write_frames)(request, &frames,
										   as_json);
	}
	frames_finish(&frames);
}

static int run(int argc, char **argv)
{
	static const struct summary_command summary = {
		.command = &frames_command,
		.write = write_verdicts,
		.ignores_zones = true,
		.takes_frame = true,
		.takes_rules = true,
	};

	return run_summary(&summary, argc, argv);
}

const struct command frames_command = {
	.name = "frames",
	.summary = "say why each late frame was late",
	.help = "Usage: tracemark frames FILE [OPTION]...\n"
		"Prints each late frame with its cause and culprit, and a summary of all frames.\n\n" FRAMES_HELP
		"  --frame N               set this frame beside a usual one: its zones, calls and waits\n"
		"  --json                  print JSON\n"
		"  --all                   list every late frame, even on a terminal\n" FAIL_IF_HELP
		"  --from TIME, --to TIME  only frames that touch this part, counted from the start\n"
		"  --whole-file            read all of the file, which is also the default\n"
		"  --pid PID               only this process's frames\n" SYMBOLS_HELP INPUT_HELP "\n"
		"Examples:\n"
		"  tracemark frames trace.dat\n"
		"  tracemark frames trace.dat --frame 412\n"
		"  tracemark frames trace.dat --frames zone:render --budget 8.3ms\n"
		"  tracemark export trace.dat --table frames    # every frame, and its seven parts\n",
	.run = run,
};
