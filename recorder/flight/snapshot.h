/* Saves the end of a ring as STEM-NNN.dat. This takes a while, so it runs in a forked child. */
#pragma once

#include "analysis/triggers/earlier_state.h"
#include "format/trigger.h"
#include "recorder/flight/page_ring.h"
#include "recorder/saving/destination.h"
#include "recorder/saving/save.h"

#define MOST_LISTED_TRIGGERS 32

struct snapshot {
	/* What is wanted. */
	uint64_t serial; /* counts from 1 */
	int64_t from;
	struct trigger triggers[MOST_LISTED_TRIGGERS];
	uint64_t trigger_count;	 /* with those that the list has no room for */
	char temporary_name[32]; /* where the file system has no files without a name */

	/* What came of it. There may be both a file, with what fitted, and an error. */
	uint32_t number; /* in its name; at first, the lowest to try */
	struct file_path path;
	struct recording_totals totals;
	uint64_t buffer_kb; /* the kernel's, for advice after a loss */
	int64_t missing;    /* of the time that was wanted, because the ring was too small */
	struct error error;
};

/* Chooses the temporary name. Call it before the fork, so that the parent knows it too. */
bool snapshot_prepare(struct snapshot *snapshot, struct error *error);
/* Removes what a save that did not finish has left. */
void snapshot_discard(const struct snapshot *snapshot, const struct destination *destination);
/*
 * `recording` has all but the streams, and reports to `error`. Returns the file, synced to disk and
 * still open; or -1.
 */
int snapshot_save(struct snapshot *snapshot, const struct page_ring *ring,
		  struct recording recording, const struct earlier_state *earlier,
		  const struct destination *destination, struct error *error);
