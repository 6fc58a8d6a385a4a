#include "analysis/frames/verdicts/frame_index.h"

#define MAX_CLUES (512 * 1024)

struct clue_list {
	uint64_t generation;
	struct clues clues;
};

void scene_open(struct scene *scene, struct clue_index *index, int64_t start, int64_t end)
{
	scene->index = index;
	scene->start = start;
	scene->end = end;
	scene->generation++;
	scene->count = 0;
	scene->overflowed = false;
	arena_finish(&scene->arena);
	scene->arena = (struct arena){ 0 };
}

static struct clues read_clues(struct scene *scene, enum clue_kind kind, uint32_t owner)
{
	clue_array *draft = &scene->draft;
	struct clue *clues;

	draft->count = 0;
	scene->overflowed =
		scene->overflowed || !clue_index_read(scene->index, kind, owner, scene->start,
						      scene->end, draft, MAX_CLUES - scene->count);
	if (scene->overflowed || !draft->count ||
	    !(clues = arena_allocate(&scene->arena, draft->count * sizeof(*clues), scene->error)))
		return (struct clues){ 0 };
	scene->count += draft->count;
	memcpy(clues, draft->items, draft->count * sizeof(*clues));
	return (struct clues){ clues, clues + draft->count };
}

struct clues scene_after(struct scene *scene, enum clue_kind kind, uint32_t owner, int64_t time)
{
	struct clue_list *list = array_at(&scene->lists[kind], owner, scene->error);
	struct clues found;

	if (!list)
		return (struct clues){ 0 };
	if (list->generation != scene->generation)
		*list = (struct clue_list){ scene->generation, read_clues(scene, kind, owner) };
	found = list->clues;
	for (const struct clue *high = found.end; found.at != high;) {
		const struct clue *middle = found.at + (high - found.at) / 2;

		if (middle->end > time)
			high = middle;
		else
			found.at = middle + 1;
	}
	return found;
}

void scene_finish(struct scene *scene)
{
	for (size_t i = 0; i < CLUE_KIND_COUNT; i++)
		free(scene->lists[i].items);
	free(scene->draft.items);
	arena_finish(&scene->arena);
}
