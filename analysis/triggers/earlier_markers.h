/*
 * Markers that a program writes once, and that hold from then on: threads' names, and facts.
 * A snapshot carries those that came before its pages, in parts of the private option.
 */
#pragma once

#include "parser/timeline/timeline.h"

/* Starts zeroed. */
struct lasting_markers {
	ARRAY(struct lasting_marker *) markers; /* oldest first */
};

void lasting_markers_finish(struct lasting_markers *lasting);

/* Keeps the marker, given as it was written, if it is of a lasting kind. */
void lasting_markers_take(struct lasting_markers *lasting, const struct message *marker,
			  struct error *error);
void lasting_markers_note_exit(struct lasting_markers *lasting, int32_t tid, int64_t time);
/* Forgets those that had ceased to hold by `time`. */
void lasting_markers_forget(struct lasting_markers *lasting, int64_t time);
/* Appends a part for each one that held at `time` or later. */
void lasting_markers_put_parts(const struct lasting_markers *lasting, int64_t time,
			       struct buffer *out);
