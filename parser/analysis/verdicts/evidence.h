/*
 * One pass over the trace for a batch of frames: splits each frame's time into its parts, and sets
 * aside the clues of those that need a verdict or show what is usual.
 */
#pragma once

#include "common/sorter.h"
#include "parser/analysis/verdicts/waits.h"

#define TIME_BUCKETS 65536

struct frame_parts {
	int64_t start, end;
	const struct thread *thread;
	int64_t parts[PART_UNKNOWN];
};

/* A frame whose clues are wanted. Cases are handed over in the order of their numbers. */
struct frame_case {
	int64_t start, end;
	int64_t number;
};

struct set_evidence {
	ARRAY(struct frame_parts) frames;
	ARRAY(struct frame_case) cases;
	size_t frame_hint, case_hint; /* where the last search ended */
};

struct evidence {
	struct sink sink;
	struct error *error;
	struct names *names;
	struct waits waits;
	struct sorter sorter;
	ARRAY(struct set_evidence) sets;       /* by their summary's place */
	ARRAY(struct thread_sets) thread_sets; /* by thread: where it has frames */
	/* How many buckets before each touch a case, so that most rows are dropped at a glance. */
	uint32_t cases_before[TIME_BUCKETS + 1];
	int64_t first_time, last_time;
	int bucket_shift;
};

/* A clue of the case with that number, or NULL to open the case. Both last for the call. */
typedef void evidence_visit(void *context, int64_t number, const struct clue *clue);

/* Functions' names go into `names`. NULL on failure. */
struct evidence *evidence_create(size_t sets, struct names *names, struct error *error);
void evidence_destroy(struct evidence *evidence);

/* Each set's frames, and its cases, must be added in order. */
void evidence_add_frame(struct evidence *evidence, size_t set, const struct frame_span *frame);
void evidence_add_case(struct evidence *evidence, size_t set, struct frame_case wanted);
/* Reads the trace, and then visits the cases. */
void evidence_gather(struct evidence *evidence, struct trace *trace, evidence_visit *visit,
		     void *context);
