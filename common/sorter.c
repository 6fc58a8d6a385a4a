#include "common/sorter.h"

#include <stdlib.h>

#include "common/heap.h"

/* In a run, each entry stands before its record. */
struct sorter_entry {
	int64_t key;
	uint64_t tie;
	uint32_t offset, size;
};

struct run {
	struct spill_reader reader;
	struct sorter_entry entry;
};

static size_t padded(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

static bool before(const struct sorter_entry *a, const struct sorter_entry *b)
{
	return a->key < b->key || (a->key == b->key && a->tie < b->tie);
}

/* Merges two neighbouring sorted stretches, quickly when they are in order or in reverse. */
static void merge(struct sorter_entry *left, size_t left_count, size_t right_count,
		  struct sorter_entry *spare)
{
	const struct sorter_entry *right = left + left_count, *const right_end =
								      right + right_count;
	const struct sorter_entry *const spare_end = spare + left_count;

	if (!before(right, right - 1))
		return;
	memcpy(spare, left, left_count * sizeof(*left));
	if (before(right_end - 1, spare)) {
		memmove(left, right, right_count * sizeof(*left));
		left += right_count;
		right = right_end;
	}
	while (spare < spare_end && right < right_end)
		*left++ = before(right, spare) ? *right++ : *spare++;
	memcpy(left, spare, (size_t)(spare_end - spare) * sizeof(*left));
}

static bool sort_entries(struct sorter *sorter)
{
	const size_t count = sorter->entries.count;
	struct sorter_entry *spare = allocate(count, sizeof(*spare), sorter->records.error);

	for (size_t width = 1; spare && width < count; width *= 2)
		for (size_t at = 0; at + width < count; at += 2 * width)
			merge(sorter->entries.items + at, width, MIN(width, count - at - width),
			      spare);
	free(spare);
	return !sorter->records.error->failed;
}

static void finish_run(struct sorter *sorter)
{
	uint64_t *end = array_push(&sorter->run_ends, sorter->records.error);

	if (end && sort_entries(sorter)) {
		for (size_t i = 0; i < sorter->entries.count; i++) {
			const struct sorter_entry *entry = &sorter->entries.items[i];

			spill_put(&sorter->spill, entry, sizeof(*entry));
			spill_put(&sorter->spill, sorter->records.start + entry->offset,
				  padded(entry->size));
		}
		*end = spill_size(&sorter->spill);
	}
	sorter->entries.count = 0;
	buffer_clear(&sorter->records);
}

void sorter_init(struct sorter *sorter, size_t memory_limit, struct error *error)
{
	*sorter = (struct sorter){ .memory_limit = memory_limit };
	buffer_init(&sorter->records, error);
	spill_init(&sorter->spill, error);
}

void sorter_add(struct sorter *sorter, int64_t key, uint64_t tie, const void *record, size_t size)
{
	struct sorter_entry *entry = array_push(&sorter->entries, sorter->records.error);
	const size_t offset = buffer_text(&sorter->records).length;

	if (!entry)
		return;
	*entry = (struct sorter_entry){ key, tie, (uint32_t)offset, (uint32_t)size };
	buffer_put_bytes(&sorter->records, record, size);
	if (padded(size) > size)
		buffer_put_bytes(&sorter->records, &(uint64_t){ 0 }, padded(size) - size);
	if (offset + 2 * sorter->entries.count * sizeof(*entry) > sorter->memory_limit)
		finish_run(sorter);
}

static bool load_entry(struct run *run)
{
	const struct sorter_entry *entry = spill_take(&run->reader, sizeof(*entry));

	if (entry)
		run->entry = *entry;
	return entry;
}

static void merge_runs(struct sorter *sorter, struct run *runs, struct heap_entry *heap,
		       sorter_visit *visit, void *context)
{
	size_t count = 0;

	for (size_t i = 0; i < sorter->run_ends.count; i++) {
		runs[i].reader = (struct spill_reader){
			.spill = &sorter->spill,
			.offset = i ? sorter->run_ends.items[i - 1] : 0,
			.end = sorter->run_ends.items[i],
		};
		if (load_entry(&runs[i]))
			heap[count++] = (struct heap_entry){ runs[i].entry.key, runs[i].entry.tie,
							     &runs[i] };
	}
	heap_build(heap, count);
	while (count && !sorter->records.error->failed) {
		struct run *run = heap->item;
		const void *record = spill_take(&run->reader, padded(run->entry.size));

		if (record)
			visit(context, record, run->entry.size);
		if (load_entry(run)) {
			*heap = (struct heap_entry){ run->entry.key, run->entry.tie, run };
			heap_sink(heap, count, 0);
		} else {
			heap_pop(heap, &count);
		}
	}
	for (size_t i = 0; i < sorter->run_ends.count; i++)
		free(runs[i].reader.window);
}

void sorter_drain(struct sorter *sorter, sorter_visit *visit, void *context)
{
	struct error *error = sorter->records.error;
	struct heap_entry *heap;
	struct run *runs;

	if (sorter->run_ends.count == 0) {
		sort_entries(sorter);
		for (size_t i = 0; i < sorter->entries.count && !error->failed; i++)
			visit(context, sorter->records.start + sorter->entries.items[i].offset,
			      sorter->entries.items[i].size);
		return;
	}

	finish_run(sorter);
	buffer_finish(&sorter->records);
	free(sorter->entries.items);
	memset(&sorter->entries, 0, sizeof(sorter->entries));
	runs = allocate(sorter->run_ends.count, sizeof(*runs), error);
	heap = allocate(sorter->run_ends.count, sizeof(*heap), error);
	if (runs && heap)
		merge_runs(sorter, runs, heap, visit, context);
	free(runs);
	free(heap);
}

void sorter_finish(struct sorter *sorter)
{
	buffer_finish(&sorter->records);
	spill_finish(&sorter->spill);
	free(sorter->entries.items);
	free(sorter->run_ends.items);
}
