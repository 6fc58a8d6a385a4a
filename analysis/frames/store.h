/* What frames_find() leaves for frames_judge(), and the steps by which it gets there. */
#pragma once

#include "analysis/frames/frames.h"
#include "common/spill_buffer.h"

/* What is known of a set in the whole trace, whatever the filter. */
struct set_facts {
	const struct frame_set *set;  /* NULL if it has no frames */
	struct distribution lengths;  /* of the frames that show its pace */
	struct distribution doubtful; /* of those that lack events, while there are no others */

	/* From frame_sets_choose(): */
	bool is_used;
	bool leads_process; /* it is its process's main set */
	uint32_t nearness;  /* of its process to the recorded command; 0 is a stranger */

	/* From frame_budget_set(): */
	int64_t budget, late_after;
	enum budget_origin budget_origin;
	int64_t usual_from, usual_to; /* the lengths of a usual frame */
	bool has_stored_budget;	      /* a shared file gave those, and the slow runs */

	ARRAY(struct slow_run) slow_runs; /* from frame_find_slow_runs() */

	struct frame_summary *summary; /* NULL if the filter selects none of its frames */
};

/* Of the innermost zone that a thread never ended. */
struct open_zone_start {
	bool exists;
	int64_t time;
};

struct frame_store {
	struct frame_cutter cutter;
	struct trace *trace;
	struct filter filter;
	struct frame_options options;
	struct error *error;
	struct spill_buffer spill;	    /* of spans, in the order of their ends */
	ARRAY(struct set_facts) sets;	    /* by index */
	ARRAY(struct set_facts *) used;	    /* the main one first */
	ARRAY(struct distribution) periods; /* by display */
	uint32_t slow_run_count;
	ARRAY(struct open_zone_start) open_zones; /* by thread */
	void (*cut_at_zone)(struct sink *sink, const struct zone *zone);
	struct map judgements; /* that a shared file holds, by set and frame */
	struct names names;    /* that verdicts make up, which last as the trace's own do */
};

/* Stores the frames that were under way when the trace ended or their process was killed. */
void frame_store_unfinished(struct frame_store *store);
/* Fills `used`: each process's best kind of frames, or else flips. */
void frame_sets_choose(struct frame_store *store);
/* Sets the budget, what is late, and what is usual. */
void frame_budget_set(struct frame_store *store, struct set_facts *set);

/* What is late and usual among frames of these lengths, which must not be empty. */
void slow_run_set_pace(struct slow_run *run, struct distribution *lengths);
/* Call it once the budgets are set. From then on, readers judge frames by their runs. */
void frame_find_slow_runs(struct frame_store *store);
/* The set's run that holds the frame, or NULL. */
struct slow_run *slow_run_of(const struct set_facts *set, uint64_t index);
/* Fills the summaries, and keeps those that the filter selects. */
void frames_summarise(struct frames *frames);

/* Adds what only the second pass knows of a frame. */
void summary_add_balance(struct frame_summary *summary, const struct frame *frame,
			 struct error *error);

/* Frees what frames_evidence() or frames_judge() began. */
void frames_end_judging(struct frames *frames);

/* Reads back the frames of the sets that are used. */
struct frame_reader {
	struct frame_store *store;
	struct spill_reader spill;
	uint64_t position; /* in the spill buffer, just past the latest frame */
	bool selected;	   /* the latest frame, by the filter; the others only show what is usual */
};

/* `from` and `to` are positions. */
struct frame_reader frame_reader_open(struct frame_store *store, uint64_t from, uint64_t to);
/*
 * All of the frame's time is PART_UNKNOWN, and it has a summary only if its set has. False at the
 * end, and once the error is set.
 */
bool frame_reader_next(struct frame_reader *reader, struct frame *frame);
void frame_reader_close(struct frame_reader *reader);
