/* Pairs the waits, acquisitions and releases of locks, and finds who kept each waiter waiting. */
#pragma once

#include "parser/timeline/timeline.h"

struct lock_mark {
	int64_t time;
	const struct thread *thread;
	uint64_t address; /* names the lock within its process */
	/* The rest counts only in the first mark of an acquisition. */
	const struct name *name;
	struct site site;
	bool shared;
	bool hides_wait; /* as the end of a wait on a condition does */
};

struct locks *locks_create(struct timeline *timeline);
/* Hands over what the trace's end cuts off, and frees the locks. */
void locks_finish(struct locks *locks);

void lock_awaited(struct locks *locks, const struct lock_mark *mark);
void lock_acquired(struct locks *locks, const struct lock_mark *mark);
/* The wait ended without the lock. */
void lock_abandoned(struct locks *locks, const struct lock_mark *mark);
void lock_released(struct locks *locks, const struct lock_mark *mark);
/* Told after the unlock. If another thread has taken the lock since, that has ended the hold. */
void lock_was_released(struct locks *locks, const struct lock_mark *mark);
/* Gives the thread's hold the mark's site. */
void lock_held_here(struct locks *locks, const struct lock_mark *mark);
/* The thread has exited or called exec. What it held stays locked, and is still its fault. */
void locks_cut_thread(struct locks *locks, const struct thread *thread, int64_t time);
