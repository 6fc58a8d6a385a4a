#include <inttypes.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/frame_meter.h"
#include "cli/reading.h"
#include "cli/record_request.h"
#include "common/escape.h"
#include "exporters/report/frames.h"

#define MOST_CAUSES 10
/* A second. Their stacks then cost the game about 2% of a core. */
#define MOST_WAITS 2000
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"

struct why_run {
	struct record_request record;
	struct reading reading;
};

/* As a shell would want it. */
static void put_word(struct buffer *out, const char *word)
{
	const bool is_plain = *word && !word[strspn(word, PLAIN_CHARACTERS)];
	struct text rest = text_of(word), before;

	buffer_put(out, is_plain ? TEXT("") : TEXT("'"));
	while (text_take_until(&rest, '\'', &before)) {
		escape_terminal(out, before);
		buffer_put(out, TEXT("'\\''"));
	}
	escape_terminal(out, rest);
	buffer_put(out, is_plain ? TEXT("") : TEXT("'"));
}

static void put_file_command(const struct export_request *request, const char *command)
{
	buffer_printf(request->out, "  tracemark %s %s", command,
		      *request->path == '-' ? "./" : "");
	put_word(request->out, request->path);
}

/* With the options that make it see the same frames. */
static void put_frames_command(const struct export_request *request, const char *command)
{
	const struct frame_source *source = &request->frames.source;
	struct buffer *out = request->out;

	put_file_command(request, command);
	if (source->kind != SOURCE_AUTO)
		buffer_printf(out, " --frames %s%s", source_kind_name(source->kind),
			      source->name ? ":" : "");
	else if (source->name)
		buffer_put(out, TEXT(" --frames "));
	if (source->name)
		put_word(out, source->name);
	if (request->frames.budget)
		buffer_printf(out, " --budget %.9gms", (double)request->frames.budget / NS_PER_MS);
}

static void put_next_steps(const struct export_request *request, const struct frames *frames)
{
	const struct ranked_cause *cause = NULL;
	struct buffer *out = request->out;

	for (size_t i = 0; i < frames->causes.count && !cause; i++)
		if (frames->causes.items[i].summary->place == 0)
			cause = &frames->causes.items[i];
	buffer_put(out, frames->causes.count ? TEXT("\nTo look closer:\n")
					     : TEXT("\nNo frame was late. To look around:\n"));
	if (cause) {
		put_frames_command(request, "frames");
		buffer_printf(out, " --frame %" PRIu64 "    # that frame beside a usual one\n",
			      cause->worst_index);
	}
	put_frames_command(request, "view");
	buffer_put(out, TEXT("    # the whole timeline\n"));
	if (!frames->causes.count && !request->frames.budget) {
		put_frames_command(request, "frames");
		buffer_put(out, TEXT(" --budget 8.3ms    # against the rate that you want\n"));
	}
}

static void explain_absence(const struct export_request *request, bool has_command)
{
	const struct frame_source *source = &request->frames.source;
	struct buffer *out = request->out;

	if (source->kind != SOURCE_AUTO || source->name)
		buffer_put(out, TEXT("No frames came from what --frames names.\n"));
	else if (has_command)
		buffer_put(
			out,
			TEXT("No frames were found: the command marked none, and showed none through "
			     "Vulkan, GLX or EGL.\n"
			     "  If it hands the game to a launcher that was running already, put "
			     "'tracemark why --' before the game's own command.\n"));
	else
		buffer_put(
			out,
			TEXT("No frames were found: the process marked none, and no display "
			     "flipped.\n"
			     "  Presents are seen only in a program that tracemark starts, so run "
			     "'tracemark why -- ./game'.\n"));
	buffer_put(out,
		   TEXT("  To mark frames, include tracemark.h and call TRACEMARK_FRAME() once "
			"in each.\n\nTo see what did run:\n"));
	put_file_command(request, "report");
	buffer_put(out, TEXT("\n"));
}

static void ignore_frame(void *context, const struct frame *frame)
{
	(void)context;
	(void)frame;
}

