#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/record_request.h"
#include "common/file.h"
#include "common/units.h"
#include "recorder/saving/stream_writer.h"
#include "recorder/threads.h"

static const struct option_row option_table[] = {
	{ .included = recording_options },
	{ "stream", 0, NULL,
	  "save no file, but write to standard output meanwhile, for 'tracemark view -'",
	  SETS(struct record_request, streams), .needs_whole_name = true },
	{ INCLUDES(flight_options, struct record_request, flight) },
	{ 0 },
};

static void print_summary(const struct record_result *result)
{
	const struct recording_totals *totals = &result->file.totals;
	struct error ignored = { 0 };
	struct buffer losses;

	buffer_init(&losses, &ignored);
	if (totals->lost_events)
		buffer_printf(&losses, ", %" PRIu64 " lost (try -b %" PRIu64 ")",
			      totals->lost_events, larger_buffer_kb(result->buffer_kb));
	if (totals->dropped_markers)
		buffer_printf(&losses, ", %" PRIu64 " markers were dropped (see the gaps table)",
			      totals->dropped_markers);
	if (result->sampling.totals.lost)
		buffer_printf(&losses, ", %" PRIu64 " samples lost", result->sampling.totals.lost);
	if (result->omissions)
		buffer_printf(&losses, ", but %s", omission_describe(&result->first_omission).text);
	if (result->omissions > 1)
		buffer_printf(&losses, "; and %zu more, above", result->omissions - 1);
	if (!buffer_text(&losses).length)
		buffer_put(&losses, TEXT(", none lost"));
	cli_say("%s: %" PRIu64 " events, %s%.*s%s%s%s", result->file.path.text, totals->events,
		size_label(totals->bytes).text, TEXT_ARGS(buffer_text(&losses)),
		silent_topics_remark(totals->silent_topics), *totals->overhead.text ? "; " : "",
		totals->overhead.text);
	buffer_finish(&losses);
}

static void print_sampling(const struct sample_options *options,
			   const struct sample_summary *summary)
{
	const struct sample_totals *totals = &summary->totals;
	char precision[32] = "";

	if (summary->precision)
		snprintf(precision, sizeof(precision), ", precise_ip %u", summary->precision);
	cli_say("%" PRIu64 " samples; CPU time is %s at %u Hz%s", totals->samples, summary->event,
		options->rate, precision);
	if (summary->lacks_kernel)
		cli_say("the kernel was not sampled: that needs sudo, or kernel.perf_event_paranoid at 1 or less");
	if (totals->lost)
		cli_say("%" PRIu64 " samples were lost (try a lower rate)", totals->lost);
	if (totals->throttles)
		cli_say("sampling was throttled %" PRIu64 " time%s (try a lower rate)",
			totals->throttles, totals->throttles == 1 ? "" : "s");
	if (summary->time_without_waits)
		cli_say("for %s the threads switched too often to take the stacks of their waits "
			"(--wait-stacks takes all)",
			duration_label(summary->time_without_waits).text);
	if (totals->truncated > totals->samples / 10)
		cli_say("%" PRIu64 " stacks are truncated%s", totals->truncated,
			options->stack_bytes ? "" : " (try --call-graph dwarf)");
}

static void announce_symbols(void)
{
	if (isatty(STDERR_FILENO))
		cli_say("looking up symbols");
}

static void announce_recording(const char *path)
{
	cli_say("a killed recorder left a recording; 'tracemark recover %s' finishes it", path);
}

static void announce_instances(size_t count)
{
	cli_say("stopped the tracing that %zu killed recorder%s left behind; "
		"'tracemark recover FILE' finishes what was drained to disk",
		count, count == 1 ? "" : "s");
}

static void announce_missed_markers(const struct error *why)
{
	cli_say("markers in the top-level trace_marker are left out: %s", why->message);
}

static void announce_missed_kernel(const struct error *why)
{
	cli_say("recording markers alone, so scheduling and GPU events are absent: %s",
		why->message);
}

static void announce_missed_samples(const struct error *why, const struct sample_options *left)
{
	cli_say("%s", why->message);
	cli_say("going on %s", !left->rate	   ? "without stacks, so no function will be named"
			       : left->stack_bytes ? "without the stacks of waits"
						   : "with stacks from frame pointers alone");
}

static void announce_text_markers(void)
{
	cli_say("markers are recorded as text: in a PID namespace, batches cannot be matched with "
		"the kernel's threads");
}

static void announce_omission(const struct omission *omission)
{
	cli_say("%s", omission_describe(omission).text);
}

static void announce_following(pid_t pid)
{
	char name[THREAD_NAME_SIZE] = "";

	read_thread_name((uint32_t)pid, name);
	cli_say("the command has ended; recording until process %d (%s) does, or Ctrl-C", pid,
		name);
}

static const struct record_listener listener = {
	.found_recording = announce_recording,
	.found_instances = announce_instances,
	.misses_top_markers = announce_missed_markers,
	.misses_kernel = announce_missed_kernel,
	.misses_samples = announce_missed_samples,
	.cannot_batch = announce_text_markers,
	.misses_process = announce_omission,
	.follows = announce_following,
	.before_symbols = announce_symbols,
};

/* Keeps standard output for the file. What the command prints there goes to standard error. */
static int take_standard_output(struct record_options *options, struct file_path *spool_place)
{
	struct error error = { 0 };

	if (isatty(STDOUT_FILENO))
		return cli_usage_error(&record_command,
				       "%s would write binary data to the terminal",
				       strcmp(options->output, "-") == 0 ? "-o -" : "--stream");
	options->stream_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (options->stream_fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
		error_set_errno(&error, "cannot write standard output");
		return cli_fail(&error);
	}
	snprintf(spool_place->text, sizeof(spool_place->text), "%s/tracemark-stdout-%u.dat",
		 scratch_folder(), options->owner.uid);
	options->output = spool_place->text;
	return GO_ON;
}

