/* Scrubs a marker's text, and leaves its syntax whole. See docs/markers.md. */
#pragma once

#include "format/marked_stack.h"
#include "share/scrubber.h"

/* Replaces what `out` holds, and returns that. */
struct text scrub_marker(struct scrubber *scrubber, struct text marker, struct buffer *out);
/* False unless the marker is a call stack. That borrows `room`, of MAX_MARKER_LENGTH bytes. */
bool read_stack_marker(struct text marker, struct marked_stack *stack, char *room);
