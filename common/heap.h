/* A min-heap for merging sorted streams. The caller owns the array. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct heap_entry {
	int64_t key;
	uint64_t tie; /* orders equal keys */
	void *item;   /* an element of one array, whose order settles what is still equal */
};

static inline bool heap_before(const struct heap_entry *a, const struct heap_entry *b)
{
	if (a->key != b->key)
		return a->key < b->key;
	return a->tie != b->tie ? a->tie < b->tie : a->item < b->item;
}

/* Restores the order after the entry at `index` grew. */
static inline void heap_sink(struct heap_entry *heap, size_t count, size_t index)
{
	const struct heap_entry moved = heap[index];

	for (size_t child; (child = 2 * index + 1) < count; index = child) {
		child += child + 1 < count && heap_before(&heap[child + 1], &heap[child]);
		if (!heap_before(&heap[child], &moved))
			break;
		heap[index] = heap[child];
	}
	heap[index] = moved;
}

static inline void heap_build(struct heap_entry *heap, size_t count)
{
	for (size_t i = count / 2; i-- > 0;)
		heap_sink(heap, count, i);
}

static inline void heap_pop(struct heap_entry *heap, size_t *count)
{
	heap[0] = heap[--*count];
	heap_sink(heap, *count, 0);
}
