#include "parser/analysis/verdicts/scene.h"

#define MAX_CLUES (512 * 1024)

/* Most threads play no part in a verdict, so clues are only chained until someone asks. */
struct linked_clue {
	struct clue clue;
	uint32_t previous, previous_on_cpu;
};

struct clue_list {
	uint64_t generation;
	uint32_t last, count;
	struct clues sorted;
};

void scene_clear(struct scene *scene)
{
	scene->generation++;
	scene->clues.count = 0;
	scene->overflowed = false;
	arena_finish(&scene->arena);
	scene->arena = (struct arena){ 0 };
}

/* Returns the clue that was the last. */
static uint32_t append(struct scene *scene, enum clue_kind kind, uint32_t owner)
{
	struct clue_list *list = array_at(&scene->lists[kind], owner, scene->error);
	uint32_t previous;

	if (!list)
		return 0;
	if (list->generation != scene->generation)
		*list = (struct clue_list){ .generation = scene->generation };
	previous = list->last;
	list->last = (uint32_t)scene->clues.count - 1;
	list->count++;
	return previous;
}

void scene_add(struct scene *scene, const struct clue *clue)
{
	struct linked_clue *linked;

	scene->overflowed = scene->clues.count == MAX_CLUES;
	if (scene->overflowed || !(linked = array_push(&scene->clues, scene->error)))
		return;
	linked->clue = *clue;
	linked->previous =
		append(scene, clue->kind, clue->kind == CLUE_JOB ? 0 : clue->thread->index);
	if (clue->kind == CLUE_STRETCH && clue->activity == DOING_WORK)
		linked->previous_on_cpu = append(scene, CLUE_STAY, clue->place);
}

/* Of two that start together, the outer comes first. */
static int compare_starts(const void *a, const void *b)
{
	const struct clue *left = a, *right = b;

	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	return (left->end < right->end) - (left->end > right->end);
}

static int compare_ends(const void *a, const void *b)
{
	const struct clue *left = a, *right = b;

	return (left->end > right->end) - (left->end < right->end);
}

/* Keeps of each clue the time when it was the innermost. The front of `clues` is the stack. */
static struct clue *flatten(struct clue *clues, size_t count, struct clue *out)
{
	int64_t time = INT64_MIN;
	size_t depth = 0;

	for (size_t i = 0; i <= count; i++) {
		const int64_t next = i < count ? clues[i].start : INT64_MAX;

		for (; depth; depth--) {
			const struct clue *top = &clues[depth - 1];
			const int64_t until = MIN(top->end, next);

			if (until > time) {
				*out = *top;
				out->start = time;
				time = out++->end = until;
			}
			if (top->end > next)
				break;
		}
		time = next;
		if (i < count)
			clues[depth++] = clues[i];
	}
	return out;
}

static void sort_list(struct scene *scene, struct clue_list *list, enum clue_kind kind)
{
	int (*const compare)(const void *, const void *) =
		kind == CLUE_JOB ? compare_ends : compare_starts;
	struct clue *clues =
		arena_allocate(&scene->arena, list->count * sizeof(*clues), scene->error);
	bool in_order = true, apart = true;
	struct clue *pieces;

	if (!clues)
		return;
	for (uint32_t i = list->count, at = list->last; i-- > 0;) {
		const struct linked_clue *linked = &scene->clues.items[at];

		clues[i] = linked->clue;
		at = kind == CLUE_STAY ? linked->previous_on_cpu : linked->previous;
		in_order &= i + 1 == list->count || compare(&clues[i], &clues[i + 1]) <= 0;
	}
	if (!in_order)
		qsort(clues, list->count, sizeof(*clues), compare);
	list->sorted = (struct clues){ clues, clues + list->count };

	for (uint32_t i = 1; i < list->count; i++)
		apart &= clues[i - 1].end <= clues[i].start;
	if (apart || kind == CLUE_JOB)
		return;
	pieces = arena_allocate(&scene->arena, 2 * sizeof(*pieces) * list->count, scene->error);
	if (pieces)
		list->sorted = (struct clues){ pieces, flatten(clues, list->count, pieces) };
}

struct clues scene_after(struct scene *scene, enum clue_kind kind, uint32_t owner, int64_t time)
{
	struct clue_list *list =
		owner < scene->lists[kind].count ? &scene->lists[kind].items[owner] : NULL;
	struct clues found;

	if (!list || list->generation != scene->generation)
		return (struct clues){ 0 };
	if (!list->sorted.at)
		sort_list(scene, list, kind);
	found = list->sorted;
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
	free(scene->clues.items);
	arena_finish(&scene->arena);
}
