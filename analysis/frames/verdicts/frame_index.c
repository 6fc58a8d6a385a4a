#include "analysis/frames/verdicts/frame_index.h"

#define MAX_ROWS (512 * 1024)

struct row_list {
	uint64_t generation;
	struct frame_rows rows;
};

void frame_index_open(struct frame_index *index, struct row_store *store, int64_t start,
		      int64_t end)
{
	index->store = store;
	index->start = start;
	index->end = end;
	index->generation++;
	index->count = 0;
	index->overflowed = false;
	arena_finish(&index->arena);
	index->arena = (struct arena){ 0 };
}

static struct frame_rows read_rows(struct frame_index *index, enum row_kind kind, uint32_t owner)
{
	row_array *draft = &index->draft;
	struct frame_row *rows;

	draft->count = 0;
	index->overflowed =
		index->overflowed || !row_store_read(index->store, kind, owner, index->start,
						     index->end, draft, MAX_ROWS - index->count);
	if (index->overflowed || !draft->count ||
	    !(rows = arena_allocate(&index->arena, draft->count * sizeof(*rows), index->error)))
		return (struct frame_rows){ 0 };
	index->count += draft->count;
	memcpy(rows, draft->items, draft->count * sizeof(*rows));
	return (struct frame_rows){ rows, rows + draft->count };
}

struct frame_rows frame_index_after(struct frame_index *index, enum row_kind kind, uint32_t owner,
				    int64_t time)
{
	struct row_list *list = array_at(&index->lists[kind], owner, index->error);
	struct frame_rows found;

	if (!list)
		return (struct frame_rows){ 0 };
	if (list->generation != index->generation)
		*list = (struct row_list){ index->generation, read_rows(index, kind, owner) };
	found = list->rows;
	for (const struct frame_row *high = found.end; found.at != high;) {
		const struct frame_row *middle = found.at + (high - found.at) / 2;

		if (middle->end > time)
			high = middle;
		else
			found.at = middle + 1;
	}
	return found;
}

void frame_index_finish(struct frame_index *index)
{
	for (size_t i = 0; i < ROW_KIND_COUNT; i++)
		free(index->lists[i].items);
	free(index->draft.items);
	arena_finish(&index->arena);
}
