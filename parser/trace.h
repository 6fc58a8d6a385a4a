/* Reads any supported file into a sink. */
#pragma once

#include "common/cursor.h"
#include "parser/model.h"
#include "parser/progress.h"

struct trace;

/* Zeroed, it reads a file that holds one trace, quietly. */
struct trace_options {
	const char *member;	   /* of an archive, or NULL */
	struct progress *progress; /* or NULL */
	struct stack_namer *namer; /* or NULL */
};

/*
 * Opens a file, or standard input for "-", and surveys it in a first pass. Returns NULL on
 * failure. `error` must outlive the trace: reading reports to it too.
 */
struct trace *trace_open(const char *path, struct trace_options options, struct error *error);
const struct trace_facts *trace_facts(const struct trace *trace);
/*
 * Has the next pass, whoever asks for it, also feed this sink. The sink must last until then, or
 * until the error is set. It gets the same rows as from a pass of its own.
 */
void trace_subscribe(struct trace *trace, struct sink *sink, const struct filter *filter);
/*
 * Feeds the sinks that have subscribed, if there are any. That takes one pass, unless their needs
 * conflict (timeline/fan_out.h). It stops early when anyone sets the error.
 */
bool trace_read_subscribed(struct trace *trace);
/* Both of those. May be called again. */
bool trace_read(struct trace *trace, struct sink *sink, const struct filter *filter);
/* The parts of our own option in a .dat file; else empty. */
struct cursor trace_private_parts(const struct trace *trace);
/* The state of the format's own reader, or NULL if the trace is in another format. */
void *trace_reader(const struct trace *trace, const char *format);
/* Whether `path` names the file being read. */
bool trace_is_file(const struct trace *trace, const char *path);
void trace_close(struct trace *trace);
