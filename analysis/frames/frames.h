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
	CAUSE_THROTTLED,
	CAUSE_INTERRUPTS,
	CAUSE_UNKNOWN,
	CAUSE_COUNT,
};

/* The frames table's `activity`. Where a stack shows several, the earliest here is the one. */
enum work_kind {
	WORK_UNKNOWN,
	WORK_SHADER_COMPILE,
	WORK_GARBAGE_COLLECTION,
	WORK_LIBRARY_LOAD,
	WORK_DECODING,
	WORK_UPLOAD,
	WORK_PAGE_FAULTS,
	WORK_ALLOCATION,
	WORK_LOW_CLOCK,
	WORK_KIND_COUNT,
};

/* What set a frame's length. */
enum frame_bound {
	BOUND_UNKNOWN,
	BOUND_CPU,
	BOUND_GPU,
	BOUND_PACED,
	BOUND_COUNT,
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
	int64_t late_beyond; /* a longer frame is late, whatever the budget; or 0 */
	/* A longer unfinished frame counts, even if it is not late; or 0. */
	int64_t unfinished_beyond;
	/* Whether frames_judge() sets that frame of the first set beside a usual one. */
	bool compares;
	uint64_t compared_index;
};

/* For some time, a frame could go on only when this thread did. */
struct path_piece {
	int64_t start, end;
	const struct thread *thread;
};

struct verdict {
	enum frame_cause cause;
	enum work_kind work;
	int64_t time;  /* that the culprit took in this frame */
	int64_t usual; /* and in a usual one */
	/* Each may be empty. Like the sentences they hold users' text, unescaped. */
	struct text culprit;
	struct text zone;     /* that the frame's thread was in */
	struct text function; /* the deepest that holds most of the growth */
	struct text caller;   /* the program's own, above it */
	struct text lock;
	double function_share;
	/* blocked 47.9 ms in "load_mesh", waiting for thread "streamer", which was ... */
	struct text sentence;
	/* The same without figures, so that it can stand for many frames. */
	struct text gist;
	uint64_t key; /* the same for verdicts that one fix would mend */
	/* The frame's own first, then those that it waited for, in order. */
	const struct thread *threads[MAX_VERDICT_THREADS];
	size_t thread_count;
	const struct path_piece *path; /* in order; a long one lacks its shortest pieces */
	size_t path_length;
};

/* Seconds in which nearly every frame of a set was slow. */
struct slow_run {
	int64_t start, end;
	uint64_t first, last;	      /* the frames' indexes */
	int64_t median, late_after;   /* a longer frame is a hitch even here */
	int64_t usual_from, usual_to; /* the lengths of a usual frame of it */
	uint32_t index;		      /* among those of all sets */
	/* Within the filter: */
	uint64_t count;
	int64_t cost;	      /* over the set's budget, without its hitches */
	struct text sentence; /* what its frames spent that on; from frames_judge() */
};

/* All the late frames, or a slow run, that one fix would mend. */
struct ranked_cause {
	int64_t cost; /* the time by which they were over their budgets */
	uint64_t count;
	const struct frame_summary *summary;
	const struct slow_run *slow_run; /* or NULL */
	uint64_t worst_index;
	int64_t worst_cost;
	/* As in the verdict of that frame. */
	enum frame_cause cause;
	enum work_kind work;
	struct text culprit, function, caller, gist;
};

enum comparison_section {
	COMPARED_ZONES,
	COMPARED_CALLS,
	COMPARED_WAITS,
	COMPARED_WAITING_CALLS, /* of the frame's own thread */
	COMPARED_OTHERS,	/* the other threads that ran */
	COMPARED_SECTION_COUNT,
};

struct comparison_row {
	enum comparison_section section;
	uint32_t depth; /* in a tree, whose parents come first */
	struct text name;
	struct text place; /* FILE:LINE, a module or a process; or empty */
	int64_t time, usual;
};

/* Hitches that come back at a steady interval. */
struct recurrence {
	int64_t period;
	uint64_t count;
	enum frame_cause cause; /* CAUSE_COUNT if they have several */
	struct text culprit;
};

#define HISTOGRAM_BINS 10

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
	int64_t slowest_permille;
	int64_t mean_change;	    /* in length, from one frame to the next; or NO_TIME */
	int64_t lost;		    /* by which late frames and slow runs were over the budget */
	int64_t idle, longest_idle; /* that was left out */
	uint64_t histogram[HISTOGRAM_BINS];
	struct slow_run *slow_runs; /* also those outside the filter */
	size_t slow_run_count;

	/* These are final only when frames_judge() has returned. */
	uint64_t late, late_by_cause[CAUSE_COUNT];
	ARRAY(struct recurrence) recurrences;
	uint64_t by_bound[BOUND_COUNT];
	struct distribution gpu_busy, until_displayed;
	uint64_t dropped, shown_unevenly;
};

struct frame {
	struct frame_span span;
	const struct frame_summary *summary;
	int64_t parts[FRAME_PART_COUNT]; /* they add up to its length */
	int64_t budget;			 /* in a slow run its median, unless a budget was given */
	int64_t cost;			 /* by which a hitch was over that pace; else 0 */
	int64_t left_out;		 /* the idle time next to it */
	const struct slow_run *slow_run; /* or NULL */
	bool late;
	bool is_hitch; /* it is late, and not only because its whole run is over a given budget */
	const struct verdict *verdict; /* of a late frame, from frames_judge(); else NULL */

	/* These are known only to frames_judge(), and both times may be NO_TIME. */
	int64_t gpu_busy;	 /* with the work that was submitted during it */
	int64_t until_displayed; /* from its present */
	enum frame_bound bound;
	bool is_dropped;	/* a later frame took its flip */
	bool is_shown_unevenly; /* it was presented in time, and shown late */
};

struct frames {
	struct frame_source source; /* that was asked for */
	bool exist;		    /* the whole trace has some */
	/* One for each set that has frames within the filter, the main one first. */
	ARRAY(struct frame_summary) summaries;
	/* From frames_judge(): of the main sets, the costliest first. */
	ARRAY(struct ranked_cause) causes;
	ARRAY(struct comparison_row) comparison;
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
/*
 * Frames can be judged only once, so a caller may want them twice. Settling flips, or frames on
 * demand, takes a pass of its own, which the two then share. `twin` may be NULL.
 */
bool frames_settle_twins(struct frames *frames, struct frames *twin);

/* Accepts zeroed frames. */
void frames_finish(struct frames *frames);

/* As in the frames table: "running", "gpu-queue"; and "given", "display" and so on. */
const char *frame_part_name(enum frame_part part);
const char *frame_cause_name(enum frame_cause cause);
const char *budget_origin_name(enum budget_origin origin);
/* "paced"; "" for the unknown one. */
const char *frame_bound_name(enum frame_bound bound);
/* "shader-compile"; "" for the unknown one. */
const char *work_kind_name(enum work_kind work);
/* Frames shorter than this are in that bin or an earlier one. The last bin has no such bound. */
int64_t histogram_bound(const struct frame_summary *summary, size_t bin);
