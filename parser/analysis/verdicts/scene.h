/* All the clues of one frame, looked up by thread, CPU and time. */
#pragma once

#include "parser/analysis/verdicts/clue.h"

/* Clues in order. None overlap, except that jobs are only in the order of their ends. */
struct clues {
	const struct clue *at, *end;
};

/* Starts zeroed but for its error. */
struct scene {
	struct error *error;
	bool overflowed; /* it had no room for all */
	ARRAY(struct linked_clue) clues;
	ARRAY(struct clue_list) lists[CLUE_KIND_COUNT]; /* by thread or CPU */
	uint64_t generation;
	struct arena arena;
};

/* Empties it for the next frame. Call it before the first too. */
void scene_clear(struct scene *scene);
void scene_add(struct scene *scene, const struct clue *clue);
void scene_finish(struct scene *scene);

/*
 * The clues of a kind that end after `time`. `owner` is a thread's index, a CPU for CLUE_STAY, and
 * 0 for CLUE_JOB. A zone comes as the pieces of its self time. They last until scene_clear().
 */
struct clues scene_after(struct scene *scene, enum clue_kind kind, uint32_t owner, int64_t time);
