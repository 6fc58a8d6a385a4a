/* The frames of a trace that is still growing, each held against the pace of its set's latest. */
#pragma once

#include "analysis/frames/frames.h"

#define RECENT_FRAMES 256

struct running_set {
	const struct frame_set *set; /* NULL until it has a frame */
	int64_t recent[RECENT_FRAMES];
	uint64_t count, late;
	int64_t worst;
	/* These are 0 until there are frames enough to tell. */
	int64_t median, budget, late_after;
	bool has_new;
};

struct running_frame {
	struct frame_span span;
	bool late;
};

struct running_frames {
	struct frame_cutter cutter; /* read the trace into its sink */
	int64_t given_budget;
	ARRAY(struct running_set) sets;	   /* by index */
	ARRAY(struct running_frame) fresh; /* that have ended since the caller last emptied it */
};

/* Of the options it takes the source and the budget. `frames` must not move. */
void running_frames_init(struct running_frames *frames, const struct frame_options *options,
			 struct error *error);
/* Accepts zeroed frames. */
void running_frames_finish(struct running_frames *frames);

/* Call it after each slice of the trace. It sets the paces, and tells which fresh frames are late.
 */
void running_frames_settle(struct running_frames *frames);
/* Of the sets that have had a frame since `time`, the one that a user would ask about; or NULL. */
const struct running_set *running_frames_main(const struct running_frames *frames, int64_t time);
