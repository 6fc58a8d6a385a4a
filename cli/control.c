/* The commands that speak to a running flight recorder: snapshot, stop and status. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/record_request.h"
#include "common/escape.h"
#include "recorder/flight/control_client.h"

struct question {
	const char *name;
	bool is_quiet;
};

struct answer {
	struct control_reply reply;
	pid_t pid;
};

static const struct option_row options[] = {
	{ "name", 0, "NAME", "the recorder that was started with that name",
	  .take = take_recorder_name, FIELD(struct question, name, const char *) },
	{ "quiet", 'q', NULL, "if none answers, just exit with 1",
	  SETS(struct question, is_quiet) },
	{ 0 },
};

/* Returns GO_ON with the answer, or else the exit status. */
static int ask(const struct command *command, enum control_verb verb, int argc, char **argv,
	       struct answer *answer)
{
	struct control_request request = { CONTROL_MAGIC, verb, "" };
	struct question question = { .name = DEFAULT_RECORDER_NAME };
	const int status = options_parse(command, &question, argc, argv);
	struct error error = { 0 };

	*answer = (struct answer){ 0 };
	if (status != GO_ON)
		return status;
	if (verb == CONTROL_SNAPSHOT && optind < argc)
		snprintf(request.note, sizeof(request.note), "%s", argv[optind++]);
	if (optind < argc)
		return cli_usage_error(command, "unexpected argument '%s'", argv[optind]);
	if (!control_ask(question.name, calling_user().uid, &request, &answer->reply, &answer->pid,
			 &error))
		return question.is_quiet ? STATUS_FAILED : cli_fail(&error);
	return GO_ON;
}

static void put_line(struct buffer *out, const char *title, const char *text)
{
	if (*title)
		buffer_printf(out, "%-11s", title);
	escape_terminal(out, text_of(text));
	buffer_put_char(out, '\n');
}

static int flush(struct buffer *out)
{
	buffer_flush(out);
	buffer_finish(out);
	return out->error->failed ? cli_fail(out->error) : STATUS_DONE;
}

static int run_snapshot(int argc, char **argv)
{
	struct answer answer;
	const int status = ask(&snapshot_command, CONTROL_SNAPSHOT, argc, argv, &answer);
	struct error error = { 0 };
	struct buffer out;

	if (status != GO_ON)
		return status;
	buffer_init_fd(&out, STDOUT_FILENO, "standard output", &error);
	/* A script needs the path as it is. */
	if (*answer.reply.path.text && isatty(STDOUT_FILENO))
		put_line(&out, "", answer.reply.path.text);
	else if (*answer.reply.path.text)
		buffer_printf(&out, "%s\n", answer.reply.path.text);
	buffer_flush(&out);
	error_pass_on(&answer.reply.error, &error);
	return flush(&out);
}

static int run_stop(int argc, char **argv)
{
	struct answer answer;
	const int status = ask(&stop_command, CONTROL_STOP, argc, argv, &answer);
	const struct flight_status *flight = &answer.reply.status;

	if (status != GO_ON)
		return status;
	if (flight->failed)
		cli_say("%" PRIu64 " of its snapshots failed: %s", flight->failed,
			flight->latest_failure.message);
	cli_say("stopped; %" PRIu64 " snapshot%s%s%s", flight->saved, flight->saved == 1 ? "" : "s",
		flight->saved ? ", the last in " : "", flight->latest.text);
	return STATUS_DONE;
}

static int run_status(int argc, char **argv)
{
	struct answer answer;
	const int status = ask(&status_command, CONTROL_STATUS, argc, argv, &answer);
	const struct flight_status *flight = &answer.reply.status;
	struct error error = { 0 };
	struct buffer out;

	if (status != GO_ON)
		return status;
	buffer_init_fd(&out, STDOUT_FILENO, "standard output", &error);
	buffer_printf(&out, "Process    %d, running for %s\n", answer.pid,
		      duration_label(flight->running_ns).text);
	put_line(&out, "Output", answer.reply.path.text);
	buffer_printf(&out, "Ring       %s in %s\n", duration_label(flight->held_ns).text,
		      size_label(flight->held_bytes).text);
	buffer_printf(&out, "Snapshots  %" PRIu64 " saved, %" PRIu64 " waiting\n", flight->saved,
		      flight->waiting);
	if (flight->saved)
		put_line(&out, "Latest", flight->latest.text);
	if (flight->ignored)
		buffer_printf(&out, "Ignored    %" PRIu64 " triggers, after --max-snapshots\n",
			      flight->ignored);
	if (flight->lost_events)
		buffer_printf(&out, "Lost       %" PRIu64 " events (try a larger -b)\n",
			      flight->lost_events);
	if (flight->failed)
		put_line(&out, "Failure", flight->latest_failure.message);
	return flush(&out);
}

const struct command snapshot_command = {
	.name = "snapshot",
	.summary = "make the flight recorder save now",
	.usage = "tracemark snapshot [OPTION]... [NOTE]",
	.description = "Makes the recorder of 'tracemark start' save, and prints the file's "
		       "path once it is on disk. The note goes into the file, as its trigger.",
	.examples = "tracemark report \"$(tracemark snapshot 'the door stuck')\"",
	.options = options,
	.run = run_snapshot,
};

const struct command stop_command = {
	.name = "stop",
	.summary = "end the flight recorder",
	.usage = "tracemark stop [OPTION]...",
	.description = "Ends the recorder of 'tracemark start'. It saves the snapshots that are "
		       "waiting, and no other; the command returns when the kernel is as it was.",
	.examples = "tracemark snapshot && tracemark stop",
	.options = options,
	.run = run_stop,
};

const struct command status_command = {
	.name = "status",
	.summary = "say what the flight recorder holds and has saved",
	.usage = "tracemark status [OPTION]...",
	.description = "Describes the recorder of 'tracemark start'. The exit status is 1 if "
		       "there is none.",
	.examples = "tracemark status -q || sudo tracemark start",
	.options = options,
	.run = run_status,
};
