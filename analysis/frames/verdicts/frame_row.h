/* The rows that verdicts are made from, in one small form that can be set aside and sorted. */
#pragma once

#include "analysis/frames/verdicts/sites.h"

/* What a thread was doing. */
enum activity {
	DOING_WORK,
	DOING_RECLAIM,
	DOING_COMPACTION,
	DOING_BUFFER_MOVE,
	DOING_INTERRUPT,
	AWAITING_CPU,
	AWAITING_QUOTA,
	AWAITING_THREAD,
	AWAITING_TIMER,
	AWAITING_DISPLAY,
	AWAITING_DISK,
	AWAITING_CPU_AFTER_DISK,
	AWAITING_NETWORK,
	AWAITING_DEVICE,
	AWAITING_FENCE,		/* of no job that the trace has */
	AWAITING_GPU_INTERRUPT, /* which may be a vblank's too */
	AWAITING_GPU_CALL,	/* in a call of the graphics API that waits */
	AWAITING_OWN_JOB,
	AWAITING_OTHER_JOB,
	/* From here on, why we cannot tell. */
	UNSEEN_STATES,
	UNSEEN_LIFE, /* the trace has its states at other times */
	UNSEEN_THREAD,
	UNSEEN_WAKEUP,
	UNSEEN_INTERRUPT,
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
	/* These belong to a thread. */
	ROW_STRETCH,
	ROW_ZONE,
	ROW_STALL,
	ROW_SAMPLE,
	ROW_WAIT_SAMPLE,
	ROW_LOCK_WAIT,
	ROW_FIBER_RUN, /* see fiber_runs.h */
	/* These to their `place`. */
	ROW_STAY, /* a running stretch, by its CPU */
	ROW_CPU_CLOCK,
	ROW_GPU_CLOCK,
	ROW_TOO_HOT,
	/* So do these, which may overlap. */
	ROW_JOB,	/* all in one list */
	ROW_GPU_PASS,	/* likewise: a GPU zone */
	ROW_THROTTLING, /* likewise: the time between two readings in which a cgroup was held back
			 */
	ROW_WORK_END,	/* by process: a thread ended a long zone, or began to wait for work */
	ROW_SERVED,	/* by wineserver: it woke a thread, which had slept since `amount` */
	ROW_WHOLE_ZONE, /* by thread, for a comparison */
	ROW_KIND_COUNT,
};

struct frame_row {
	int64_t start, end;
	const struct thread *thread; /* NULL for a job with no owner, and for the machine's rows */
	union {
		const struct thread *other; /* that ended a wait, or held a lock */
		int64_t amount;		    /* a clock in MHz, or the time that was held back */
	};
	union {
		const struct name *name; /* of a lock, a handler, a cgroup or a pass */
		const struct zone_site *zone;
		const struct call_node *stack;
		int64_t submit; /* of a job */
	};
	uint32_t place; /* a CPU, a job's queue, a process or a thread */
	uint8_t kind;
	uint8_t activity;
};

static inline bool rows_may_overlap(enum row_kind kind)
{
	return kind >= ROW_JOB;
}

static inline bool is_on_cpu(enum activity activity)
{
	return activity < AWAITING_CPU;
}

static inline bool is_unseen(enum activity activity)
{
	return activity >= UNSEEN_STATES;
}

static inline bool in_one_process(const struct thread *a, const struct thread *b)
{
	return a && b && (a == b || (a->pid != NO_ID && a->pid == b->pid));
}
