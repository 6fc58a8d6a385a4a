/* The critical path of a frame: at each moment, what its thread was doing or who it waited for. */
#pragma once

#include "analysis/frames/verdicts/breakdown.h"
#include "analysis/frames/verdicts/frame_index.h"

/* Charges all the time from `start` to `end`. `thread` may be NULL. */
void path_charge(struct ledger *ledger, struct scene *scene, const struct thread *thread,
		 int64_t start, int64_t end);
