/* What a frame's time went to, and what that is in a usual frame. */
#pragma once

#include "analysis/frames/verdicts/frame_row.h"

/* How many of a set's frames show what is usual. */
#define USUAL_FRAMES 31
#define MAX_CHAIN (MAX_VERDICT_THREADS - 1)

enum manner {
	BY_SLEEPING,
	BY_SPINNING,
	BY_POLLING,
};

/* Why the frame's thread did not get on, at some moment. */
struct reason {
	/* That thread, the one that it waited for, and so on. */
	const struct thread *chain[MAX_CHAIN];
	size_t length;
	const struct zone_site *zone;	   /* of the first, or NULL */
	const struct name *lock;	   /* that one of them waited for, or NULL */
	enum activity activity;		   /* of the last */
	const struct zone_site *last_zone; /* or NULL */
	const struct name
		*device; /* the handler or the cgroup that the activity is about; or NULL */
	const struct thread *rival; /* that held the CPU or the GPU from the last; or NULL */
	enum manner manner;	    /* in which the first waited */
};

enum share_kind {
	SHARE_PLACE,	/* a cause in one zone */
	SHARE_DETAIL,	/* a reason, within a place */
	SHARE_GPU_PASS, /* beside the frame's time; its reason's `device` is its name */
	SHARE_ROW,	/* of a comparison */
};

/* Time for which a clock's speed is known, and its product with that speed. */
struct clocked_time {
	double time, cycles;
};

struct share {
	enum share_kind kind;
	uint64_t key; /* the same in every frame */
	struct share *parent;
	enum frame_cause cause;
	int64_t amount, usual;
	int64_t growth, excused; /* for whoever judges */
	struct reason reason;	 /* of its longest piece */
	int64_t longest;
	struct clocked_time clock;
	const struct call_node *call; /* of a comparison's row, or NULL */
};

struct detail_sample {
	const struct share *detail;
	const struct call_node *stack;
	int64_t weight; /* 1 on a CPU, and for a wait its time */
};

/* Starts zeroed but for its error. */
struct breakdown {
	struct error *error;
	size_t frames;		      /* that it holds, added up */
	ARRAY(struct share *) shares; /* parents first */
	ARRAY(struct detail_sample) samples;
	ARRAY(struct path_piece) path;
	const struct name *too_hot; /* what reached its temperature limit meanwhile, or NULL */
	struct map by_key;
	struct pool pool;
};

/* Starts zeroed. */
struct usual_frame {
	size_t frames;
	int64_t total_length;
	struct map amounts; /* by key */
	struct map weights; /* of samples; see hot_function.c */
	struct clocked_time cpu_clock, gpu_clock;
};

enum frame_cause reason_cause(const struct reason *reason);
/* Whether it ends in a wait that programs use to pace themselves. */
bool reason_is_idle(const struct reason *reason);

/* Whether samples show what the detail's thread, or its rival, was running. */
bool detail_runs(const struct share *detail);
/* By name, since a program may start a new thread for the same work in each frame. */
uint64_t thread_key(const struct thread *thread);

/* These two return the share, or NULL if there is no room. For a reason that is its detail. */
struct share *breakdown_add(struct breakdown *breakdown, enum share_kind kind, uint64_t key,
			    struct share *parent, int64_t amount);
struct share *breakdown_charge(struct breakdown *breakdown, const struct reason *reason,
			       int64_t time);
void breakdown_clear(struct breakdown *breakdown);
void breakdown_finish(struct breakdown *breakdown);

/* Call it at most USUAL_FRAMES times. */
void usual_frame_learn(struct usual_frame *usual, const struct breakdown *breakdown,
		       int64_t length);
/* Sets each share's `usual`: its median over the frames that were learnt, or for a call its mean.
 */
void usual_frame_compare(const struct usual_frame *usual, struct breakdown *breakdown);
/* Leaves it zeroed. */
void usual_frame_finish(struct usual_frame *usual);
