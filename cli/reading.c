#include "cli/reading.h"

#include <unistd.h>

#include "common/units.h"

#define ROWS_ON_A_TERMINAL 25

void reading_init(struct reading *reading, const struct command *command)
{
	*reading = (struct reading){ .command = command, .request.filter = KEEP_EVERYTHING };
}

int reading_option(struct reading *reading, int option, char *const *argv)
{
	struct filter *filter = &reading->request.filter;
	struct frame_options *frames = &reading->request.frames;
	struct text text;
	uint64_t pid;

	switch (option) {
	case OPTION_FROM:
	case OPTION_TO:
		if (parse_duration(optarg, option == OPTION_FROM ? &filter->from : &filter->to))
			return KEEP_GOING;
		return cli_usage_error(reading->command,
				       "'%s' is not a time such as 16.7ms, 250us or 2s", optarg);
	case OPTION_PID:
		text = text_of(optarg);
		if (!text_take_u64(&text, &pid) || text.length || pid > INT32_MAX)
			return cli_usage_error(reading->command, "'%s' is not a process id",
					       optarg);
		filter->pid = (int32_t)pid;
		return KEEP_GOING;
	case OPTION_ZONE:
		filter->zone_pattern = optarg;
		return KEEP_GOING;
	case OPTION_FRAMES:
		if (frame_source_parse(optarg, &frames->source))
			return KEEP_GOING;
		return cli_usage_error(reading->command, "'%s' is not " FRAME_SOURCE_SYNTAX,
				       optarg);
	case OPTION_BUDGET:
		if (parse_duration(optarg, &frames->budget) && frames->budget > 0 &&
		    frames->budget <= TIME_LIMIT)
			return KEEP_GOING;
		return cli_usage_error(reading->command, "'%s' is not a budget such as 16.7ms",
				       optarg);
	default:
		return cli_other_option(reading->command, option, argv);
	}
}

int reading_open(struct reading *reading, int argc, char *const *argv)
{
	struct filter *filter = &reading->request.filter;
	int64_t start;

	if (optind == argc)
		return cli_usage_error(reading->command, "name the trace to read");
	if (optind + 1 < argc)
		return cli_usage_error(reading->command, "one trace at a time: '%s' is extra",
				       argv[optind + 1]);
	if (filter->from > filter->to)
		return cli_usage_error(reading->command, "--from is later than --to");

	reading->request.trace = trace_open(argv[optind], &reading->error);
	if (!reading->request.trace)
		return cli_fail(&reading->error);
	start = MAX(trace_facts(reading->request.trace)->start, 0);
	if (filter->from != INT64_MIN)
		filter->from = start + MIN(filter->from, TIME_LIMIT);
	if (filter->to != INT64_MAX)
		filter->to = start + MIN(filter->to, TIME_LIMIT);
	return KEEP_GOING;
}

int reading_close(struct reading *reading)
{
	const struct trace_facts *facts = trace_facts(reading->request.trace);

	for (size_t i = 0; i < facts->warnings.count; i++)
		cli_say("warning: %s", facts->warnings.items[i]->data);
	trace_close(reading->request.trace);
	return reading->error.failed ? cli_fail(&reading->error) : STATUS_DONE;
}

int run_summary(const struct command *command, int argc, char **argv,
		void (*write)(const struct export_request *request, bool as_json))
{
	enum {
		OPTION_JSON = FIRST_OWN_OPTION,
		OPTION_ALL
	};
	static const struct option options[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "all", no_argument, NULL, OPTION_ALL },
		READING_OPTIONS,
		{ 0 },
	};
	bool as_json = false, all = !isatty(STDOUT_FILENO);
	struct reading reading;
	struct buffer out;
	int status;

	reading_init(&reading, command);
	for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
		if (option == OPTION_JSON)
			as_json = true;
		else if (option == OPTION_ALL)
			all = true;
		else if ((status = reading_option(&reading, option, argv)) != KEEP_GOING)
			return status;
	}
	status = reading_open(&reading, argc, argv);
	if (status != KEEP_GOING)
		return status;

	buffer_init_fd(&out, STDOUT_FILENO, "standard output", &reading.error);
	reading.request.out = &out;
	reading.request.most_rows = all || as_json ? SIZE_MAX : ROWS_ON_A_TERMINAL;
	write(&reading.request, as_json);
	buffer_flush(&out);
	buffer_finish(&out);
	return reading_close(&reading);
}
