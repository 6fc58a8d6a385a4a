#include "cli/record_request.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/choices.h"
#include "cli/commands.h"
#include "cli/sudo.h"
#include "common/text.h"
#include "common/units.h"
#include "recorder/presents.h"

enum {
	OPTION_NO_DEFAULT_EVENTS = 256,
	OPTION_NO_TOP_MARKERS,
	OPTION_MARKERS,
	OPTION_AS_ROOT,
	OPTION_KEEP_ARGUMENTS,
	OPTION_PRESENTS,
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
	{ "no-top-markers", no_argument, NULL, OPTION_NO_TOP_MARKERS },
	{ "markers", required_argument, NULL, OPTION_MARKERS },
	{ "buffer-size", required_argument, NULL, 'b' },
	{ "as-root", no_argument, NULL, OPTION_AS_ROOT },
	{ "keep-arguments", no_argument, NULL, OPTION_KEEP_ARGUMENTS },
	{ "presents", no_argument, NULL, OPTION_PRESENTS },
	{ "sample", optional_argument, NULL, OPTION_SAMPLE },
	{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
	{ "sample-event", required_argument, NULL, OPTION_SAMPLE_EVENT },
	{ "wait-stacks", no_argument, NULL, OPTION_WAIT_STACKS },
	FLIGHT_OPTIONS,
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static bool parse_positive(const char *string, uint64_t *value)
{
	struct text digits = text_of(string);

	return text_take_u64(&digits, value) && !digits.length && *value && *value <= INT32_MAX;
}

static int add_event(struct record_request *request, const char *pattern)
{
	struct event_rule *rule = array_push(&request->list.rules, &request->error);

	if (!rule)
		return cli_fail(&request->error);
	*rule = (struct event_rule){ .pattern = pattern, .excludes = request->excludes };
	return GO_ON;
}

/* An event must pass all of its filters. */
static int add_filter(struct record_request *request, const char *filter)
{
	struct event_rule *rule = &request->list.rules.items[request->list.rules.count - 1];
	size_t size;
	char *both;

	if (request->list.rules.count == request->default_count || rule->excludes)
		return cli_usage_error(request->command, "-f must follow the -e that it filters");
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

static int bad_value(const struct record_request *request, int option, const char *wanted)
{
	return cli_usage_error(request->command, "-%c needs %s, not '%s'", option, wanted, optarg);
}

static int set_rate(struct record_request *request, const char *value)
{
	struct sample_options *sampling = &request->options.sampling;
	uint64_t rate = DEFAULT_SAMPLE_RATE;

	if (value && !parse_positive(value, &rate))
		return cli_usage_error(request->command,
				       "--sample needs a number of samples a second, not '%s'",
				       value);
	sampling->rate = (uint32_t)rate;
	return GO_ON;
}

static int set_call_graph(struct record_request *request, const char *value)
{
	struct sample_options *sampling = &request->options.sampling;
	struct text rest = text_of(value);
	uint64_t bytes = 0;

	if (strcmp(value, "dwarf") == 0)
		bytes = DEFAULT_STACK_BYTES;
	else if (strcmp(value, "fp") != 0 &&
		 !(text_take(&rest, TEXT("dwarf,")) && parse_positive(rest.data, &bytes) &&
		   bytes <= MAX_STACK_BYTES))
		return cli_usage_error(
			request->command,
			"--call-graph needs fp, dwarf or dwarf,BYTES up to %d, not '%s'",
			MAX_STACK_BYTES, value);
	sampling->stack_bytes = (uint32_t)(bytes + 7) & ~7u;
	return GO_ON;
}

static int add_sample_event(struct record_request *request, struct text name)
{
	struct sample_options *sampling = &request->options.sampling;
	const struct sample_event *event = sample_event_named(name);

	for (size_t i = 0; i < sampling->further_count; i++)
		if (sampling->further[i] == event)
			return GO_ON;
	if (event) {
		sampling->further[sampling->further_count++] = event;
		return GO_ON;
	}
	return choices_refuse(&sample_event_choices, request->command, name);
}

static int take_sampling_option(struct record_request *request, int option)
{
	struct sample_options *sampling = &request->options.sampling;
	struct text list, name;
	int status = GO_ON;

	if (!sampling->rate)
		sampling->rate = DEFAULT_SAMPLE_RATE;
	switch (option) {
	case OPTION_SAMPLE:
		return set_rate(request, optarg);
	case OPTION_CALL_GRAPH:
		return set_call_graph(request, optarg);
	case OPTION_SAMPLE_EVENT:
		for (list = text_of(optarg); status == GO_ON && text_take_until(&list, ',', &name);)
			status = add_sample_event(request, name);
		return status == GO_ON ? add_sample_event(request, list) : status;
	default:
		sampling->waits = true;
		return GO_ON;
	}
}

static int take_option(struct record_request *request, int option, char **argv)
{
	struct record_options *options = &request->options;
	uint64_t pid;

	switch (option) {
	case 'o':
		options->output = optarg;
		return *optarg ? GO_ON : bad_value(request, option, "a file's name");
	case 'd':
		return parse_duration(optarg, &options->duration_ns) && options->duration_ns
			       ? GO_ON
			       : bad_value(request, option, "a time such as 5s or 250ms");
	case 'p':
		if (!parse_positive(optarg, &pid))
			return bad_value(request, option, "a process id");
		options->pid = (pid_t)pid;
		return GO_ON;
	case 'b':
		return parse_positive(optarg, &options->buffer_kb)
			       ? GO_ON
			       : bad_value(request, option, "a number of kilobytes");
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
		options->reads_machine = false;
		return GO_ON;
	case OPTION_MARKERS:
		options->batches = strcmp(optarg, "batch") == 0;
		return options->batches || strcmp(optarg, "text") == 0
			       ? GO_ON
			       : cli_usage_error(request->command,
						 "--markers needs text or batch, not '%s'", optarg);
	case OPTION_PRESENTS:
		request->marks_presents = true;
		return GO_ON;
	case OPTION_NO_TOP_MARKERS:
		options->skips_top_markers = true;
		return GO_ON;
	case OPTION_KEEP_ARGUMENTS:
		options->keeps_arguments = true;
		return GO_ON;
	case OPTION_AS_ROOT:
		options->runner = (struct user){ getuid(), getgid() };
		return GO_ON;
	case OPTION_SAMPLE:
	case OPTION_CALL_GRAPH:
	case OPTION_SAMPLE_EVENT:
	case OPTION_WAIT_STACKS:
		return take_sampling_option(request, option);
	default:
		if (option >= OPTION_RING)
			return flight_request_option(&request->flight, request->command, option)
				       ? GO_ON
				       : STATUS_USAGE;
		return cli_other_option(request->command, option, argv);
	}
}

static int take_flight(struct record_request *request)
{
	struct record_options *options = &request->options;
	char folder[PATH_MAX];

	if (strcmp(options->output, "-") == 0 ||
	    options->output[strlen(options->output) - 1] == '/')
		return cli_usage_error(request->command,
				       "-o needs a name for the snapshots, not '%s'",
				       options->output);
	flight_request_complete(&request->flight);
	options->flight = &request->flight.options;
	options->name = request->flight.name;
	/* Those who ask for a snapshot may be in another folder. */
	if (options->name && *options->output != '/' && getcwd(folder, sizeof(folder)) &&
	    snprintf(request->output.text, PATH_MAX, "%s/%s", folder[1] ? folder : "",
		     options->output) < PATH_MAX)
		options->output = request->output.text;
	return GO_ON;
}

/* It goes before the user's rules, so that their filters apply. */
static bool insert_event(struct record_request *request, const char *pattern, bool is_default)
{
	struct event_rule *first;

	if (!array_extend(&request->list.rules, &request->error))
		return false;
	first = &request->list.rules.items[request->default_count];
	memmove(first + 1, first,
		(request->list.rules.count - request->default_count - 1) * sizeof(*first));
	*first = (struct event_rule){ .pattern = pattern,
				      .is_optional = is_default,
				      .is_default = is_default };
	return true;
}

static bool add_trigger_events(struct record_request *request)
{
	const struct trigger_rules *rules = &request->flight.rules;

	for (size_t i = 0; i < rules->count; i++)
		if (rules->rules[i].kind == TRIGGER_EVENT)
			insert_event(request, rules->rules[i].subject, false);
	if (request->options.flight && insert_event(request, EXIT_EVENT, true))
		insert_event(request, EXEC_EVENT, true);
	return !request->error.failed;
}

/* Under sudo, the caller's variables are in force only while --presents adds to them. */
static bool prepare_environment(struct record_request *request)
{
	struct record_options *options = &request->options;
	char **const own = environ;
	const bool is_callers = options->runner.uid != getuid();

	if (is_callers) {
		if (!environment_of_caller(&request->environment, options->runner, &request->error))
			return false;
		environ = request->environment.variables.items;
	}
	if (request->marks_presents)
		presents_enable(&request->error);
	if (is_callers) {
		options->environment = environ;
		environ = own;
	}
	return !request->error.failed;
}

int record_request_parse(struct record_request *request, const struct command *command, int argc,
			 char **argv)
{
	const struct user caller = calling_user();
	struct record_options *options = &request->options;
	size_t first_rule;
	int option, status;

	*request = (struct record_request){
		.command = command,
		.options = { .output = "trace.dat",
			     .owner = caller,
			     .runner = caller,
			     .reads_machine = true },
	};
	flight_request_init(&request->flight);
	if (!add_default_events(&request->list, &request->error))
		return cli_fail(&request->error);
	request->default_count = request->list.rules.count;
	while ((option = getopt_long(argc, argv, "+:o:d:p:e:f:vib:h", long_options, NULL)) != -1) {
		status = take_option(request, option, argv);
		if (status != GO_ON)
			return status;
	}
	if (optind < argc)
		options->command = argv + optind;
	if (command == &start_command && !request->flight.name)
		request->flight.name = DEFAULT_RECORDER_NAME;
	if ((request->flight.is_wanted || request->flight.name) &&
	    (status = take_flight(request)) != GO_ON)
		return status;
	if (options->command && options->pid)
		return cli_usage_error(request->command, "give a command or -p, not both");
	if (request->marks_presents && !options->command)
		return cli_usage_error(request->command, "--presents needs a command to start");
	if (options->command && command == &start_command)
		return cli_usage_error(command,
				       "start runs no command; 'tracemark record --ring' does");
	if (!options->batches)
		run_again_with_sudo(argc, argv);
	if (options->command && !prepare_environment(request))
		return cli_fail(&request->error);

	for (size_t i = request->default_count; i < request->list.rules.count; i++)
		request->list.rules.items[i].is_optional = request->ignores_missing;
	if (!add_trigger_events(request))
		return cli_fail(&request->error);
	first_rule = request->skips_defaults ? request->default_count : 0;
	options->rules = request->list.rules.items + first_rule;
	options->rule_count = request->list.rules.count - first_rule;
	return GO_ON;
}

void record_request_finish(struct record_request *request)
{
	flight_request_finish(&request->flight);
	environment_finish(&request->environment);
	arena_finish(&request->filters);
	rule_list_finish(&request->list);
}
