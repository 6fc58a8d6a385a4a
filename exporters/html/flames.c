/* For each sample event, the tree of its stacks under their threads' names. */
#include "analysis/totals/profile.h"
#include "exporters/html/greatest.h"
#include "exporters/html/parts.h"

#define MAX_EVENTS 8
#define NODES_IN_ALL 8000

struct node {
	size_t parent;
	const struct name *name;
	int64_t weight;
	int64_t place; /* in the page, once it is there */
};

struct tree {
	ARRAY(struct node) nodes; /* the root first, and each parent before its children */
	struct map children;	  /* a parent and a name give a child's index */
	struct arena arena;
	struct names *names;
	struct error *error;
};

/* Returns the child's index. */
static size_t add_weight(struct tree *tree, size_t parent, struct text text, int64_t weight)
{
	const struct name *name = names_intern(tree->names, text, tree->error);
	size_t *index = map_get(&tree->children, parent, name->index);

	if (!index) {
		index = arena_allocate(&tree->arena, sizeof(*index), tree->error);
		if (!index || !array_extend(&tree->nodes, tree->error))
			return parent;
		*index = tree->nodes.count - 1;
		tree->nodes.items[*index] = (struct node){ .parent = parent, .name = name };
		map_put(&tree->children, parent, name->index, index, tree->error);
	}
	tree->nodes.items[*index].weight = saturating_add(tree->nodes.items[*index].weight, weight);
	return *index;
}

static void add_thread(struct tree *tree, const struct sample_group *group)
{
	const struct text thread =
		group->thread->name ? name_text(group->thread->name) : TEXT("[unnamed thread]");

	for (size_t i = 0; i < group->stacks.count; i++) {
		const int64_t weight = MAX(group->stacks.items[i]->weight, 0);
		struct text rest = name_text(group->stacks.items[i]->stack), function;
		size_t node = add_weight(tree, 0, thread, weight);

		while (text_take_until(&rest, ';', &function))
			node = add_weight(tree, node, function, weight);
		if (rest.length)
			add_weight(tree, node, rest, weight);
	}
}

/* A parent weighs as much as any child and was made earlier, so it is kept, and comes first. */
static uint64_t put_heaviest(struct page *page, json_t *rows, struct tree *tree, size_t most)
{
	struct greatest heaviest = { .most = most, .item_size = sizeof(size_t) };
	struct node *nodes = tree->nodes.items;
	uint64_t omitted;

	for (size_t i = 1; i < tree->nodes.count; i++) {
		size_t *index = greatest_offer(&heaviest, nodes[i].weight, tree->error);

		if (index)
			*index = i;
	}
	greatest_sort(&heaviest);
	nodes[0].place = -1;
	for (size_t i = 0; i < heaviest.kept.count; i++) {
		struct node *node = &nodes[*(size_t *)heaviest.kept.items[i].item];
		const int64_t values[] = { nodes[node->parent].place, page_name(page, node->name),
					   node->weight };

		node->place = (int64_t)i;
		page_append_integers(page, rows, values, ARRAY_SIZE(values));
	}
	omitted = heaviest.offered - heaviest.kept.count;
	greatest_finish(&heaviest);
	return omitted;
}

/* Returns how many nodes it left out. */
static uint64_t add_flame(struct page *page, json_t *flame, const struct profile *profile,
			  size_t most)
{
	struct document *document = &page->document;
	struct tree tree = { .names = &page->functions, .error = document->error };
	uint64_t omitted = 0;

	document_set(document, flame, "event", document_name(profile->event));
	document_set(document, flame, "is_count", json_boolean(profile->is_count));
	document_set(document, flame, "samples", json_integer((json_int_t)profile->all->samples));
	document_set(document, flame, "weight", json_integer(profile->all->weight));
	if (array_extend(&tree.nodes, tree.error)) {
		for (size_t i = 0; i < profile->threads.list.count; i++)
			add_thread(&tree, profile->threads.list.items[i]);
		omitted = put_heaviest(page, document_set(document, flame, "nodes", json_array()),
				       &tree, most);
	}
	free(tree.nodes.items);
	map_finish(&tree.children);
	arena_finish(&tree.arena);
	return omitted;
}

void page_add_flames(struct page *page)
{
	const struct export_request *request = page->request;
	struct document *document = &page->document;
	json_t *flames = document_set(document, document->root, "flames", json_array());
	struct profiles *profiles = &page->profiles;
	size_t count, omitted = 0;

	if (!trace_facts(request->trace)->samples)
		return;
	profiles_settle(profiles);
	count = MIN(profiles->events.count, MAX_EVENTS);
	for (size_t i = 0; i < count && !document->error->failed; i++)
		omitted += add_flame(page, document_append(document, flames, json_object()),
				     &profiles->events.items[i], NODES_IN_ALL / count);
	if (omitted)
		page_omit(page,
			  "The %zu narrowest boxes of the flame graph; tracemark export --format "
			  "folded has all.",
			  omitted);
	if (profiles->events.count > count)
		page_omit(page, "The flame graphs of sample events after the first %d.",
			  MAX_EVENTS);
}
