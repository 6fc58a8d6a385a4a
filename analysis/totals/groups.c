#include "analysis/totals/groups.h"

void *groups_row(struct groups *groups, struct group_key key, const struct thread *thread,
		 size_t size, struct error *error)
{
	/* The key itself has padding. */
	const uint64_t words[] = { key.owner,
				   (uintptr_t)key.name,
				   (uintptr_t)key.stack,
				   (uintptr_t)key.site.zone,
				   (uintptr_t)key.site.file,
				   key.site.line };
	const struct text bytes = { (const char *)words, sizeof(words) };
	const uint32_t index = names_intern(&groups->keys, bytes, error)->index;
	struct group *row;

	if (error->failed)
		return NULL;
	if (index < groups->rows.count)
		return groups->rows.items[index];
	row = arena_allocate(&groups->arena, size, error);
	if (!row || !array_extend(&groups->rows, error))
		return NULL;
	*row = (struct group){ key.name, key.stack, key.site, thread, 0, index };
	return groups->rows.items[index] = row;
}

static int compare_ranks(const void *a, const void *b)
{
	const struct group *left = *(struct group *const *)a, *right = *(struct group *const *)b;

	if (left->rank != right->rank)
		return left->rank > right->rank ? -1 : 1;
	return left->index < right->index ? -1 : 1;
}

void groups_sort(struct groups *groups)
{
	array_sort(&groups->rows, compare_ranks);
}

void groups_finish(struct groups *groups)
{
	free(groups->rows.items);
	names_finish(&groups->keys);
	arena_finish(&groups->arena);
}
