/* Scrubs a marker's text, and leaves its syntax whole. See docs/markers.md. */
#pragma once

#include "format/marked_stack.h"
#include "share/scrubber.h"

/* An end repeats up to 55 bytes of its zone's name, in whole characters. */
#define SHORTEST_CUT_NAME 52

/* "NAME<tab>SYNTAX", where the name is still escaped. */
struct zone_half {
	struct text name, syntax;
	uint64_t id;
};

bool split_begin(struct text marker, struct zone_half *begin);
/* False unless the marker is an end whose name may have been cut short. */
bool split_cut_end(struct text marker, struct zone_half *end);

/*
 * Replaces what `out` holds, and returns that. An end loses a name that may have been cut short,
 * since half of a path or of a user's name cannot be recognised.
 */
struct text scrub_marker(struct scrubber *scrubber, struct text marker, struct buffer *out);
/* False unless the marker is a call stack. That borrows `room`, of MAX_MARKER_LENGTH bytes. */
bool read_stack_marker(struct text marker, struct marked_stack *stack, char *room);
