#include "common/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ARENA_BLOCK_SIZE (64 * 1024)
#define LARGEST_ARENA_BLOCK (32 * 1024 * 1024)
#define CACHE_LINE_SIZE 64
#define HUGE_PAGE_SIZE (2 * 1024 * 1024)

struct arena_block {
	struct arena_block *older;
	size_t total; /* the room in this block and the older ones */
	uint64_t data[];
};

/* A table of a million names is read at random, and waits mostly for the TLB and page faults. */
static void ask_for_huge_pages(void *memory, size_t size)
{
	const size_t page = (size_t)getpagesize(), lead = (uintptr_t)memory % page;

	if (size >= 2 * HUGE_PAGE_SIZE)
		madvise((char *)memory - lead, lead + size, MADV_HUGEPAGE);
}

void *allocate(size_t count, size_t size, struct error *error)
{
	void *memory = calloc(MAX(count, 1), MAX(size, 1));

	if (memory)
		ask_for_huge_pages(memory, count * size);
	else
		error_no_memory(error);
	return memory;
}

void *allocate_aligned(size_t count, size_t size, struct error *error)
{
	size_t total;
	void *memory;

	if (__builtin_mul_overflow(MAX(count, 1), size, &total) ||
	    posix_memalign(&memory, CACHE_LINE_SIZE, total) != 0) {
		error_no_memory(error);
		return NULL;
	}
	return memset(memory, 0, total);
}

bool array_grow(void *items, size_t *capacity, size_t wanted, size_t size, struct error *error)
{
	const size_t count = MAX(MAX(wanted, 4), *capacity + *capacity / 2);
	char *grown;

	memcpy(&grown, items, sizeof(grown));
	grown = reallocarray(grown, count, size);
	if (!grown)
		return error_no_memory(error);
	ask_for_huge_pages(grown, count * size);
	memset(grown + *capacity * size, 0, (count - *capacity) * size);
	memcpy(items, &grown, sizeof(grown));
	*capacity = count;
	return true;
}

void *arena_allocate(struct arena *arena, size_t size, struct error *error)
{
	void *object;

	size = (MAX(size, 1) + 7) & ~(size_t)7;
	if (size > arena->left) {
		const size_t total = arena->newest ? arena->newest->total : 0;
		const size_t room =
			MAX(MAX(size, ARENA_BLOCK_SIZE), MIN(total, LARGEST_ARENA_BLOCK));
		struct arena_block *block = allocate(1, sizeof(*block) + room, error);

		if (!block)
			return NULL;
		block->older = arena->newest;
		block->total = total + room;
		arena->newest = block;
		arena->next = (char *)block->data;
		arena->left = room;
	}
	object = arena->next;
	arena->next += size;
	arena->left -= size;
	return object;
}

void arena_finish(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
	*arena = (struct arena){ 0 };
}

void pool_finish(struct pool *pool)
{
	arena_finish(&pool->arena);
	pool->spare = NULL;
}

bool check_headroom(struct error *error)
{
	/* Below the size that malloc() maps apart, so that freeing keeps it in the heap. */
	void *volatile room = malloc(100 * 1024);

	if (!room)
		return error_no_memory(error);
	free(room);
	return true;
}
