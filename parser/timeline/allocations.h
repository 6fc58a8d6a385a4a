/* Pairs allocations with their frees, and follows the use of each of a program's memory pools. */
#pragma once

#include "parser/timeline/timeline.h"

struct memory_mark {
	int64_t time;
	const struct thread *thread;
	const struct name *pool;
	uint64_t address;
	/* For an allocation. */
	int64_t size;
	struct site site;
	struct call_stack stack;
};

struct allocations *allocations_create(struct timeline *timeline);
/* Hands over what was never freed, then the pools, and frees the allocations. */
void allocations_finish(struct allocations *allocations);

void memory_allocated(struct allocations *allocations, const struct memory_mark *mark);
void memory_freed(struct allocations *allocations, const struct memory_mark *mark);
/* Every block of the pool was freed at once. */
void memory_emptied(struct allocations *allocations, const struct memory_mark *mark);
/* The thread has called exec: its process's blocks were never freed, and are no longer in use. */
void allocations_cut_process(struct allocations *allocations, const struct thread *thread,
			     int64_t time);
