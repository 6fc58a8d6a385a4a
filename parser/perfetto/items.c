#include "parser/perfetto/items.h"

/* Small enough to stay in the CPU's cache while it is merged. */
#define MOST_RECENT_BYTES (4 * 1024 * 1024)

void items_init(struct items *items, struct error *error)
{
	*items = (struct items){ .error = error, .last_time = INT64_MAX };
	spill_init(&items->spill, error);
}

void items_finish(struct items *items)
{
	free(items->recent.items);
	free(items->recent_runs.items);
	free(items->spilled_runs.items);
	spill_finish(&items->spill);
}

static int compare_runs(const void *a, const void *b)
{
	const struct item_run *left = a, *right = b;

	if (left->first_time != right->first_time)
		return left->first_time < right->first_time ? -1 : 1;
	return left->begin < right->begin ? -1 : 1;
}

static void sort_recent_runs(struct items *items)
{
	struct item_run *runs = items->recent_runs.items;
	const size_t count = items->recent_runs.count;

	for (size_t i = 0; i < count; i++)
		runs[i].end = i + 1 < count ? runs[i + 1].begin : items->recent.count;
	array_sort(&items->recent_runs, compare_runs);
}

static struct item_merge merge_of_recent(struct items *items)
{
	return (struct item_merge){ .items = items,
				    .runs = items->recent_runs.items,
				    .run_count = items->recent_runs.count };
}

static void spill_recent(struct items *items)
{
	struct item_run *run = array_push(&items->spilled_runs, items->error);
	struct item_merge merge = merge_of_recent(items);

	sort_recent_runs(items);
	if (run) {
		run->first_time = items->recent_runs.items[0].first_time;
		run->begin = spill_size(&items->spill);
		for (const struct item *item; (item = item_merge_next(&merge));)
			spill_put(&items->spill, item, 8 * (size_t)item->words);
		run->end = spill_size(&items->spill);
	}
	item_merge_finish(&merge);
	items->recent.count = items->recent_runs.count = 0;
}

bool items_prepare(struct items *items, int64_t time, size_t size)
{
	struct item_run *run;

	if (items->recent.count + size > MOST_RECENT_BYTES)
		spill_recent(items);
	if (!array_reserve(&items->recent, items->recent.count + size, items->error))
		return false;
	if (items->recent_runs.count && time >= items->last_time)
		return true;
	run = array_push(&items->recent_runs, items->error);
	if (run)
		*run = (struct item_run){ .first_time = time, .begin = items->recent.count };
	return run;
}

void items_seal(struct items *items)
{
	if (!items->spilled_runs.count) {
		sort_recent_runs(items);
		return;
	}
	if (items->recent_runs.count)
		spill_recent(items);
	array_sort(&items->spilled_runs, compare_runs);
}

void item_merge_init(struct item_merge *merge, struct items *items)
{
	*merge = merge_of_recent(items);
	if (items->spilled_runs.count) {
		merge->runs = items->spilled_runs.items;
		merge->run_count = items->spilled_runs.count;
		merge->is_spilled = true;
	}
}

static void end_run(struct item_merge *merge, struct spill_reader *run)
{
	if (merge->is_spilled)
		free(run->window);
	pool_give(&merge->readers, run);
}

void item_merge_finish(struct item_merge *merge)
{
	for (size_t i = 0; i < merge->heap.count; i++)
		end_run(merge, merge->heap.items[i].item);
	free(merge->heap.items);
	pool_finish(&merge->readers);
}

static inline bool has_bytes(struct spill_reader *run, size_t size)
{
	return size <= run->filled - run->at || (run->spill && spill_refill(run, size));
}

/* The run's next item, whole; or NULL. */
static inline const struct item *peek(struct spill_reader *run)
{
	if (!has_bytes(run, sizeof(struct item)) ||
	    !has_bytes(run,
		       8 * (size_t)((const struct item *)(void *)(run->window + run->at))->words))
		return NULL;
	return (const void *)(run->window + run->at);
}

static bool begin_run(struct item_merge *merge)
{
	const struct item_run *run = merge->runs;
	struct error *error = merge->items->error;
	struct spill_reader *reader = pool_take(&merge->readers, sizeof(*reader), error);
	const struct heap_entry entry = { run->first_time, run->begin, reader };
	size_t at = merge->heap.count;

	if (!reader || !array_extend(&merge->heap, error))
		return false;
	if (merge->is_spilled)
		*reader = (struct spill_reader){ .spill = &merge->items->spill,
						 .offset = run->begin,
						 .end = run->end };
	else
		*reader = (struct spill_reader){ .window = merge->items->recent.items,
						 .at = (size_t)run->begin,
						 .filled = (size_t)run->end };
	for (; at && heap_before(&entry, &merge->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
		merge->heap.items[at] = merge->heap.items[(at - 1) / 2];
	merge->heap.items[at] = entry;
	merge->runs++;
	merge->run_count--;
	return true;
}

const struct item *item_merge_choose(struct item_merge *merge)
{
	const struct item *item = merge->first ? peek(merge->first) : NULL;
	const struct heap_entry *heap;

	if (item) {
		merge->heap.items[0].key = item->time;
		heap_sink(merge->heap.items, merge->heap.count, 0);
	} else if (merge->first) {
		end_run(merge, merge->first);
		heap_pop(merge->heap.items, &merge->heap.count);
	}
	merge->first = NULL;
	while (merge->run_count &&
	       (!merge->heap.count || merge->runs->first_time <= merge->heap.items[0].key))
		if (!begin_run(merge))
			return NULL;
	heap = merge->heap.items;
	if (!merge->heap.count || !(item = peek(heap->item)))
		return NULL;

	merge->first = heap->item;
	merge->first->at += 8 * (size_t)item->words;
	merge->first_until = merge->run_count ? merge->runs->first_time : INT64_MAX;
	for (size_t child = 1; child < MIN(merge->heap.count, 3); child++)
		merge->first_until = MIN(merge->first_until, heap[child].key);
	return item;
}
