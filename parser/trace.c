#include "parser/trace.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "parser/timeline/fan_out.h"
#include "parser/unpack/search.h"

struct trace {
	struct stat origin; /* of the file that was named, which may be an archive */
	struct input input;
	const struct input_format *format;
	void *reader;
	struct catalog catalog;
	ARRAY(struct subscriber) subscribers;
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
	trace->catalog.namer = options.namer;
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

static void run_pass(struct trace *trace, const struct subscriber *subscribers, size_t count)
{
	struct progress *progress = trace->input.progress;
	struct fan_out *fan_out = NULL;
	struct timeline timeline;

	if (count == 1)
		timeline_init(&timeline, &trace->catalog, subscribers->sink, &subscribers->filter);
	else if (!(fan_out = fan_out_start(&timeline, &trace->catalog, subscribers, count)))
		return;
	if (progress)
		progress->pass++;
	progress_begin(progress, trace->input.size);
	if (!timeline.error->failed)
		trace->format->read(trace->reader, &timeline);
	if (trace->input.is_damaged)
		timeline_gap(&timeline, (struct gap){ NO_TIME, NO_TIME, NO_ID, 0, "damaged" });
	timeline_finish(&timeline);
	fan_out_destroy(fan_out);
	progress_end(progress);
}

/* Moves to the front those that can share a pass with the first, and returns their number. */
static size_t choose_for_pass(struct subscriber *waiting, size_t count)
{
	size_t chosen = 1;

	for (size_t i = 1; i < count; i++) {
		const struct subscriber next = waiting[i];
		bool fits = true;

		for (size_t j = 0; j < chosen; j++)
			fits &= subscribers_can_share(&waiting[j], &next);
		if (fits) {
			waiting[i] = waiting[chosen];
			waiting[chosen++] = next;
		}
	}
	return chosen;
}

void trace_subscribe(struct trace *trace, struct sink *sink, const struct filter *filter)
{
	struct subscriber *slot = array_push(&trace->subscribers, trace->catalog.error);

	if (slot)
		*slot = (struct subscriber){ sink, *filter };
}

bool trace_read_subscribed(struct trace *trace)
{
	const struct error *error = trace->catalog.error;

	for (size_t done = 0, count; done < trace->subscribers.count && !error->failed;
	     done += count) {
		struct subscriber *waiting = trace->subscribers.items + done;

		count = choose_for_pass(waiting, trace->subscribers.count - done);
		run_pass(trace, waiting, count);
	}
	trace->subscribers.count = 0;
	return !error->failed;
}

bool trace_read(struct trace *trace, struct sink *sink, const struct filter *filter)
{
	trace_subscribe(trace, sink, filter);
	return trace_read_subscribed(trace);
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
	free(trace->subscribers.items);
	free(trace);
}
