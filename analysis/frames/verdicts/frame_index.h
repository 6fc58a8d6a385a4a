/* The clues of one frame, looked up by thread, CPU and time. */
#pragma once

#include "analysis/frames/verdicts/row_store.h"

/* Clues in order. None overlap, except that jobs are only in the order of their ends. */
struct clues {
	const struct clue *at, *end;
};

/* Starts zeroed but for its error. */
struct scene {
	struct error *error;
	struct clue_index *index;
	int64_t start, end;
	size_t count;	 /* of the clues that have been read */
	bool overflowed; /* it had no room for all that was asked for */
	ARRAY(struct clue_list) lists[CLUE_KIND_COUNT]; /* by thread or CPU */
	uint64_t generation;
	clue_array draft;
	struct arena arena;
};

/* Moves on to another frame. */
void scene_open(struct scene *scene, struct clue_index *index, int64_t start, int64_t end);
void scene_finish(struct scene *scene);

/* The clues that end after `time`, as in clue_index_read(). They last until scene_open(). */
struct clues scene_after(struct scene *scene, enum clue_kind kind, uint32_t owner, int64_t time);
