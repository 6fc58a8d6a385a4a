/* Finds hitches that come back at a steady interval. */
#pragma once

#include "analysis/frames/frames.h"

/* One set's first hitches. Starts zeroed. */
struct hitches {
	ARRAY(struct hitch) hitches;
};

/* Late frames come in order. The verdict's culprit must last. */
void hitches_add(struct hitches *hitches, const struct frame *frame, struct error *error);
/* Adds to the summary's recurrences, and frees the hitches. */
void hitches_finish(struct hitches *hitches, struct frame_summary *summary, struct error *error);
