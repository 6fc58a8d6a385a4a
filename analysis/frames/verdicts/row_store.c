#include "analysis/frames/verdicts/row_store.h"

#define SORT_MEMORY (8 * 1024 * 1024)
#define BLOCK_ROWS 64
/* A job or zone that ends this long after a frame says little about it. */
#define LONGEST_REACH NS_PER_S

/* The rows of one kind and owner, as places in the spill buffer. */
struct row_run {
	uint64_t first, end;
};

void row_store_init(struct row_store *store, struct error *error)
{
	*store = (struct row_store){ .error = error, .reader.spill = &store->spill };
	sorter_init(&store->sorter, SORT_MEMORY, error);
	spill_init(&store->spill, error);
}

static uint32_t owner_of(const struct frame_row *row)
{
	if (row->kind == ROW_JOB)
		return 0;
	return row->kind >= ROW_STAY ? row->place : row->thread->index;
}

static int64_t run_key(const struct frame_row *row)
{
	return (int64_t)row->kind << 32 | owner_of(row);
}

void row_store_add(struct row_store *store, const struct frame_row *row)
{
	const int64_t time = rows_may_overlap(row->kind) ? row->end : row->start;

	store->longest[row->kind] = MAX(store->longest[row->kind], row->end - row->start);
	sorter_add(&store->sorter, run_key(row), (uint64_t)time ^ UINT64_C(1) << 63, row,
		   sizeof(*row));
}

static void append(struct row_store *store, const struct frame_row *row)
{
	struct row_run *run = array_at(&store->runs[row->kind], owner_of(row), store->error);

	if (!run ||
	    (store->count % BLOCK_ROWS == 0 && !array_extend(&store->block_ends, store->error)))
		return;
	store->block_ends.items[store->block_ends.count - 1] = row->end;
	if (!run->end)
		run->first = store->count;
	run->end = ++store->count;
	*(struct frame_row *)spill_claim(&store->spill, sizeof(*row)) = *row;
}

/* Stores of each open row the time before `next` in which it was the innermost. */
static void append_until(struct row_store *store, int64_t next)
{
	for (; store->open.count; store->open.count--) {
		struct frame_row piece = store->open.items[store->open.count - 1];
		const bool goes_on = piece.end > next;

		piece.start = store->time;
		piece.end = MIN(piece.end, next);
		if (piece.end > piece.start) {
			append(store, &piece);
			store->time = piece.end;
		}
		if (goes_on)
			break;
	}
	store->time = next;
}

static void take_sorted(void *context, const void *record, size_t size)
{
	struct row_store *store = context;
	const struct frame_row *row = record;
	const bool is_same_run = store->open.count && run_key(store->open.items) == run_key(row);
	struct frame_row *at;

	(void)size;
	append_until(store, is_same_run ? row->start : INT64_MAX);
	store->time = row->start;
	if (rows_may_overlap(row->kind)) {
		append(store, row);
	} else if ((at = array_push(&store->open, store->error))) {
		/* Of those that start together the longer is the outer; a few at most do. */
		for (int i = 0; i < BLOCK_ROWS && at != store->open.items &&
				at[-1].start == row->start && at[-1].end < row->end;
		     i++, at--)
			*at = at[-1];
		*at = *row;
	}
}

void row_store_seal(struct row_store *store)
{
	sorter_drain(&store->sorter, take_sorted, store);
	append_until(store, INT64_MAX);
}

/* A place in the run, at most a block before its first row that ends at or after `time`. */
static uint64_t seek(const struct row_store *store, struct row_run run, int64_t time)
{
	uint64_t low = run.first / BLOCK_ROWS, high = (run.end - 1) / BLOCK_ROWS;

	while (low < high) {
		const uint64_t middle = low + (high - low) / 2;

		if (store->block_ends.items[middle] < time)
			low = middle + 1;
		else
			high = middle;
	}
	return MAX(low * BLOCK_ROWS, run.first);
}

bool row_store_read(struct row_store *store, enum row_kind kind, uint32_t owner, int64_t from,
		    int64_t to, row_array *out, size_t most)
{
	const int64_t last_end =
		to + (rows_may_overlap(kind) ? MIN(store->longest[kind], LONGEST_REACH) : 0);
	struct spill_reader *reader = &store->reader;
	const struct frame_row *row;
	struct row_run run;

	if (owner >= store->runs[kind].count || !(run = store->runs[kind].items[owner]).end)
		return true;
	reader->offset = seek(store, run, from) * sizeof(*row);
	reader->end = MIN((seek(store, run, last_end + 1) / BLOCK_ROWS + 1) * BLOCK_ROWS, run.end) *
		      sizeof(*row);
	reader->at = reader->filled = 0;
	while ((row = spill_take(reader, sizeof(*row)))) {
		if (row->end < from || row->start > to ||
		    (rows_may_overlap(kind) && row->end > last_end))
			continue;
		if (out->count == most)
			return false;
		if (array_extend(out, store->error))
			out->items[out->count - 1] = *row;
	}
	return true;
}

void row_store_finish(struct row_store *store)
{
	for (size_t i = 0; i < ROW_KIND_COUNT; i++)
		free(store->runs[i].items);
	free(store->block_ends.items);
	free(store->open.items);
	free(store->reader.window);
	sorter_finish(&store->sorter);
	spill_finish(&store->spill);
}
