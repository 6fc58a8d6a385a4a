#include "cli/reading.h"

#include <unistd.h>

#include "cli/progress.h"
#include "common/units.h"
#include "common/user.h"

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
			return GO_ON;
		return cli_usage_error(reading->command,
				       "'%s' is not a time such as 16.7ms, 250us or 2s", optarg);
	case OPTION_PID:
		text = text_of(optarg);
		if (!text_take_u64(&text, &pid) || text.length || pid > INT32_MAX)
			return cli_usage_error(reading->command, "'%s' is not a process id",
					       optarg);
		filter->pid = (int32_t)pid;
		return GO_ON;
	case OPTION_ZONE:
		filter->zone_pattern = optarg;
		return GO_ON;
	case OPTION_MEMBER:
		reading->member = optarg;
		return GO_ON;
	case OPTION_SYMBOLS:
		return symbol_folders_add(&reading->symbols, reading->command, optarg);
	case OPTION_STRICT:
		reading->is_strict = true;
		return GO_ON;
	case OPTION_WHOLE_FILE:
		return GO_ON;
	case OPTION_FRAMES:
		if (frame_source_parse(optarg, &frames->source))
			return GO_ON;
		return cli_usage_error(reading->command, "'%s' is not " FRAME_SOURCE_SYNTAX,
				       optarg);
	case OPTION_BUDGET:
		if (parse_duration(optarg, &frames->budget) && frames->budget > 0 &&
		    frames->budget <= TIME_LIMIT)
			return GO_ON;
		return cli_usage_error(reading->command, "'%s' is not a budget such as 16.7ms",
				       optarg);
	default:
		return cli_other_option(reading->command, option, argv);
	}
}

int reading_open(struct reading *reading, int argc, char *const *argv)
{
	if (optind == argc)
		return cli_usage_error(reading->command, "name the trace to read");
	if (optind + 1 < argc)
		return cli_usage_error(reading->command, "one trace at a time: '%s' is extra",
				       argv[optind + 1]);
	return reading_open_path(reading, argv[optind]);
}

int reading_open_path(struct reading *reading, const char *path)
{
	struct filter *filter = &reading->request.filter;
	struct trace_options options = { 0 };
	int64_t start;

	if (filter->from > filter->to)
		return cli_usage_error(reading->command, "--from is later than --to");

	reading->request.path = path;
	options.member = reading->member;
	options.namer = reading->symbols.count ? &reading->symbols.namer : NULL;
	options.progress = reading->hides_progress ? NULL : terminal_progress();
	reading->request.trace = trace_open(path, options, &reading->error);
	if (!reading->request.trace)
		return cli_fail(&reading->error);
	if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &reading->source)
				    : stat(path, &reading->source)) != 0 ||
	    !S_ISREG(reading->source.st_mode))
		reading->source = (struct stat){ .st_uid = calling_user().uid };
	if (reading->is_strict && trace_facts(reading->request.trace)->warnings.count)
		return reading_close(reading);
	start = MAX(trace_facts(reading->request.trace)->start, 0);
	if (filter->from != INT64_MIN)
		filter->from = start + MIN(filter->from, TIME_LIMIT);
	if (filter->to != INT64_MAX)
		filter->to = start + MIN(filter->to, TIME_LIMIT);
	return GO_ON;
}

bool reading_may_print(struct reading *reading)
{
	if (trace_is_file(reading->request.trace, "/dev/stdout"))
		error_set(&reading->error, "standard output is closed, or is the trace being read");
	return !reading->error.failed;
}

static bool write_to(struct reading *reading, int fd, const char *label, export_writer *write)
{
	struct buffer out;

	buffer_init_fd(&out, fd, label, &reading->error);
	reading->request.out = &out;
	write(&reading->request);
	reading->request.out = NULL;
	buffer_flush(&out);
	buffer_finish(&out);
	return !reading->error.failed;
}

bool reading_write_file(struct reading *reading, struct output_file *file, const char *path,
			export_writer *write)
{
	if (trace_is_file(reading->request.trace, path))
		return error_set(&reading->error,
				 "%s is the trace being read; choose another output", path);
	return output_file_open(file, path, &reading->source, &reading->error) &&
	       write_to(reading, file->fd, path, write);
}

void reading_write(struct reading *reading, const char *path, export_writer *write)
{
	struct output_file file = { 0 };

	if (!path && reading_may_print(reading))
		write_to(reading, STDOUT_FILENO, "standard output", write);
	else if (path && reading_write_file(reading, &file, path, write))
		output_file_commit(&file, &reading->error);
	output_file_finish(&file);
}

int reading_close(struct reading *reading)
{
	const struct trace_facts *facts = trace_facts(reading->request.trace);
	const bool is_refused = reading->is_strict && facts->warnings.count;

	for (size_t i = 0; i < facts->warnings.count; i++)
		cli_say("warning: %s%s%s", reading->label ? reading->label : "",
			reading->label ? ": " : "", facts->warnings.items[i]->data);
	trace_close(reading->request.trace);
	if (reading->error.failed)
		return cli_fail(&reading->error);
	if (is_refused)
		cli_say("--strict accepts no trace with warnings");
	return is_refused ? STATUS_RULE_FAILED : STATUS_DONE;
}
