#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/record_request.h"
#include "common/units.h"

static const char help[] =
	"Usage: tracemark record [OPTION]... [-- COMMAND [ARGUMENT]...]\n"
	"Records the command's markers, and the whole system's scheduling and GPU events,\n"
	"until the command ends, the time is up, or Ctrl-C.\n"
	"\n"
	"  -o, --output FILE        where to save (default: trace.dat)\n"
	"  -d, --duration TIME      stop after this long, as in 5s or 250ms\n"
	"  -p, --pid PID            stop when this process ends\n"
	"  -e, --event EVENT        also record SYSTEM:EVENT, a system, an event, or all;\n"
	"                           wildcards work\n"
	"  -f, --filter FILTER      a kernel filter for the -e before it\n"
	"  -v, --exclude            each -e after this leaves its events out\n"
	"  -i, --ignore-missing     accept an -e that matches nothing\n"
	"      --no-default-events  record only markers and what -e names\n"
	"  -b, --buffer-size KB     the kernel's buffer for each CPU (default: up to 16384)\n"
	"      --as-root            under sudo, run the command as root, not as you\n"
	"      --presents           take frames from the command's Vulkan, GLX and EGL presents\n"
	"      --sample[=HZ]        sample the stacks of the command, of -p, or else of the\n"
	"                           system (default: 999 a second); the next three imply it\n"
	"      --call-graph MODE    fp follows frame pointers (the default); dwarf[,BYTES]\n"
	"                           unwinds code that has none, from 16384 bytes of stack\n"
	"      --sample-event LIST  also sample instructions, cache-references, cache-misses,\n"
	"                           branches, branch-misses or page-faults\n"
	"      --wait-stacks        also note where threads leave the CPU, and for how long\n"
	"\n"
	"Examples:\n"
	"  sudo tracemark record -o game.dat -e irq -- ./game\n"
	"  sudo tracemark record --sample --call-graph dwarf -- ./game\n";

static void print_summary(const char *output, const struct record_result *result)
{
	const struct recording_totals *totals = &result->totals;
	char loss[96] = "none lost";

	if (totals->lost_events)
		snprintf(loss, sizeof(loss), "%" PRIu64 " lost (try -b %" PRIu64 ")",
			 totals->lost_events, MAX(4 * result->buffer_kb, 16384));
	cli_say("%s: %" PRIu64 " events, %s, %s%s", output, totals->events,
		size_label(totals->bytes).text, loss, silent_topics_remark(totals->silent_topics));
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
	if (totals->lost || totals->throttles)
		cli_say("%" PRIu64 " samples were lost, and sampling was throttled %" PRIu64
			" times (try a lower rate)",
			totals->lost, totals->throttles);
	if (totals->truncated > totals->samples / 10)
		cli_say("%" PRIu64 " stacks are truncated%s", totals->truncated,
			options->stack_bytes ? "" : " (try --call-graph dwarf)");
}

static void announce_symbols(void)
{
	cli_say("looking up symbols");
}

static int record(const struct record_options *options)
{
	struct error error = { 0 };
	struct recorder *recorder = recorder_create(options, &error);
	struct record_result result;

	if (!recorder) {
		cli_fail(&error);
		if (geteuid() != 0 && (error.errnum == EACCES || error.errnum == EPERM))
			cli_say("run it with sudo, or see 'tracemark doctor'");
		return STATUS_FAILED;
	}
	if (!options->command && !options->duration_ns && isatty(STDERR_FILENO))
		cli_say("recording; Ctrl-C stops");
	recorder_run(recorder, &result, &error);
	recorder_destroy(recorder);

	if (result.surviving_pid)
		cli_say("the command is still running, as process %d", result.surviving_pid);
	if (error.failed) {
		cli_fail(&error);
		return result.command_status ? result.command_status : STATUS_FAILED;
	}
	if (result.sampling.event)
		print_sampling(&options->sampling, &result.sampling);
	print_summary(options->output, &result);
	return result.command_status;
}

static int run(int argc, char **argv)
{
	struct record_request request;
	int status = record_request_parse(&request, &record_command, argc, argv);

	if (isatty(STDERR_FILENO))
		request.options.before_symbols = announce_symbols;
	if (status == GO_ON)
		status = record(&request.options);
	record_request_finish(&request);
	return status;
}

const struct command record_command = {
	"record",
	"record a command, a process or the system",
	help,
	run,
};
