/*
 * Reads a recording into a sink while it is being made, one slice of time after another. Like a
 * file, each slice is surveyed and then read, so the facts and threads are those of all so far.
 */
#pragma once

#include "format/thread_identity.h"
#include "parser/timeline/timeline.h"

struct growing_trace;

struct growing_options {
	/* It cannot have `needs_nesting`, which waits for the trace's end, and gets no samples. */
	struct sink *sink;
	/* Whether it wants the records of a kind that makes no other rows; or NULL for none. */
	bool (*wants_records)(struct sink *sink, const struct event_kind *kind);
	/* For threads that the records do not describe; or NULL. */
	struct thread_identity (*look_up)(int32_t tid);
};

/* `front` is a .dat file without events, which is copied. Returns NULL on failure. */
struct growing_trace *growing_trace_open(struct text front, struct growing_options options,
					 struct error *error);
/* Hands nothing more to the sink. Accepts NULL. */
void growing_trace_close(struct growing_trace *trace);

/* Only copies. Each of the recorder's streams (STREAMS_PER_CPU) must come in order. */
void growing_trace_add_page(struct growing_trace *trace, uint32_t stream, struct text page);
/* Fills in what is not known of a thread yet. */
void growing_trace_add_thread(struct growing_trace *trace, int32_t tid, int32_t pid,
			      struct text name);
/* Reads what has been added up to `time`. `sites` is the batches' table, which may only grow. */
void growing_trace_advance(struct growing_trace *trace, int64_t time, struct text sites);

/* It lasts until the trace is compacted. */
struct timeline *growing_trace_timeline(struct growing_trace *trace);
/* How many names, threads, gaps and open zones it remembers. */
size_t growing_trace_size(const struct growing_trace *trace);
/*
 * Bounds memory, if it is called after each slice. Once that size and `held`, the caller's own,
 * have grown enough, it moves the open zones and their threads to a new catalog, and returns true.
 * The caller must then exchange the names and threads that it holds, with catalog_carry_name() and
 * thread_carry(), and drop what it keeps by their indexes. The old ones last until the next call.
 */
bool growing_trace_compact(struct growing_trace *trace, size_t held);
