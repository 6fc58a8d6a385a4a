#include "cli/reading.h"

#include <unistd.h>

#include "cli/progress.h"
#include "common/units.h"
#include "common/user.h"

void reading_init(struct reading *reading, const struct command *command)
{
	*reading = (struct reading){ .command = command, .request.filter = KEEP_EVERYTHING };
}

static int take_time(const struct argument *argument)
{
	if (parse_duration(argument->value, argument->field))
		return GO_ON;
	return cli_usage_error(argument->command, "'%s' is not a time such as 16.7ms, 250us or 2s",
			       argument->value);
}

static int take_pid(const struct argument *argument)
{
	struct reading *reading = argument->request;
	struct text text = text_of(argument->value);
	uint64_t pid;

	if (!text_take_u64(&text, &pid) || text.length || pid > INT32_MAX)
		return cli_usage_error(argument->command, "'%s' is not a process id",
				       argument->value);
	reading->request.filter.pid = (int32_t)pid;
	return GO_ON;
}

static int take_nothing(const struct argument *argument)
{
	(void)argument;
	return GO_ON;
}

int reading_take_frames(struct reading *reading, const char *source)
{
	if (frame_source_parse(source, &reading->request.frames.source))
		return GO_ON;
	return cli_usage_error(reading->command, "'%s' is not " FRAME_SOURCE_SYNTAX, source);
}

static int take_frames(const struct argument *argument)
{
	return reading_take_frames(argument->request, argument->value);
}

static int take_budget(const struct argument *argument)
{
	int64_t *budget = argument->field;

	if (parse_duration(argument->value, budget) && *budget > 0 && *budget <= TIME_LIMIT)
		return GO_ON;
	return cli_usage_error(argument->command, "'%s' is not a budget such as 16.7ms",
			       argument->value);
}

const struct option_row window_options[] = {
	{ "from", 0, "TIME",
	  "only what touches the part from this time on; a time counts from the start, "
	  "and is 250us, 16.7ms or 2s",
	  .take = take_time, FIELD(struct reading, request.filter.from, int64_t) },
	{ "to", 0, "TIME", "only what touches the part up to this time", .take = take_time,
	  FIELD(struct reading, request.filter.to, int64_t) },
	{ 0 },
};

const struct option_row filter_options[] = {
	{ .included = window_options },
	{ "whole-file", 0, NULL, "read all of the file, which is also the default",
	  .take = take_nothing },
	{ "pid", 0, "PID", "only this process", .take = take_pid },
	{ 0 },
};

const struct option_row zone_options[] = {
	{ "zone", 0, "PATTERN", "only zones with this name; * and ? are wildcards",
	  STORES(struct reading, request.filter.zone_pattern) },
	{ 0 },
};

const struct option_row input_options[] = {
	{ "member", 0, "NAME", "which trace to read, of several in an archive",
	  STORES(struct reading, member) },
	{ "strict", 0, NULL, "exit 3 if the trace is damaged, or gives any warning",
	  SETS(struct reading, is_strict) },
	{ 0 },
};

const struct option_row symbol_options[] = {
	{ "symbols", 0, "FOLDER",
	  "name samples from the PDB and debug files there; it may be a symbol store, and may be repeated",
	  .take = take_symbol_folder, FIELD(struct reading, symbols, struct symbol_folders),
	  .needs_whole_name = true },
	{ 0 },
};

const struct option_row frame_options[] = {
	{ "frames", 0, "SOURCE",
	  "marks, set:NAME, presents, zone:NAME, span:NAME, message:TEXT or flips; by default "
	  "the best there is",
	  .take = take_frames, FRAME_SOURCE_WORDS },
	{ "budget", 0, "TIME",
	  "for one frame; by default the display's period where frames follow it, else their "
	  "median",
	  .take = take_budget, FIELD(struct reading, request.frames.budget, int64_t) },
	{ 0 },
};

const struct option_row reading_options[] = {
	{ .included = filter_options }, { .included = zone_options },
	{ .included = input_options },	{ .included = symbol_options },
	{ .included = frame_options },	{ 0 },
};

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

bool reading_open_output(struct reading *reading, struct output_file *file, const char *path)
{
	if (trace_is_file(reading->request.trace, path))
		return error_set(&reading->error,
				 "%s is the trace being read; choose another output", path);
	return output_file_open(file, path, &reading->source, &reading->error);
}

void reading_write(struct reading *reading, const char *path, export_writer *write)
{
	struct output_file file = { 0 };

	if (!path && reading_may_print(reading))
		write_to(reading, STDOUT_FILENO, "standard output", write);
	else if (path && reading_open_output(reading, &file, path) &&
		 write_to(reading, file.fd, path, write))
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
