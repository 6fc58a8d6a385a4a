#include "parser/trace.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "parser/unpack/search.h"

struct trace {
	struct stat origin; /* of the file that was named, which may be an archive */
	struct input input;
	const struct input_format *format;
	void *reader;
	struct catalog catalog;
};

static bool find_format(struct trace *trace, const struct trace_options *options)
{
	struct input *input = &trace->input;

	if (fstat(input->fd, &trace->origin) != 0)
		return error_set_errno(trace->catalog.error, "cannot open it");
	input->progress = options->progress;
	trace->format = search_for_trace(input, options->member, &trace->catalog);
	return trace->format;
}

static bool survey(struct trace *trace)
{
	struct sink nothing = { 0 };

	trace->catalog.facts.format = trace->format->name;
	trace->reader = trace->format->open(&trace->input, &trace->catalog);
	return trace->reader && trace_read(trace, &nothing, &KEEP_EVERYTHING);
}

struct trace *trace_open(const char *path, struct trace_options options, struct error *error)
{
	struct trace *trace = allocate(1, sizeof(*trace), error);

	if (!trace)
		return NULL;
	catalog_init(&trace->catalog, error);
	if (input_open(&trace->input, path, error) && find_format(trace, &options) &&
	    survey(trace)) {
		catalog_end_survey(&trace->catalog);
		if (!error->failed)
			return trace;
	}
	error_prefix(error, strcmp(path, "-") == 0 ? "standard input" : path);
	trace_close(trace);
	return NULL;
}

const struct trace_facts *trace_facts(const struct trace *trace)
{
	return &trace->catalog.facts;
}

bool trace_read(struct trace *trace, struct sink *sink, const struct filter *filter)
{
	struct progress *progress = trace->input.progress;
	struct timeline timeline;

	if (progress)
		progress->pass++;
	progress_begin(progress, trace->input.size);
	timeline_init(&timeline, &trace->catalog, sink, filter);
	if (!timeline.error->failed)
		trace->format->read(trace->reader, &timeline);
	if (trace->input.is_damaged)
		timeline_gap(&timeline, (struct gap){ NO_TIME, NO_TIME, NO_ID, 0, "damaged" });
	timeline_finish(&timeline);
	progress_end(progress);
	return !timeline.error->failed;
}

struct cursor trace_private_parts(const struct trace *trace)
{
	return trace->catalog.private_parts;
}

void *trace_reader(const struct trace *trace, const char *format)
{
	return strcmp(trace->format->name, format) == 0 ? trace->reader : NULL;
}

bool trace_is_file(const struct trace *trace, const char *path)
{
	struct stat other;

	return stat(path, &other) == 0 && trace->origin.st_dev == other.st_dev &&
	       trace->origin.st_ino == other.st_ino;
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	if (trace->format && trace->reader)
		trace->format->close(trace->reader);
	catalog_finish(&trace->catalog);
	input_close(&trace->input);
	free(trace);
}
