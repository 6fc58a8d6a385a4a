/* A thread that spins or polls gets no wakeup, so only the timing shows whom it waited for. */
#pragma once

#include "analysis/frames/verdicts/frame_index.h"

/* How far apart it may be that one thread says it is done, and that it stops working. */
#define WORK_END_SLACK (500 * NS_PER_US)

struct busy_wait {
	struct period period;
	const struct thread *awaited;
	bool polls; /* else it spins */
};

/* Finds the thread's first one within the period. */
bool busy_wait_find(struct frame_index *index, const struct thread *thread, struct period period,
		    struct busy_wait *wait);
