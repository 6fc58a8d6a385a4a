/* Which of the passes that a program labels on the GPU grew in a late frame. */
#pragma once

#include "analysis/frames/verdicts/breakdown.h"
#include "analysis/frames/verdicts/frame_index.h"

struct grown_pass {
	const struct name *name; /* NULL if there is none */
	int64_t time, usual;
};

/* Adds the passes of the thread's process that ended in the index's frame. */
void gpu_passes_charge(struct breakdown *breakdown, struct frame_index *index,
		       const struct thread *thread);
/* The innermost that holds most of the passes' growth, if that is much of the frame's `growth`. */
struct grown_pass gpu_passes_find(const struct breakdown *breakdown, int64_t growth);
