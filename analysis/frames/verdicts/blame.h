/* Picks from a late frame's breakdown what grew against the usual frame. */
#pragma once

#include "analysis/frames/verdicts/gpu_passes.h"
#include "analysis/frames/verdicts/hot_function.h"

struct finding {
	enum frame_cause cause;
	struct reason reason;
	int64_t time, usual;
	struct hot_function hot;
	struct grown_pass pass;
	enum work_kind work;
	double clock, usual_clock;  /* in MHz, for WORK_LOW_CLOCK */
	const struct name *too_hot; /* likewise; or NULL */
};

struct blame {
	struct finding main;
	struct finding second; /* its time is 0 unless it grew at least half as much */
	bool is_usual;	       /* nothing grew much: a usual frame is over the budget too */
};

/* The thread to name for `preempted`, `blocked` and the GPU causes; else NULL. */
const struct thread *reason_culprit(const struct reason *reason);

/* What the frames in a breakdown are held against. */
struct frame_bounds {
	const struct thread *thread;
	int64_t length; /* their mean */
	int64_t budget, late_after;
};

struct blame blame_frame(struct breakdown *breakdown, const struct usual_frame *usual,
			 const struct frame_bounds *bounds);
