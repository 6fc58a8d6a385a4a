/*
 * The rows around a batch's cases, each stored once, in a scratch file, by kind, owner and time.
 * A verdict reads only the threads on its path, so its cost does not grow with the rest.
 */
#pragma once

#include "analysis/frames/verdicts/frame_row.h"
#include "common/sorter.h"

typedef ARRAY(struct frame_row) row_array;

struct row_store {
	struct error *error;
	struct sorter sorter;
	struct spill_buffer spill;
	struct spill_reader reader;
	uint64_t count;
	ARRAY(struct row_run) runs[ROW_KIND_COUNT]; /* by owner */
	ARRAY(int64_t) block_ends; /* of the last row in each block of the spill buffer */
	int64_t longest[ROW_KIND_COUNT];

	/* While it is sealed: the rows of one run that are open at `time`, the outermost first. */
	row_array open;
	int64_t time;
};

void row_store_init(struct row_store *store, struct error *error);
void row_store_add(struct row_store *store, const struct frame_row *row);
/* Call it once, between the last row_store_add() and the first row_store_read(). */
void row_store_seal(struct row_store *store);
void row_store_finish(struct row_store *store);

/*
 * Appends the rows that touch the time from `from` to `to`, in order; but stops, and returns false,
 * when `out` holds `most`. `owner` is a thread's index or a place, as enum row_kind says. A zone
 * comes as the pieces of its self time. Rows that may overlap are in the order of their ends.
 */
bool row_store_read(struct row_store *store, enum row_kind kind, uint32_t owner, int64_t from,
		    int64_t to, row_array *out, size_t most);
