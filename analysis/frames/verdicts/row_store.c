#include "analysis/frames/verdicts/row_store.h"

#define SORT_MEMORY (8 * 1024 * 1024)
#define BLOCK_CLUES 64
/* A job that ends this long after a frame says little about it. */
#define LONGEST_JOB_REACH NS_PER_S

/* The clues of one kind and owner, as places in the stash. */
struct clue_run {
	uint64_t first, end;
};

void clue_index_init(struct clue_index *index, struct error *error)
{
	*index = (struct clue_index){ .error = error, .reader.stash = &index->stash };
	sorter_init(&index->sorter, SORT_MEMORY, error);
	stash_init(&index->stash, error);
}

static uint32_t owner_of(const struct clue *clue)
{
	if (clue->kind == CLUE_JOB)
		return 0;
	return clue->kind == CLUE_STAY ? clue->place : clue->thread->index;
}

static int64_t run_key(const struct clue *clue)
{
	return (int64_t)clue->kind << 32 | owner_of(clue);
}

void clue_index_add(struct clue_index *index, const struct clue *clue)
{
	const int64_t time = clue->kind == CLUE_JOB ? clue->end : clue->start;

	if (clue->kind == CLUE_JOB)
		index->longest_job = MAX(index->longest_job, clue->end - clue->start);
	sorter_add(&index->sorter, run_key(clue), (uint64_t)time ^ UINT64_C(1) << 63, clue,
		   sizeof(*clue));
}

static void store(struct clue_index *index, const struct clue *clue)
{
	struct clue_run *run = array_at(&index->runs[clue->kind], owner_of(clue), index->error);

	if (!run ||
	    (index->count % BLOCK_CLUES == 0 && !array_extend(&index->block_ends, index->error)))
		return;
	index->block_ends.items[index->block_ends.count - 1] = clue->end;
	if (!run->end)
		run->first = index->count;
	run->end = ++index->count;
	*(struct clue *)stash_claim(&index->stash, sizeof(*clue)) = *clue;
}

/* Stores of each open clue the time before `next` in which it was the innermost. */
static void store_until(struct clue_index *index, int64_t next)
{
	for (; index->open.count; index->open.count--) {
		struct clue piece = index->open.items[index->open.count - 1];
		const bool goes_on = piece.end > next;

		piece.start = index->time;
		piece.end = MIN(piece.end, next);
		if (piece.end > piece.start) {
			store(index, &piece);
			index->time = piece.end;
		}
		if (goes_on)
			break;
	}
	index->time = next;
}

static void take_sorted(void *context, const void *record, size_t size)
{
	struct clue_index *index = context;
	const struct clue *clue = record;
	const bool is_same_run = index->open.count && run_key(index->open.items) == run_key(clue);
	struct clue *at;

	(void)size;
	store_until(index, is_same_run ? clue->start : INT64_MAX);
	index->time = clue->start;
	if (clue->kind == CLUE_JOB) {
		store(index, clue);
	} else if ((at = array_push(&index->open, index->error))) {
		/* Of those that start together the longer is the outer; a few at most do. */
		for (int i = 0; i < BLOCK_CLUES && at != index->open.items &&
				at[-1].start == clue->start && at[-1].end < clue->end;
		     i++, at--)
			*at = at[-1];
		*at = *clue;
	}
}

void clue_index_seal(struct clue_index *index)
{
	sorter_drain(&index->sorter, take_sorted, index);
	store_until(index, INT64_MAX);
}

/* A place in the run, at most a block before its first clue that ends at or after `time`. */
static uint64_t seek(const struct clue_index *index, struct clue_run run, int64_t time)
{
	uint64_t low = run.first / BLOCK_CLUES, high = (run.end - 1) / BLOCK_CLUES;

	while (low < high) {
		const uint64_t middle = low + (high - low) / 2;

		if (index->block_ends.items[middle] < time)
			low = middle + 1;
		else
			high = middle;
	}
	return MAX(low * BLOCK_CLUES, run.first);
}

bool clue_index_read(struct clue_index *index, enum clue_kind kind, uint32_t owner, int64_t from,
		     int64_t to, clue_array *out, size_t most)
{
	const int64_t last_end =
		to + (kind == CLUE_JOB ? MIN(index->longest_job, LONGEST_JOB_REACH) : 0);
	struct stash_reader *reader = &index->reader;
	const struct clue *clue;
	struct clue_run run;

	if (owner >= index->runs[kind].count || !(run = index->runs[kind].items[owner]).end)
		return true;
	reader->offset = seek(index, run, from) * sizeof(*clue);
	reader->end =
		MIN((seek(index, run, last_end + 1) / BLOCK_CLUES + 1) * BLOCK_CLUES, run.end) *
		sizeof(*clue);
	reader->at = reader->filled = 0;
	while ((clue = stash_take(reader, sizeof(*clue)))) {
		if (clue->end < from || clue->start > to ||
		    (kind == CLUE_JOB && clue->end > last_end))
			continue;
		if (out->count == most)
			return false;
		if (array_extend(out, index->error))
			out->items[out->count - 1] = *clue;
	}
	return true;
}

void clue_index_finish(struct clue_index *index)
{
	for (size_t i = 0; i < CLUE_KIND_COUNT; i++)
		free(index->runs[i].items);
	free(index->block_ends.items);
	free(index->open.items);
	free(index->reader.window);
	sorter_finish(&index->sorter);
	stash_finish(&index->stash);
}