static void write_causes(const struct export_request *request, bool has_command)
{
	struct error *error = request->out->error;
	struct document summary = document_create(error);
	struct frames frames;

	if (frames_find(&frames, request->trace, &request->filter, &request->frames, error) &&
	    frames_judge(&frames, ignore_frame, NULL))
		frames_add_summary(&summary, &frames, trace_facts(request->trace)->start);
	if (!error->failed && frames.summaries.count) {
		frames_print_summary(summary.root, request->out, false);
		frames_print_causes(summary.root, request->out, MOST_CAUSES);
		put_next_steps(request, &frames);
	} else if (!error->failed) {
		explain_absence(request, has_command);
	}
	frames_finish(&frames);
	document_finish(&summary);
}

static void write_for_command(const struct export_request *request)
{
	write_causes(request, true);
}

static void write_for_process(const struct export_request *request)
{
	write_causes(request, false);
}

static int parse(struct why_run *run, int argc, char **argv)
{
	struct record_request *request = &run->record;
	struct record_options *options = &request->options;
	int status = record_request_init(request, &why_command);

	options->sampling = (struct sample_options){ .rate = DEFAULT_SAMPLE_RATE,
						     .stack_bytes = DEFAULT_STACK_BYTES,
						     .waits = true,
						     .most_waits = MOST_WAITS };
	options->settles_for_fewer_samples = true;
	if (status != GO_ON || (status = options_parse(&why_command, run, argc, argv)) != GO_ON)
		return status;
	if (optind == argc && !options->pid)
		return cli_usage_error(&why_command, "name the game, as in 'tracemark why -- "
						     "./game', or its process with -p");
	if (request->flight.is_wanted || strcmp(options->output, "-") == 0)
		return cli_usage_error(&why_command,
				       "why reads one whole file; --ring and -o - go with record");
	options->marks_graphics |= optind < argc;
	request->expects_no_presents = true;
	return record_request_complete(request, argc, argv);
}

static int record_and_explain(struct why_run *run)
{
	struct record_request *request = &run->record;
	const char *path = request->result.file.path.text;
	const char *terminal = getenv("TERM");
	struct frame_meter meter;
	int status, reading_status;

	frame_meter_init(&meter, &run->reading.request.frames);
	if (isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0))
		request->options.observer = &meter.observer;
	status = record_request_run(request, NULL);
	frame_meter_finish(&meter);
	if (!*path)
		return status;
	reading_status = reading_open_path(&run->reading, path);
	if (reading_status == GO_ON) {
		reading_write(&run->reading, NULL,
			      request->options.command ? write_for_command : write_for_process);
		reading_status = reading_close(&run->reading);
	}
	return status ? status : reading_status;
}

static int run(int argc, char **argv)
{
	struct why_run run;
	int status;

	reading_init(&run.reading, &why_command);
	status = parse(&run, argc, argv);
	if (status == GO_ON)
		status = record_and_explain(&run);
	record_request_finish(&run.record);
	return status;
}

static const struct option_row options[] = {
	{ INCLUDES(recording_options, struct why_run, record), .visibility = OPTION_UNLISTED },
	{ INCLUDES(frame_options, struct why_run, reading) },
	{ 0 },
};

const struct command why_command = {
	.name = "why",
	.summary = "run a game, and say why it stuttered",
	.usage = "tracemark why [OPTION]... -- COMMAND [ARGUMENT]...\n"
		 "tracemark why [OPTION]... -p PID",
	.description = "Records the game with all that verdicts can use, until it ends or Ctrl-C, "
		       "and then ranks the causes of its late frames by the time that they cost. "
		       "The game needs no markers. It takes the options of 'tracemark record', "
		       "and keeps the recording, by default as trace.dat.",
	.examples = "tracemark why -- ./game\n"
		    "tracemark why -o level2.dat --budget 8.3ms -- ./game --level 2\n"
		    "tracemark why -d 30s -p $(pidof game)",
	.options = options,
	.operands = OPERANDS_COMMAND,
	.run = run,
};
