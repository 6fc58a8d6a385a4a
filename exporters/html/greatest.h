/* Keeps the items with the greatest keys, in bounded memory. */
#pragma once

#include "common/heap.h"
#include "common/memory.h"

/* Set the first two members, and zero the rest. */
struct greatest {
	size_t most, item_size;
	uint64_t offered;
	ARRAY(struct heap_entry) kept; /* in no useful order */
};

/*
 * Returns where to put the item, or NULL if it is not kept. That place is zeroed, or holds the
 * item that it pushes out. Of equal keys the earliest stays.
 */
static inline void *greatest_offer(struct greatest *greatest, int64_t key, struct error *error)
{
	struct heap_entry entry = { key, UINT64_MAX - greatest->offered++, NULL };

	if (greatest->kept.count < greatest->most) {
		entry.item = array_reserve(&greatest->kept, greatest->kept.count + 1, error)
				     ? allocate(1, greatest->item_size, error)
				     : NULL;
		if (!entry.item)
			return NULL;
		greatest->kept.items[greatest->kept.count++] = entry;
		if (greatest->kept.count == greatest->most)
			heap_build(greatest->kept.items, greatest->most);
	} else if (greatest->kept.count && key > greatest->kept.items[0].key) {
		entry.item = greatest->kept.items[0].item;
		greatest->kept.items[0] = entry;
		heap_sink(greatest->kept.items, greatest->most, 0);
	}
	return entry.item;
}

static inline int compare_greatest(const void *a, const void *b)
{
	return heap_before(a, b) - heap_before(b, a);
}

/* Orders `kept`, the greatest first. Nothing may be offered afterwards. */
static inline void greatest_sort(struct greatest *greatest)
{
	array_sort(&greatest->kept, compare_greatest);
}

static inline void greatest_finish(struct greatest *greatest)
{
	for (size_t i = 0; i < greatest->kept.count; i++)
		free(greatest->kept.items[i].item);
	free(greatest->kept.items);
}
