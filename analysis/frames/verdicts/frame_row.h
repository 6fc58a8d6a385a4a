/* The rows that verdicts are made from, in one small form that can be set aside and sorted. */
#pragma once

#include "analysis/frames/frames.h"

/* What a thread was doing. */
enum activity {
	DOING_WORK,
	DOING_RECLAIM,
	DOING_COMPACTION,
	DOING_BUFFER_MOVE,
	AWAITING_CPU,
	AWAITING_THREAD,
	AWAITING_TIMER,
	AWAITING_DISPLAY,
	AWAITING_DISK,
	AWAITING_CPU_AFTER_DISK,
	AWAITING_NETWORK,
	AWAITING_FENCE, /* of no job that the trace has */
	AWAITING_OWN_JOB,
	AWAITING_OTHER_JOB,
	/* From here on, why we cannot tell. */
	UNSEEN_STATES,
	UNSEEN_LIFE, /* the trace has its states at other times */
	UNSEEN_THREAD,
	UNSEEN_WAKEUP,
	UNSEEN_INTERRUPT,
	UNSEEN_DEVICE,
	UNSEEN_CONTEXT,
	UNSEEN_SWITCH,
	UNSEEN_HOLDER, /* of a CPU that seems idle */
	UNSEEN_EVENTS,
	UNSEEN_END,
	UNSEEN_DEATH,
	UNSEEN_TOO_LONG,
	UNSEEN_GROWTH,
	ACTIVITY_COUNT,
};

enum row_kind {
	ROW_STRETCH,
	ROW_ZONE,
	ROW_STALL,
	ROW_SAMPLE,
	ROW_WAIT_SAMPLE,
	ROW_LOCK_WAIT,
	ROW_JOB,
	ROW_STAY, /* a running stretch, looked up by its CPU */
	ROW_KIND_COUNT,
};

struct frame_row {
	int64_t start, end;
	const struct thread *thread; /* NULL for a job with no owner */
	const struct thread *other;  /* that ended a wait, or held a lock */
	union {
		const struct name *name; /* of a zone, a function or a lock */
		int64_t submit;		 /* of a job */
	};
	uint32_t place; /* a CPU, or a job's queue */
	uint8_t kind;
	uint8_t activity;
};

static inline bool is_unseen(enum activity activity)
{
	return activity >= UNSEEN_STATES;
}

static inline bool in_one_process(const struct thread *a, const struct thread *b)
{
	return a && b && (a == b || (a->pid != NO_ID && a->pid == b->pid));
}
