/*
 * Markers that a program writes once, and that hold from then on: threads' names, and facts.
 * A snapshot carries those that came before its pages, in parts of the private option.
 */
#pragma once

#include "parser/timeline/timeline.h"

/* Starts zeroed. */
struct earlier_markers {
	ARRAY(struct earlier_marker *) markers; /* oldest first */
};

void earlier_markers_finish(struct earlier_markers *earlier);

/* Keeps the marker, given as it was written, if it is of a earlier kind. */
void earlier_markers_take(struct earlier_markers *earlier, const struct message *marker,
			  struct error *error);
void earlier_markers_note_exit(struct earlier_markers *earlier, int32_t tid, int64_t time);
/* Forgets those that had ceased to hold by `time`. */
void earlier_markers_forget(struct earlier_markers *earlier, int64_t time);
/* Appends a part for each one that held at `time` or later. */
void earlier_markers_put_parts(const struct earlier_markers *earlier, int64_t time,
			       struct buffer *out);
