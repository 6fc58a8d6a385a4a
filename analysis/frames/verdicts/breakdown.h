/* What a frame's time went to, and what that is in a usual frame. */
#pragma once

#include "analysis/frames/verdicts/frame_row.h"

/* How many of a set's frames show what is usual. */
#define USUAL_FRAMES 31
#define MAX_CHAIN (MAX_VERDICT_THREADS - 1)

/* Why the frame's thread did not get on, at some moment. */
struct reason {
	/* That thread, the one that it waited for, and so on. */
	const struct thread *chain[MAX_CHAIN];
	size_t length;
	const struct name *zone;      /* of the first, or NULL */
	const struct name *lock;      /* that one of them waited for, or NULL */
	enum activity activity;	      /* of the last */
	const struct name *last_zone; /* or NULL */
	const struct thread *rival;   /* that held the CPU or the GPU from the last; or NULL */
};

enum share_kind {
	SHARE_PLACE,	/* a cause in one zone */
	SHARE_DETAIL,	/* a reason, within a place */
	SHARE_FUNCTION, /* within a detail; it counts samples, not time */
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
	const struct name *function;
};

/* Starts zeroed but for its error. */
struct breakdown {
	struct error *error;
	ARRAY(struct share *) shares; /* parents first */
	struct map by_key;
	struct pool pool;
};

/* Starts zeroed. */
struct usual_frame {
	size_t frames;
	int64_t total_length;
	struct map amounts; /* by key */
};

enum frame_cause reason_cause(const struct reason *reason);
/* Whether it ends in a wait that programs use to pace themselves. */
bool reason_is_idle(const struct reason *reason);

/* Returns the reason's detail, or NULL on failure. */
struct share *breakdown_charge(struct breakdown *breakdown, const struct reason *reason,
			       int64_t time);
void breakdown_count_sample(struct breakdown *breakdown, struct share *detail,
			    const struct name *function);
void breakdown_clear(struct breakdown *breakdown);
void breakdown_finish(struct breakdown *breakdown);

/* Call it at most USUAL_FRAMES times. */
void usual_frame_learn(struct usual_frame *usual, const struct breakdown *breakdown,
		       int64_t length);
/* Sets each share's `usual`: its median over the frames that were learnt. */
void usual_frame_compare(const struct usual_frame *usual, struct breakdown *breakdown);
/* Leaves it zeroed. */
void usual_frame_finish(struct usual_frame *usual);
