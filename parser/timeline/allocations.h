/* Pairs allocations with their frees, and follows the use of each of a program's memory pools. */
#pragma once

#include "parser/timeline/timeline.h"

struct heap_mark {
	int64_t time;
	const struct thread *thread;
	const struct name *pool;
	uint64_t address;
	/* For an allocation. */
	int64_t size;
	struct site site;
	struct call_stack stack;
};

struct heaps *heaps_create(struct timeline *timeline);
/* Hands over what was never freed, then the pools, and frees the heaps. */
void heaps_finish(struct heaps *heaps);

void heap_allocated(struct heaps *heaps, const struct heap_mark *mark);
void heap_freed(struct heaps *heaps, const struct heap_mark *mark);
/* Every block of the pool was freed at once. */
void heap_emptied(struct heaps *heaps, const struct heap_mark *mark);
/* The thread has called exec: its process's blocks were never freed, and are no longer in use. */
void heaps_cut_process(struct heaps *heaps, const struct thread *thread, int64_t time);
