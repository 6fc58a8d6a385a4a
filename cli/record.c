#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/default_events.h"
#include "common/text.h"
#include "common/units.h"
#include "recorder/recorder.h"

/* What the parsing functions return in place of an exit status, when all is well. */
#define GO_ON (-1)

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

enum {
	OPTION_NO_DEFAULT_EVENTS = 256,
	OPTION_AS_ROOT,
	OPTION_SAMPLE,
	OPTION_CALL_GRAPH,
	OPTION_SAMPLE_EVENT,
	OPTION_WAIT_STACKS,
};

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "duration", required_argument, NULL, 'd' },
	{ "pid", required_argument, NULL, 'p' },
	{ "event", required_argument, NULL, 'e' },
	{ "filter", required_argument, NULL, 'f' },
	{ "exclude", no_argument, NULL, 'v' },
	{ "ignore-missing", no_argument, NULL, 'i' },
	{ "no-default-events", no_argument, NULL, OPTION_NO_DEFAULT_EVENTS },
	{ "buffer-size", required_argument, NULL, 'b' },
	{ "as-root", no_argument, NULL, OPTION_AS_ROOT },
	{ "sample", optional_argument, NULL, OPTION_SAMPLE },
	{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
	{ "sample-event", required_argument, NULL, OPTION_SAMPLE_EVENT },
	{ "wait-stacks", no_argument, NULL, OPTION_WAIT_STACKS },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

struct request {
	struct record_options options;
	struct rule_list list; /* the defaults, then the user's */
	size_t default_count;
	bool skips_defaults, excludes, ignores_missing;
	struct arena filters;
	struct error error;
};

static bool parse_positive(const char *string, uint64_t *value)
{
	struct text digits = text_of(string);

	return text_take_u64(&digits, value) && !digits.length && *value && *value <= INT32_MAX;
}

static int add_event(struct request *request, const char *pattern)
{
	struct event_rule *rule = array_push(&request->list.rules, &request->error);

	if (!rule)
		return cli_fail(&request->error);
	*rule = (struct event_rule){ .pattern = pattern, .excludes = request->excludes };
	return GO_ON;
}

/* An event must pass all of its filters. */
static int add_filter(struct request *request, const char *filter)
{
	struct event_rule *rule = &request->list.rules.items[request->list.rules.count - 1];
	size_t size;
	char *both;

	if (request->list.rules.count == request->default_count || rule->excludes)
		return cli_usage_error(&record_command, "-f must follow the -e that it filters");
	if (!rule->filter) {
		rule->filter = filter;
		return GO_ON;
	}
	size = strlen(rule->filter) + strlen(filter) + sizeof("()&&()");
	both = arena_allocate(&request->filters, size, &request->error);
	if (!both)
		return cli_fail(&request->error);
	snprintf(both, size, "(%s)&&(%s)", rule->filter, filter);
	rule->filter = both;
	return GO_ON;
}

static int bad_value(int option, const char *wanted)
{
	return cli_usage_error(&record_command, "-%c needs %s, not '%s'", option, wanted, optarg);
}

static int set_rate(struct sample_options *sampling, const char *value)
{
	uint64_t rate = DEFAULT_SAMPLE_RATE;

	if (value && !parse_positive(value, &rate))
		return cli_usage_error(&record_command,
				       "--sample needs a number of samples a second, not '%s'",
				       value);
	sampling->rate = (uint32_t)rate;
	return GO_ON;
}

static int set_call_graph(struct sample_options *sampling, const char *value)
{
	struct text rest = text_of(value);
	uint64_t bytes = 0;

	if (strcmp(value, "dwarf") == 0)
		bytes = DEFAULT_STACK_BYTES;
	else if (strcmp(value, "fp") != 0 &&
		 !(text_take(&rest, TEXT("dwarf,")) && parse_positive(rest.data, &bytes) &&
		   bytes <= MAX_STACK_BYTES))
		return cli_usage_error(
			&record_command,
			"--call-graph needs fp, dwarf or dwarf,BYTES up to %d, not '%s'",
			MAX_STACK_BYTES, value);
	sampling->stack_bytes = (uint32_t)(bytes + 7) & ~7u;
	return GO_ON;
}

static int add_sample_event(struct sample_options *sampling, struct text name)
{
	const struct sample_event *event = sample_event_named(name);
	char known[256] = "";

	for (size_t i = 0; i < sampling->further_count; i++)
		if (sampling->further[i] == event)
			return GO_ON;
	if (event) {
		sampling->further[sampling->further_count++] = event;
		return GO_ON;
	}
	for (event = sample_events; event->name; event++)
		snprintf(known + strlen(known), sizeof(known) - strlen(known), "%s%s",
			 *known ? ", " : "", event->name);
	return cli_usage_error(&record_command,
			       "there is no sample event '%.*s'; the events are %s",
			       TEXT_ARGS(name), known);
}

static int take_sampling_option(struct sample_options *sampling, int option)
{
	struct text list, name;
	int status = GO_ON;

	if (!sampling->rate)
		sampling->rate = DEFAULT_SAMPLE_RATE;
	switch (option) {
	case OPTION_SAMPLE:
		return set_rate(sampling, optarg);
	case OPTION_CALL_GRAPH:
		return set_call_graph(sampling, optarg);
	case OPTION_SAMPLE_EVENT:
		for (list = text_of(optarg); status == GO_ON && text_take_until(&list, ',', &name);)
			status = add_sample_event(sampling, name);
		return status == GO_ON ? add_sample_event(sampling, list) : status;
	default:
		sampling->waits = true;
		return GO_ON;
	}
}

static int take_option(struct request *request, int option, char **argv)
{
	struct record_options *options = &request->options;
	uint64_t pid;

	switch (option) {
	case 'o':
		options->output = optarg;
		return *optarg && strcmp(optarg, "-") != 0 ? GO_ON
							   : bad_value(option, "a file's name");
	case 'd':
		return parse_duration(optarg, &options->duration_ns) && options->duration_ns
			       ? GO_ON
			       : bad_value(option, "a time such as 5s or 250ms");
	case 'p':
		if (!parse_positive(optarg, &pid))
			return bad_value(option, "a process id");
		options->pid = (pid_t)pid;
		return GO_ON;
	case 'b':
		return parse_positive(optarg, &options->buffer_kb)
			       ? GO_ON
			       : bad_value(option, "a number of kilobytes");
	case 'e':
		return add_event(request, optarg);
	case 'f':
		return add_filter(request, optarg);
	case 'v':
		request->excludes = true;
		return GO_ON;
	case 'i':
		request->ignores_missing = true;
		return GO_ON;
	case OPTION_NO_DEFAULT_EVENTS:
		request->skips_defaults = true;
		return GO_ON;
	case OPTION_AS_ROOT:
		options->runner = (struct user){ getuid(), getgid() };
		return GO_ON;
	case OPTION_SAMPLE:
	case OPTION_CALL_GRAPH:
	case OPTION_SAMPLE_EVENT:
	case OPTION_WAIT_STACKS:
		return take_sampling_option(&options->sampling, option);
	default:
		return cli_other_option(&record_command, option, argv);
	}
}

static int parse(struct request *request, int argc, char **argv)
{
	struct record_options *options = &request->options;
	size_t first_rule;
	int option;

	if (!add_default_events(&request->list, &request->error))
		return cli_fail(&request->error);
	request->default_count = request->list.rules.count;
	while ((option = getopt_long(argc, argv, "+:o:d:p:e:f:vib:h", long_options, NULL)) != -1) {
		const int status = take_option(request, option, argv);

		if (status != GO_ON)
			return status;
	}
	if (optind < argc)
		options->command = argv + optind;
	if (options->command && options->pid)
		return cli_usage_error(&record_command, "give a command or -p, not both");

	for (size_t i = request->default_count; i < request->list.rules.count; i++)
		request->list.rules.items[i].is_optional = request->ignores_missing;
	first_rule = request->skips_defaults ? request->default_count : 0;
	options->rules = request->list.rules.items + first_rule;
	options->rule_count = request->list.rules.count - first_rule;
	return GO_ON;
}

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
	const struct user caller = calling_user();
	struct request request = {
		.options = { .output = "trace.dat", .owner = caller, .runner = caller },
	};
	int status = parse(&request, argc, argv);

	if (isatty(STDERR_FILENO))
		request.options.before_symbols = announce_symbols;
	if (status == GO_ON)
		status = record(&request.options);
	arena_finish(&request.filters);
	rule_list_finish(&request.list);
	return status;
}

const struct command record_command = {
	"record",
	"record a command, a process or the system",
	help,
	run,
};
