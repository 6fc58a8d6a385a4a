/* One frame beside a usual one: its zones, calls and waits, and what else ran. */
#pragma once

#include "analysis/frames/verdicts/breakdown.h"
#include "analysis/frames/verdicts/frame_index.h"

/* Starts zeroed but for the errors of its breakdowns. */
struct comparison {
	/* The frame's own first. Calls are shown for all, and zones for those that have any. */
	const struct thread *threads[MAX_VERDICT_THREADS];
	size_t thread_count;
	uint32_t cpus;
	struct breakdown sections[COMPARED_SECTION_COUNT];
	struct usual_frame usual[COMPARED_SECTION_COUNT];
};

/* Both take the frame that the index is open on, and its critical path. */
void comparison_learn(struct comparison *comparison, struct frame_index *index,
		      const struct breakdown *path);
void comparison_make(struct comparison *comparison, struct frame_index *index,
		     const struct breakdown *path, struct frames *frames, struct names *names);
void comparison_finish(struct comparison *comparison);
