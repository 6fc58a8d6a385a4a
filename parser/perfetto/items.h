/*
 * A file's packets come in no order of time, and most can be understood only in the file's own
 * order. So one scan turns them into items, which stand alone, and every pass replays those in
 * time order. Equal times keep their order.
 */
#pragma once

#include "common/heap.h"
#include "common/memory.h"
#include "common/spill_buffer.h"

#define MAX_ITEM_SIZE (UINT16_MAX * 8)

enum item_kind {
	ITEM_FTRACE,
	ITEM_COMPACT_SWITCH,
	ITEM_COMPACT_WAKING,
	ITEM_THREAD,
	ITEM_SLICE,
	ITEM_COUNTER,
	ITEM_SAMPLE,
	ITEM_ANDROID_FRAME,
	ITEM_GAP,
	ITEM_ROW,
	ITEM_EDGE_ORDER,
	ITEM_KIND_COUNT,
};

/* The first member of each kind's struct. */
struct item {
	int64_t time;
	uint16_t words; /* its size, in units of 8 bytes */
	uint8_t kind;
	/* Each kind says what it keeps in these. */
	uint8_t detail;
	uint16_t cpu, extra;
};

/* Items that are in order already. */
struct item_run {
	int64_t first_time;
	uint64_t begin, end;
};

/* Holds any number of items in bounded memory. It is quick where they come in long runs. */
struct items {
	struct error *error;
	ARRAY(char) recent;
	ARRAY(struct item_run) recent_runs, spilled_runs;
	int64_t last_time;
	struct spill_buffer spill;
};

void items_init(struct items *items, struct error *error);
void items_finish(struct items *items);

/* For items_add(). */
bool items_prepare(struct items *items, int64_t time, size_t size);

/* Room for an item with its first member set, until the next call; or NULL. It is not zeroed. */
static inline void *items_add(struct items *items, int64_t time, enum item_kind kind, size_t size)
{
	const size_t words = (size + 7) / 8;
	struct item *item;

	if ((time < items->last_time || 8 * words > items->recent.capacity - items->recent.count) &&
	    !items_prepare(items, time, 8 * words))
		return NULL;
	item = (void *)(items->recent.items + items->recent.count);
	*item = (struct item){ .time = time, .words = (uint16_t)words, .kind = (uint8_t)kind };
	items->recent.count += 8 * words;
	items->last_time = time;
	return item;
}

/* The latest item has turned out to need no more than this. */
static inline void items_shrink(struct items *items, struct item *latest, size_t size)
{
	const uint16_t words = (uint16_t)((size + 7) / 8);

	items->recent.count -= 8 * (size_t)(latest->words - words);
	latest->words = words;
}

static inline uint64_t items_size(const struct items *items)
{
	return spill_size(&items->spill) + items->recent.count;
}

/* No more items come. */
void items_seal(struct items *items);

/* Gives the items of several runs in time order. It reads only the runs that have begun. */
struct item_merge {
	struct items *items;
	const struct item_run *runs; /* those that have not begun, the earliest first */
	size_t run_count;
	bool is_spilled;
	ARRAY(struct heap_entry) heap;
	struct pool readers;
	/* The first run in the heap, or NULL, and the time up to which it stays so. */
	struct spill_reader *first;
	int64_t first_until;
};

/* Starts a replay of sealed items. */
void item_merge_init(struct item_merge *merge, struct items *items);
void item_merge_finish(struct item_merge *merge);
const struct item *item_merge_choose(struct item_merge *merge);

/* The next item, which lasts until the next call; NULL after the last. */
static inline const struct item *item_merge_next(struct item_merge *merge)
{
	struct spill_reader *run = merge->first;

	if (run && run->filled - run->at >= sizeof(struct item)) {
		const struct item *item = (const void *)(run->window + run->at);

		if (item->time < merge->first_until &&
		    8 * (size_t)item->words <= run->filled - run->at) {
			run->at += 8 * (size_t)item->words;
			return item;
		}
	}
	return item_merge_choose(merge);
}
