/* The latest slices of a stream (format/stream.h), of which any run can be written as a .dat file.
 */
#pragma once

#include <stdio.h>

#include "analysis/triggers/earlier_state.h"
#include "format/layout.h"
#include "format/stream.h"

struct history_slice {
	int64_t start, end;
	uint32_t command;
	uint8_t *bytes; /* its parts */
	size_t size;
};

struct history_thread {
	int64_t time;
	struct stream_thread thread;
};

struct history {
	struct error *error;
	struct buffer front; /* a .dat file without events */
	struct layout layout;
	int64_t start, end; /* of the whole stream so far */
	struct buffer sites, facts, symbols;
	struct earlier_state earlier; /* the owner fills it, as it reads the slices */
	ARRAY(struct history_slice) slices;
	ARRAY(struct history_thread) threads;
	uint64_t bytes;
	bool *follows_loss; /* by stream */
};

/* Reads the head, which follows the magic line. Call history_finish() even if it fails. */
bool history_open(struct history *history, FILE *stream, struct error *error);
void history_finish(struct history *history);

/* Waits for the next slice, and changes nothing else. False at the stream's end, and on failure. */
bool history_read_slice(struct history *history, FILE *stream, struct history_slice *slice);
/* Either takes over the slice. The second leaves a gap in its place. */
void history_keep(struct history *history, struct history_slice slice);
void history_leave_out(struct history *history, struct history_slice slice);
/* Drops the slices that end by `time`, and then more until they fit, but never the last. */
void history_forget(struct history *history, int64_t time, uint64_t most_bytes);

/* Walks a slice's pages, from a cursor over its bytes. */
bool history_next_page(const struct history *history, struct cursor *parts, uint32_t *stream,
		       struct text *page);
/*
 * Writes the slices that touch that time to an empty file, which `label` names in errors. With `to`
 * before `from`, the file has no events, and only what is known of the time before `from`.
 */
bool history_write(const struct history *history, int64_t from, int64_t to, int fd,
		   const char *label, struct error *error);
