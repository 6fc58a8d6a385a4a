/* Picks from a late frame's breakdown what grew against the usual frame. */
#pragma once

#include "analysis/frames/verdicts/breakdown.h"

struct finding {
	enum frame_cause cause;
	struct reason reason;
	int64_t time, usual;
	const struct name *function; /* or NULL */
	bool is_mostly_function;     /* it has most of the samples that were added */
};

struct blame {
	struct finding main;
	struct finding second; /* its time is 0 unless it grew at least half as much */
	bool is_usual;	       /* nothing grew much: a usual frame is over the budget too */
};

/* The thread to name for `preempted`, `blocked` and the GPU causes; else NULL. */
const struct thread *reason_culprit(const struct reason *reason);

/* The breakdown must hold that frame. */
struct blame blame_frame(struct breakdown *breakdown, const struct usual_frame *usual,
			 const struct frame *frame);