static int summarize_flight(const struct record_result *result)
{
	const struct flight_status *flight = &result->flight;

	if (flight->ignored)
		cli_say("%" PRIu64 " later trigger%s saved nothing", flight->ignored,
			flight->ignored == 1 ? "" : "s");
	if (!flight->saved && !flight->failed)
		cli_say("nothing triggered, so there is no snapshot");
	return flight->failed && !result->command_status ? STATUS_FAILED : result->command_status;
}

static int record(struct record_request *request, void (*on_start)(void))
{
	const struct record_options *options = &request->options;
	struct error error = { 0 };
	struct recorder *recorder = recorder_create(options, &error);
	struct record_result *result = &request->result;

	if (!recorder) {
		cli_fail(&error);
		if (geteuid() != 0 && (error.errnum == EACCES || error.errnum == EPERM))
			cli_say("run it with sudo, or see 'tracemark doctor'");
		if (!options->batches && !tracefs_reach(&(struct error){ 0 }))
			cli_say("'--markers batch' records a program's own markers without tracefs");
		return STATUS_FAILED;
	}
	if (on_start)
		on_start();
	else if (!options->command && !options->duration_ns && !options->observer &&
		 isatty(STDERR_FILENO))
		cli_say("recording; Ctrl-C stops");
	recorder_run(recorder, result, &error);
	recorder_destroy(recorder);

	if (result->surviving_pid)
		cli_say("the command is still running, as process %d", result->surviving_pid);
	if (error.failed) {
		cli_fail(&error);
		if (*result->file.path.text)
			cli_say("%s has what could be saved: %" PRIu64 " events, %s",
				result->file.path.text, result->file.totals.events,
				size_label(result->file.totals.bytes).text);
		if (result->left_spool)
			cli_say("the recording is kept for 'tracemark recover %s'",
				options->output);
		return result->command_status ? result->command_status : STATUS_FAILED;
	}
	if (result->unmarked_pid)
		cli_say("the command left process %d running, which had no markers; -p records it",
			result->unmarked_pid);
	if (request->streams)
		return result->command_status;
	if (result->file.totals.demangling.failed)
		cli_say("%s", result->file.totals.demangling.message);
	if (result->sampling.event)
		print_sampling(&options->sampling, &result->sampling);
	if (options->marks_presents && !result->file.totals.gpu_timing.has_jobs &&
	    !request->expects_no_presents &&
	    !(options->flight ? result->flight.has_presents : result->file.totals.has_presents))
		cli_say("no present was seen: the command showed nothing through Vulkan, GLX or EGL, "
			"left that to a process that was already running, or runs where LD_PRELOAD "
			"does not reach");
	if (options->flight)
		return summarize_flight(result);
	if (*result->file.totals.gpu_timing.untimed)
		cli_say("%s", result->file.totals.gpu_timing.untimed);
	else if (options->marks_graphics && result->file.totals.has_presents &&
		 !result->file.totals.gpu_timing.has_jobs)
		cli_say("no GPU time was measured: none of the work that was timed had ended");
	print_summary(result);
	return result->command_status;
}

static int record_stream(struct record_request *request)
{
	struct stream_writer *writer =
		stream_writer_create(request->options.stream_fd, &request->error);
	struct stream_totals totals;
	int status;

	if (!writer)
		return cli_fail(&request->error);
	request->options.observer = stream_writer_observer(writer);
	status = record(request, NULL);
	totals = stream_writer_finish(writer);
	if (totals.left_out)
		cli_say("the viewer was too slow for %s of the recording, which it shows as gaps",
			duration_label(totals.left_out).text);
	if (totals.errnum == ETIMEDOUT)
		cli_say("the viewer stopped reading, and lacks the end of the recording");
	if (!totals.errnum || totals.errnum == EPIPE || totals.errnum == ETIMEDOUT)
		return status;
	cli_say("cannot write the stream: %s", strerror(totals.errnum));
	return status ? status : STATUS_FAILED;
}

int record_request_run(struct record_request *request, void (*on_start)(void))
{
	int status = GO_ON;

	request->options.listener = &listener;
	if (request->streams || strcmp(request->options.output, "-") == 0)
		status = take_standard_output(&request->options, &request->output);
	if (status != GO_ON)
		return status;
	return request->streams ? record_stream(request) : record(request, on_start);
}

static int run(int argc, char **argv)
{
	struct record_request request;
	int status = record_request_parse(&request, &record_command, argc, argv);

	if (status == GO_ON && request.streams &&
	    strcmp(request.options.output, DEFAULT_OUTPUT) != 0)
		status = cli_usage_error(&record_command,
					 "--stream saves no file; give -o to the viewer");
	if (status == GO_ON)
		status = record_request_run(&request, NULL);
	record_request_finish(&request);
	return status;
}

const struct command record_command = {
	.name = "record",
	.summary = "record a command, a process or the system",
	.usage = "tracemark record [OPTION]... [-- COMMAND [ARGUMENT]...]",
	.description = "Records the command's markers, and the whole system's scheduling and "
		       "GPU events, until the command ends, the time is up, or Ctrl-C.",
	.examples = "sudo tracemark record -o game.dat -e irq -- ./game\n"
		    "sudo tracemark record --sample --call-graph dwarf -- ./game\n"
		    "sudo tracemark record -o hitch.dat --ring --trigger 'frame>40ms' -- ./game",
	.options = option_table,
	.operands = OPERANDS_COMMAND,
	.run = run,
};
