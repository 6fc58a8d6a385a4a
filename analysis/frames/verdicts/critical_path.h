/* The critical path of a frame: at each moment, what its thread was doing or who it waited for. */
#pragma once

#include "analysis/frames/verdicts/breakdown.h"
#include "analysis/frames/verdicts/frame_index.h"

/* Charges all the time from `start` to `end`. `thread` may be NULL. */
void critical_path_charge(struct breakdown *breakdown, struct frame_index *index,
			  const struct thread *thread, int64_t start, int64_t end);
