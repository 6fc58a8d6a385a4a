#include "viewer/index/calls.h"

uint32_t call_tree_add(struct call_tree *tree, struct tree_call call, struct error *error)
{
	const uint64_t where = (uint64_t)call.parent << 1 | call.passes_self;
	const uint64_t what = (uint64_t)call.name << 32 | call.line;
	uint32_t number = map_get_number(&tree->numbers, where, what);
	struct tree_call *added;

	if (number)
		return number;
	number = (uint32_t)MAX(tree->calls.count, 1);
	added = array_at(&tree->calls, number, error);
	if (!added)
		return 0;
	*added = call;
	return map_put_number(&tree->numbers, where, what, number, error) ? number : 0;
}

void call_tree_finish(struct call_tree *tree)
{
	free(tree->calls.items);
	map_finish(&tree->numbers);
}
