#include "parser/perfetto/items.h"

#include "common/heap.h"
#include "common/pipeline.h"

/* Small enough to stay in the CPU's cache while it is merged. */
#define MOST_RECENT_BYTES (4 * 1024 * 1024)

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

static const struct item *item_merge_choose(struct item_merge *merge);

/* The item right behind the last one, if it is at hand and no other run's comes first; or NULL. */
static inline const struct item *take_unrivalled(struct item_merge *merge)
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
	return NULL;
}

/* The next item, which lasts until the next call; NULL after the last. */
static inline const struct item *item_merge_next(struct item_merge *merge)
{
	const struct item *item = take_unrivalled(merge);

	return item ? item : item_merge_choose(merge);
}

void items_init(struct items *items, struct error *error)
{
	*items = (struct items){ .error = error, .last_time = INT64_MAX };
	spill_init(&items->spill, &items->spill_error);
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

static void end_run(struct item_merge *merge, struct spill_reader *run)
{
	if (merge->is_spilled)
		free(run->window);
	pool_give(&merge->readers, run);
}

static void item_merge_finish(struct item_merge *merge)
{
	for (size_t i = 0; i < merge->heap.count; i++)
		end_run(merge, merge->heap.items[i].item);
	free(merge->heap.items);
	pool_finish(&merge->readers);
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
	error_pass_on(&items->spill_error, items->error);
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
	struct error *error = &merge->items->spill_error;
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

static const struct item *item_merge_choose(struct item_merge *merge)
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

static bool fill_chunk(void *context, struct chunk *chunk)
{
	struct item_merge *merge = context;
	struct error *error = &merge->items->spill_error;

	while (chunk->bytes.count < PIPELINE_CHUNK_SIZE) {
		const struct item *item = item_merge_next(merge);
		size_t size;

		if (!item)
			return false;
		/* Those that come next in the same run are copied with it. */
		size = 8 * (size_t)item->words;
		for (const struct item *more;
		     size < PIPELINE_CHUNK_SIZE && (more = take_unrivalled(merge));)
			size += 8 * (size_t)more->words;
		if (!array_reserve(&chunk->bytes, chunk->bytes.count + size, error))
			return false;
		memcpy(chunk->bytes.items + chunk->bytes.count, item, size);
		chunk->bytes.count += size;
	}
	return true;
}

void items_replay(struct items *items, items_visit *visit, void *context)
{
	struct item_merge merge = merge_of_recent(items);
	struct pipeline pipeline;
	const struct chunk *chunk;

	if (items->spilled_runs.count) {
		merge.runs = items->spilled_runs.items;
		merge.run_count = items->spilled_runs.count;
		merge.is_spilled = true;
	}
	pipeline_start(&pipeline, fill_chunk, &merge, merge.is_spilled);
	while ((chunk = pipeline_next(&pipeline)) &&
	       visit(context, chunk->bytes.items, chunk->bytes.count))
		continue;
	pipeline_finish(&pipeline);
	item_merge_finish(&merge);
	error_pass_on(&items->spill_error, items->error);
}
