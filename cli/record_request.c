#include "cli/record_request.h"

#include <stdio.h>
#include <unistd.h>

#include "analysis/triggers/evaluator.h"
#include "cli/commands.h"
#include "cli/sudo.h"
#include "common/text.h"
#include "common/units.h"
#include "recorder/programs/presents.h"

static bool parse_positive(const char *string, uint64_t *value)
{
	struct text digits = text_of(string);

	return text_take_u64(&digits, value) && !digits.length && *value && *value <= INT32_MAX;
}

static int add_event(const struct argument *argument)
{
	struct record_request *request = argument->request;
	struct event_rule *rule = array_push(&request->list.rules, &request->error);

	if (!rule)
		return cli_fail(&request->error);
	*rule = (struct event_rule){ .pattern = argument->value, .excludes = request->excludes };
	return GO_ON;
}

/* An event must pass all of its filters. */
static int add_filter(const struct argument *argument)
{
	struct record_request *request = argument->request;
	const char *filter = argument->value;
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

static struct sample_options *imply_sampling(const struct argument *argument)
{
	struct record_request *request = argument->request;
	struct sample_options *sampling = &request->options.sampling;

	if (!sampling->rate)
		sampling->rate = DEFAULT_SAMPLE_RATE;
	return sampling;
}

static int take_rate(const struct argument *argument)
{
	uint64_t rate = DEFAULT_SAMPLE_RATE;

	if (argument->value && !parse_positive(argument->value, &rate))
		return argument_refuse(argument, "a number of samples a second");
	imply_sampling(argument)->rate = (uint32_t)rate;
	return GO_ON;
}

static int take_call_graph(const struct argument *argument)
{
	struct sample_options *sampling = imply_sampling(argument);
	const char *value = argument->value;
	struct text rest = text_of(value);
	uint64_t bytes = 0;

	if (strcmp(value, "dwarf") == 0)
		bytes = DEFAULT_STACK_BYTES;
	else if (strcmp(value, "fp") != 0 &&
		 !(text_take(&rest, TEXT("dwarf,")) && parse_positive(rest.data, &bytes) &&
		   bytes <= MAX_STACK_BYTES))
		return cli_usage_error(
			argument->command,
			"--call-graph needs fp, dwarf or dwarf,BYTES up to %d, not '%s'",
			MAX_STACK_BYTES, value);
	sampling->stack_bytes = (uint32_t)(bytes + 7) & ~7u;
	return GO_ON;
}

static int add_sample_event(const struct argument *argument, struct text name)
{
	struct sample_options *sampling = imply_sampling(argument);
	const struct sample_event *event = sample_event_named(name);

	for (size_t i = 0; i < sampling->further_count; i++)
		if (sampling->further[i] == event)
			return GO_ON;
	if (event) {
		sampling->further[sampling->further_count++] = event;
		return GO_ON;
	}
	return choices_refuse(&sample_event_choices, argument->command, name);
}

static int take_sample_events(const struct argument *argument)
{
	struct text list = text_of(argument->value), name;
	int status = GO_ON;

	while (status == GO_ON && text_take_until(&list, ',', &name))
		status = add_sample_event(argument, name);
	return status == GO_ON ? add_sample_event(argument, list) : status;
}

static int take_wait_stacks(const struct argument *argument)
{
	struct sample_options *sampling = imply_sampling(argument);

	sampling->waits = true;
	sampling->most_waits = 0;
	return GO_ON;
}

static int take_output(const struct argument *argument)
{
	struct record_request *request = argument->request;

	request->options.output = argument->value;
	return *argument->value ? GO_ON : argument_refuse(argument, "a file's name");
}

static int take_duration(const struct argument *argument)
{
	struct record_request *request = argument->request;
	int64_t *duration = &request->options.duration_ns;

	if (!parse_duration(argument->value, duration) || !*duration)
		return argument_refuse(argument, "a time such as 5s or 250ms");
	return GO_ON;
}

static int take_pid(const struct argument *argument)
{
	struct record_request *request = argument->request;
	uint64_t pid;

	if (!parse_positive(argument->value, &pid))
		return argument_refuse(argument, "a process id");
	request->options.pid = (pid_t)pid;
	return GO_ON;
}

static int take_buffer_size(const struct argument *argument)
{
	struct record_request *request = argument->request;

	if (!parse_positive(argument->value, &request->options.buffer_kb))
		return argument_refuse(argument, "a number of kilobytes");
	return GO_ON;
}

static int take_markers(const struct argument *argument)
{
	struct record_request *request = argument->request;

	request->options.batches = strcmp(argument->value, "batch") == 0;
	request->options.insists_on_text = strcmp(argument->value, "text") == 0;
	if (!request->options.batches && !request->options.insists_on_text)
		return argument_refuse(argument, "text or batch");
	return GO_ON;
}

static int take_as_root(const struct argument *argument)
{
	struct record_request *request = argument->request;

	request->options.runner = (struct user){ getuid(), getgid() };
	return GO_ON;
}

const struct option_row recording_options[] = {
	{ "output", 'o', "FILE", "where to save (default: trace.dat); - is standard output",
	  .take = take_output },
	{ "duration", 'd', "TIME", "stop after this long, as in 5s or 250ms",
	  .take = take_duration },
	{ "pid", 'p', "PID", "take this process's markers, and stop when it ends",
	  .take = take_pid },
	{ "event", 'e', "EVENT",
	  "also record SYSTEM:EVENT, a system, an event, or all; wildcards work",
	  .take = add_event },
	{ "filter", 'f', "FILTER", "a kernel filter for the -e before it", .take = add_filter },
	{ "exclude", 'v', NULL, "each -e after this leaves its events out",
	  SETS(struct record_request, excludes) },
	{ "ignore-missing", 'i', NULL, "accept an -e that matches nothing",
	  SETS(struct record_request, ignores_missing) },
	{ "no-default-events", 0, NULL, "record only markers and what -e names",
	  SETS(struct record_request, skips_defaults) },
	{ "markers", 0, "MODE",
	  "text is a system call for each (the default, but for Tracy's macros); batch is far "
	  "cheaper, and also works without privilege or tracefs",
	  .take = take_markers, WORDS("text", "batch") },
	{ "no-top-markers", 0, NULL, "leave out what programs write to the top-level trace_marker",
	  SETS(struct record_request, options.skips_top_markers) },
	{ "buffer-size", 'b', "KB", "the kernel's buffer for each CPU (default: up to 16384)",
	  .take = take_buffer_size },
	{ "as-root", 0, NULL, "under sudo, run the command as root, not as you",
	  .take = take_as_root },
	{ "keep-arguments", 0, NULL, "store the command's arguments, which may hold passwords",
	  SETS(struct record_request, options.keeps_arguments) },
	{ "presents", 0, NULL, "take frames from the command's Vulkan, GLX and EGL presents",
	  SETS(struct record_request, options.marks_presents) },
	{ "graphics", 0, NULL, "that, and its GPU time, shader compiles, uploads and waits",
	  SETS(struct record_request, options.marks_graphics) },
	{ "sample", 0, "HZ",
	  "sample the stacks of the command, of -p, or else of the system (default: 999 a "
	  "second); the next three imply it",
	  .take = take_rate, .is_value_optional = true },
	{ "call-graph", 0, "MODE",
	  "fp follows frame pointers (the default); dwarf[,BYTES] unwinds code that has none, "
	  "from 16384 bytes of stack",
	  .take = take_call_graph, WORDS("fp", "dwarf") },
	{ "sample-event", 0, "LIST", "also sample these, with commas between them",
	  .take = take_sample_events, .choices = &sample_event_choices },
	{ "wait-stacks", 0, NULL, "also note where threads leave the CPU, and for how long",
	  .take = take_wait_stacks },
	{ "demangler", 0, "COMMAND", DEMANGLER_HELP,
	  STORES(struct record_request, options.demangler.command), .needs_whole_name = true },
	{ "ring", 0, NULL,
	  "keep the last seconds in memory, and save STEM-001.dat, ... for -o STEM.dat at each "
	  "trigger; the rest imply it",
	  SETS(struct record_request, flight.is_wanted) },
	{ 0 },
};

static int take_flight(struct record_request *request)
{
	struct record_options *options = &request->options;
	char folder[PATH_MAX];

	if (strcmp(options->output, "-") == 0 ||
	    options->output[strlen(options->output) - 1] == '/')
		return cli_usage_error(request->command,
				       "-o needs a name for the snapshots, not '%s'",
				       options->output);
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
	options->marks_presents |= options->marks_graphics;
	if (options->marks_presents)
		presents_enable(options->marks_graphics, options->command, &request->launcher,
				&request->error);
	if (request->launcher)
		options->command = request->launcher;
	if (is_callers) {
		options->environment = environ;
		environ = own;
	}
	return !request->error.failed;
}

/* It is tried now, since a mistake would otherwise show only after the recording. */
static bool prepare_demangler(struct record_request *request)
{
	struct demangler *demangler = &request->options.demangler;
	const struct user caller = calling_user();

	if (demangler->command && caller.uid != getuid()) {
		if (!environment_of_caller(&request->demangler_environment, caller,
					   &request->error))
			return false;
		demangler->environment = request->demangler_environment.variables.items;
	}
	return demangler_check(demangler, &request->error);
}

int record_request_init(struct record_request *request, const struct command *command)
{
	const struct user caller = calling_user();

	*request = (struct record_request){
		.command = command,
		.options = { .output = DEFAULT_OUTPUT, .owner = caller, .runner = caller },
	};
	flight_request_init(&request->flight);
	if (!add_default_events(&request->list, &request->error))
		return cli_fail(&request->error);
	request->default_count = request->list.rules.count;
	return GO_ON;
}

int record_request_complete(struct record_request *request, int argc, char **argv)
{
	const struct command *command = request->command;
	struct record_options *options = &request->options;
	size_t first_rule;
	int status;

	options->reads_machine = !request->skips_defaults;
	if (optind < argc)
		options->command = argv + optind;
	if (request->streams && (request->flight.is_wanted || request->flight.name))
		return cli_usage_error(command, "a live recording has no triggers, and no --ring");
	if (request->streams && options->sampling.rate)
		return cli_usage_error(command,
				       "a live recording has no stacks, since they are named "
				       "only at its end; 'tracemark why' takes them");
	if (command == &start_command && !request->flight.name)
		request->flight.name = DEFAULT_RECORDER_NAME;
	if ((request->flight.is_wanted || request->flight.name) &&
	    (status = take_flight(request)) != GO_ON)
		return status;
	if (options->command && options->pid)
		return cli_usage_error(request->command, "give a command or -p, not both");
	if ((options->marks_presents || options->marks_graphics) && !options->command)
		return cli_usage_error(request->command, "%s needs a command to start",
				       options->marks_graphics ? "--graphics" : "--presents");
	if (options->command && command == &start_command)
		return cli_usage_error(command,
				       "start runs no command; 'tracemark record --ring' does");
	if (!options->batches)
		run_again_with_sudo(argc, argv);
	if (!prepare_demangler(request) || (options->command && !prepare_environment(request)))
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

int record_request_parse(struct record_request *request, const struct command *command, int argc,
			 char **argv)
{
	int status = record_request_init(request, command);

	if (status == GO_ON)
		status = options_parse(command, request, argc, argv);
	return status == GO_ON ? record_request_complete(request, argc, argv) : status;
}

void record_request_finish(struct record_request *request)
{
	free(request->launcher);
	environment_finish(&request->environment);
	environment_finish(&request->demangler_environment);
	arena_finish(&request->filters);
	rule_list_finish(&request->list);
}
