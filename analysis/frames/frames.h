/* Frames, their budget, and why each late one was late. docs/frames.md has the rules. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/frames/source.h"
#include "parser/trace.h"

/* How the frame's thread spent its time. */
enum frame_part {
	PART_RUNNING,
	PART_RUNNABLE,
	PART_BLOCKED,
	PART_SLEEP,
	PART_IO,
	PART_GPU,
	PART_UNKNOWN,
	FRAME_PART_COUNT,
};

enum frame_cause {
	CAUSE_CPU,
	CAUSE_PREEMPTED,
	CAUSE_BLOCKED,
	CAUSE_SLEEP,
	CAUSE_IO,
	CAUSE_MEMORY,
	CAUSE_GPU,
	CAUSE_GPU_QUEUE,
	CAUSE_UNKNOWN,
	CAUSE_COUNT,
};

enum budget_origin {
	BUDGET_GIVEN,
	BUDGET_DISPLAY,
	BUDGET_MEDIAN,
	BUDGET_ASSUMED,
};

#define MAX_VERDICT_THREADS 10

/* Zeroed, it chooses both. */
struct frame_options {
	struct frame_source source;
	int64_t budget;
	int64_t late_beyond;	   /* a longer frame is late, whatever the budget; or 0 */
	int64_t unfinished_beyond; /* a longer unfinished frame counts, even if it is not late; or 0
				    */
};

struct verdict {
	enum frame_cause cause;
	int64_t time;  /* that the culprit took in this frame */
	int64_t usual; /* and in a usual one */
	/* Each may be empty. Like `sentence` they hold users' text, unescaped. */
	struct text culprit;
	struct text zone; /* that the frame's thread was in */
	struct text
		function; /* from samples: what the culprit ran, or the call that it waited in */
	struct text lock;
	/* blocked 47.9 ms in "load_mesh", waiting for thread "streamer", which was ... */
	struct text sentence;
	/* The frame's own first, then those that it waited for, in order. */
	const struct thread *threads[MAX_VERDICT_THREADS];
	size_t thread_count;
};

/* Hitches that come back at a steady interval. */
struct recurrence {
	int64_t period;
	uint64_t count;
	enum frame_cause cause; /* CAUSE_COUNT if they have several */
	struct text culprit;
};

/* One set's frames within the filter. */
struct frame_summary {
	const struct frame_set *set;
	size_t place; /* in `summaries` */
	bool is_main; /* a rule that names no set is about it */
	int64_t budget;
	enum budget_origin budget_origin;
	int64_t late_after; /* a longer frame is late: the budget, and ordinary jitter */
	uint64_t count;
	uint64_t unjudged, unfinished;	 /* of those; the first lack events */
	struct distribution durations;	 /* of all but the unjudged */
	int64_t median, p95, p99, worst; /* NO_TIME if there are none */
	int64_t slowest_percent;	 /* their mean length, whose inverse is the "1% low" */

	/* These are final only when frames_judge() has returned. */
	uint64_t late, late_by_cause[CAUSE_COUNT];
	ARRAY(struct recurrence) recurrences;
};

struct frame {
	struct frame_span span;
	const struct frame_summary *summary;
	int64_t parts[FRAME_PART_COUNT]; /* they add up to its length */
	bool late;
	const struct verdict *verdict; /* of a late frame, from frames_judge(); else NULL */
};

struct frames {
	struct frame_source source; /* that was asked for */
	bool exist;		    /* the whole trace has some */
	/* One for each set that has frames within the filter, the main one first. */
	ARRAY(struct frame_summary) summaries;
	struct frame_store *store; /* private */
	struct judge *judge;	   /* private */
};

/* The frame and its verdict last for the call. */
typedef void frame_visit(void *context, const struct frame *frame);

/*
 * Finds the frames, and sets the budgets and percentiles. The filter selects frames by time and
 * process, and changes none. Call frames_finish() even if it fails. `frames` must not move.
 */
bool frames_find(struct frames *frames, struct trace *trace, const struct filter *filter,
		 const struct frame_options *options, struct error *error);
/* Visits the frames in the order of their ends, cheaply: all their time is PART_UNKNOWN. */
bool frames_list(struct frames *frames, frame_visit *visit, void *context);
/* The same with parts and verdicts, for which it reads the trace again. Call it at most once. */
bool frames_judge(struct frames *frames, frame_visit *visit, void *context);

/*
 * For a caller that shares its passes with other sinks. Each sink must get all of the trace,
 * unfiltered. frames_open(), a pass and frames_settle() are frames_find(). A second pass into
 * frames_evidence() spares frames_judge() its own. A sink is NULL on failure, and the second also
 * where no pass is needed.
 */
struct sink *frames_open(struct frames *frames, struct trace *trace, const struct filter *filter,
			 const struct frame_options *options, struct error *error);
bool frames_settle(struct frames *frames);
struct sink *frames_evidence(struct frames *frames);

/* Accepts zeroed frames. */
void frames_finish(struct frames *frames);

/* As in the frames table: "running", "gpu-queue"; and "given", "display" and so on. */
const char *frame_part_name(enum frame_part part);
const char *frame_cause_name(enum frame_cause cause);
const char *budget_origin_name(enum budget_origin origin);
