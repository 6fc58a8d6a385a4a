/*
 * One pass over the trace for a batch of frames: splits each frame's time into its parts, and sets
 * aside the rows of those that need a verdict or show what is usual.
 */
#pragma once

#include "analysis/frames/verdicts/balance.h"
#include "analysis/frames/verdicts/machine_rows.h"
#include "analysis/frames/verdicts/row_store.h"
#include "analysis/frames/verdicts/waits.h"

#define TIME_BUCKETS 65536

struct frame_parts {
	int64_t start, end;
	const struct thread *thread;
	int64_t parts[PART_UNKNOWN];
};

/* A frame whose rows are wanted. */
struct frame_case {
	int64_t start, end;
};

struct set_evidence {
	ARRAY(struct frame_parts) frames;
	size_t frame_hint; /* where the last search ended */
};

struct evidence {
	struct sink sink;
	struct error *error;
	struct sites *sites;
	bool keeps_whole_zones;
	struct balance balance;
	struct waits waits;
	struct machine_rows machine;
	struct row_store rows;
	ARRAY(struct frame_case) cases;
	ARRAY(struct set_evidence) sets;       /* by their summary's place */
	ARRAY(struct thread_sets) thread_sets; /* by thread: where it has frames */
	/* How many buckets before each touch a case, so that most rows are dropped at a glance. */
	uint32_t cases_before[TIME_BUCKETS + 1];
	int64_t first_time, last_time;
	int bucket_shift;
};

/* NULL on failure. */
struct evidence *evidence_create(size_t sets, struct sites *sites, struct error *error);
void evidence_destroy(struct evidence *evidence);

/* Each set's frames must be added in order. */
void evidence_add_frame(struct evidence *evidence, size_t set, const struct frame_span *frame);
void evidence_add_case(struct evidence *evidence, const struct frame_span *frame);
/* Returns the sink for one pass over the trace, which fills the frames' parts. */
struct sink *evidence_open(struct evidence *evidence);
/* After that pass; `rows` can then be read. */
void evidence_close(struct evidence *evidence);
