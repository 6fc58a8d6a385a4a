#include "recorder/saving/lineage.h"

void lineage_note_fork(struct lineage *lineage, uint64_t time, uint32_t parent, uint32_t child,
		       struct error *error)
{
	struct birth *birth = array_push(&lineage->births, error);

	if (birth)
		*birth = (struct birth){ .time = time, .parent = parent, .child = child };
}

static int compare_births(const void *a, const void *b)
{
	const struct birth *left = a, *right = b;

	return (left->time > right->time) - (left->time < right->time);
}

void lineage_trace(struct lineage *lineage, uint32_t ancestor, struct error *error)
{
	array_sort(&lineage->births, compare_births);
	for (size_t i = 0; ancestor && i < lineage->births.count; i++) {
		struct birth *birth = &lineage->births.items[i];
		const struct birth *parent = map_get(&lineage->latest, birth->parent, 0);

		birth->is_descendant = parent ? parent->is_descendant : birth->parent == ancestor;
		birth->earlier = map_get(&lineage->latest, birth->child, 0);
		map_put(&lineage->latest, birth->child, 0, birth, error);
	}
}

bool lineage_includes(const struct lineage *lineage, uint32_t tid, uint64_t time)
{
	const struct birth *birth = map_get(&lineage->latest, tid, 0);

	while (birth && birth->time > time)
		birth = birth->earlier;
	return birth && birth->is_descendant;
}

void lineage_finish(struct lineage *lineage)
{
	free(lineage->births.items);
	map_finish(&lineage->latest);
}
