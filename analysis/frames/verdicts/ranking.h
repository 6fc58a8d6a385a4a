/* Adds up the time that each cause cost. */
#pragma once

#include "analysis/frames/frames.h"

/* Starts zeroed but for its first three members. */
struct ranking {
	struct frames *frames;
	struct names *names; /* for the sentences that outlast their verdicts */
	struct error *error;
	struct map places; /* by set and key: the place in `causes`, in the arena */
	struct arena arena;
};

/* The frame must be a hitch, with its verdict. */
void ranking_add_frame(struct ranking *ranking, const struct frame *frame);
void ranking_add_slow_run(struct ranking *ranking, const struct frame_summary *summary,
			  const struct slow_run *run, const struct verdict *verdict);
/* Sorts the frames' causes, and frees the rest. */
void ranking_finish(struct ranking *ranking);
