/*
 * The clues around a batch's cases, each stored once, in a scratch file, by kind, owner and time.
 * A verdict reads only the threads on its path, so its cost does not grow with the rest.
 */
#pragma once

#include "analysis/frames/verdicts/frame_row.h"
#include "common/sorter.h"

typedef ARRAY(struct clue) clue_array;

struct clue_index {
	struct error *error;
	struct sorter sorter;
	struct stash stash;
	struct stash_reader reader;
	uint64_t count;
	ARRAY(struct clue_run) runs[CLUE_KIND_COUNT]; /* by owner */
	ARRAY(int64_t) block_ends; /* of the last clue in each block of the stash */
	int64_t longest_job;

	/* While it is sealed: the clues of one run that are open at `time`, the outermost first. */
	clue_array open;
	int64_t time;
};

void clue_index_init(struct clue_index *index, struct error *error);
void clue_index_add(struct clue_index *index, const struct clue *clue);
/* Call it once, between the last clue_index_add() and the first clue_index_read(). */
void clue_index_seal(struct clue_index *index);
void clue_index_finish(struct clue_index *index);

/*
 * Appends the clues that touch the time from `from` to `to`, in order; but stops, and returns
 * false, when `out` holds `most`. `owner` is a thread's index, a CPU for CLUE_STAY, and 0 for
 * CLUE_JOB. None overlap: a zone comes as the pieces of its self time. Only jobs may, which are in
 * the order of their ends.
 */
bool clue_index_read(struct clue_index *index, enum clue_kind kind, uint32_t owner, int64_t from,
		     int64_t to, clue_array *out, size_t most);
