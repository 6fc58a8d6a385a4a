/* The rows of one frame, looked up by thread, CPU and time. */
#pragma once

#include "analysis/frames/verdicts/row_store.h"

/* Rows in order. Those that may overlap are only in the order of their ends. */
struct frame_rows {
	const struct frame_row *at, *end;
};

/* Starts zeroed but for its error. */
struct frame_index {
	struct error *error;
	struct row_store *store;
	int64_t start, end;
	size_t count;	 /* of the rows that have been read */
	bool overflowed; /* it had no room for all that was asked for */
	ARRAY(struct row_list) lists[ROW_KIND_COUNT]; /* by thread or CPU */
	uint64_t generation;
	row_array draft;
	struct arena arena;
};

/* Moves on to another frame. */
void frame_index_open(struct frame_index *index, struct row_store *store, int64_t start,
		      int64_t end);
void frame_index_finish(struct frame_index *index);

/* The rows that end after `time`, as in row_store_read(). They last until frame_index_open(). */
struct frame_rows frame_index_after(struct frame_index *index, enum row_kind kind, uint32_t owner,
				    int64_t time);

struct period {
	int64_t from, to;
};

static inline struct period row_overlap(struct period period, const struct frame_row *row)
{
	return (struct period){ MAX(period.from, row->start), MIN(period.to, row->end) };
}
