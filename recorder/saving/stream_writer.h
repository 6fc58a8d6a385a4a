/*
 * Writes a recording as a stream (format/stream.h) while it is being made. If the reader falls
 * behind, whole slices are left out, and the stream shows a gap there.
 */
#pragma once

#include "recorder/page_tap.h"

struct stream_totals {
	int64_t left_out; /* the time of the slices that the reader had no room for */
	int errnum; /* why the rest could not be written, or 0; EPIPE if the reader has gone */
};

struct stream_writer;

/* Borrows the descriptor, and makes it non-blocking. NULL on failure. */
struct stream_writer *stream_writer_create(int fd, struct error *error);
struct page_observer *stream_writer_observer(struct stream_writer *writer);
/* Waits until all is written, or the reader has taken nothing for two seconds. Frees the writer. */
struct stream_totals stream_writer_finish(struct stream_writer *writer);
