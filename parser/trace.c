#include "parser/trace.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "parser/input.h"

/* Text comes last, because it has no magic number. */
static const struct input_format *const formats[] = {
	&dat_format,
	&etl_format,
	&text_format,
};

struct trace {
	struct input input;
	const struct input_format *format;
	void *reader;
	struct catalog catalog;
};

static bool open_container(struct trace *trace)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (formats[i]->recognise(trace->input.bytes)) {
			trace->format = formats[i];
			trace->catalog.facts.format = formats[i]->name;
			trace->reader = formats[i]->open(&trace->input, &trace->catalog);
			return trace->reader;
		}
	}
	return error_set(trace->catalog.error,
			 "not a trace: it is no trace-cmd .dat file, ETL file or ftrace text");
}

struct trace *trace_open(const char *path, struct error *error)
{
	struct trace *trace = allocate(1, sizeof(*trace), error);
	struct sink nothing = { 0 };

	if (!trace)
		return NULL;
	catalog_init(&trace->catalog, error);
	if (input_open(&trace->input, path, error) && open_container(trace) &&
	    trace_read(trace, &nothing, &KEEP_EVERYTHING)) {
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
	struct timeline timeline;

	timeline_init(&timeline, &trace->catalog, sink, filter);
	if (!timeline.error->failed)
		trace->format->read(trace->reader, &timeline);
	timeline_finish(&timeline);
	return !timeline.error->failed;
}

bool trace_is_file(const struct trace *trace, const char *path)
{
	struct stat ours, other;

	return fstat(trace->input.fd, &ours) == 0 && stat(path, &other) == 0 &&
	       ours.st_dev == other.st_dev && ours.st_ino == other.st_ino;
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	if (trace->reader)
		trace->format->close(trace->reader);
	catalog_finish(&trace->catalog);
	input_close(&trace->input);
	free(trace);
}
