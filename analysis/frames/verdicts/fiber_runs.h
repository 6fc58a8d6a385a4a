/* Fibers in a frame: on which threads one ran, and which ones a thread ran. */
#pragma once

#include "analysis/frames/verdicts/frame_index.h"

/* A run is stored twice: for its thread with the fiber as `other`, and the other way round. */
void fiber_runs_store(struct row_store *store, const struct fiber_run *run);

/* The fiber that the thread is in when the frame ends, or NULL. */
const struct thread *fiber_of_frame(struct frame_index *index, const struct thread *thread);

/* Starts zeroed. Further fibers are left out. */
struct fiber_list {
	size_t count;
	const struct thread *fibers[64];
};

/* Adds those that the thread ran in the frame, unless the list has them. */
void fibers_of_thread(struct frame_index *index, const struct thread *thread,
		      struct fiber_list *list);

/*
 * The thread that the fiber's progress hangs on at the period's start: the one that runs it, or
 * else the one that will resume it. Shortens the period to where that holds. NULL if none does.
 */
const struct thread *fiber_runner(struct frame_index *index, const struct thread *fiber,
				  struct period *period);
