/* Each frame's GPU time, what set its length, and when it was shown. See docs/frames.md. */
#pragma once

#include "analysis/frames/frames.h"
#include "common/sorter.h"

struct evidence;

/* Of one batch of frames, which are those of its evidence. */
struct balance {
	struct error *error;
	ARRAY(struct set_balance) sets;
	struct map sets_of_process; /* the first; each leads to the next */
	struct sorter jobs;	    /* by their starts */
	ARRAY(struct shown_flip) flips;
	ARRAY(uint8_t) zone_kinds; /* by name */
};

/* Call it once the evidence has all its frames. */
void balance_open(struct balance *balance, const struct evidence *evidence, struct error *error);
void balance_add_job(struct balance *balance, const struct job *job);
void balance_add_zone(struct balance *balance, const struct zone *zone);
void balance_add_flip(struct balance *balance, const struct flip *flip);
void balance_close(struct balance *balance);

/* For each of a set's frames in turn, once it has its parts. `index` counts within the batch. */
void balance_fill(struct balance *balance, size_t index, struct frame *frame);
/* Accepts a zeroed one. */
void balance_finish(struct balance *balance);
