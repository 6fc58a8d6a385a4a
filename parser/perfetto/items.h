/*
 * A file's packets come in no order of time, and most can be understood only in the file's own
 * order. So one scan turns them into items, which stand alone, and every pass replays those in
 * time order. Equal times keep their order.
 */
#pragma once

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
	struct error spill_error; /* apart, because the second thread sets it */
};

/* They must not be moved afterwards. */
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

/* The items of a chunk follow one another, and last for the call. False ends the replay. */
typedef bool items_visit(void *context, const char *chunk, size_t size);

/* Hands over sealed items in time order. A second thread reads ahead. May be called again. */
void items_replay(struct items *items, items_visit *visit, void *context);
