/* Which sets of frames are shown, and in what order. The filter has no say in this. */
#include "analysis/frames/store.h"

/* Ids are used again, so in a damaged trace the line of a thread's creators may be a circle. */
#define MOST_GENERATIONS 256

enum nearness {
	STRANGER,
	STARTED_BY_COMMAND,
	COMMAND_ITSELF,
};

static enum nearness nearness_of(const struct thread *thread, const struct thread *command)
{
	for (int i = 0; command && thread && i < MOST_GENERATIONS; i++) {
		if (process_index(thread) == process_index(command))
			return i ? STARTED_BY_COMMAND : COMMAND_ITSELF;
		thread = thread->leader ? thread->leader->creator : thread->creator;
	}
	return STRANGER;
}

static bool is_frame_macro(const struct frame_set *set)
{
	return set->kind == SOURCE_MARKS && text_equals(set->name, TEXT(MAIN_FRAME_SET));
}

/* The kernel's presents come after zones: those of a VR compositor are only its mirror window's. */
static int rank_of(const struct frame_set *set)
{
	return set->is_from_kernel ? 2 * SOURCE_ZONE + 1 : 2 * (int)set->kind;
}

/* Negative if the first is the better. */
static int compare_sets(const void *a, const void *b)
{
	const struct set_facts *first = *(struct set_facts *const *)a,
			       *second = *(struct set_facts *const *)b;
	const struct frame_set *left = first->set, *right = second->set;

	if (!left->count != !right->count)
		return left->count ? -1 : 1;
	if (first->nearness != second->nearness)
		return first->nearness > second->nearness ? -1 : 1;
	if (rank_of(left) != rank_of(right))
		return rank_of(left) < rank_of(right) ? -1 : 1;
	if (is_frame_macro(left) != is_frame_macro(right))
		return is_frame_macro(left) ? -1 : 1;
	if (left->count != right->count)
		return left->count > right->count ? -1 : 1;
	return left->index < right->index ? -1 : 1;
}

/* A window that draws about as often as the first, or at other times, is as much the program's. */
static bool is_equal_window(const struct frame_set *set, const struct frame_set *first)
{
	const int64_t shared =
		MIN(set->last_end, first->last_end) - MAX(set->first_start, first->first_start);

	return set->kind == SOURCE_PRESENTS &&
	       (2 * set->count >= first->count || shared < (set->last_end - set->first_start) / 2);
}

/* The sets must come the best first. */
static bool is_worth_using(struct frame_store *store, struct set_facts *facts, struct map *leaders)
{
	const struct frame_set *set = facts->set, *best = store->used.items[0]->set;
	/* A display is nobody's, and each is as important as another. */
	const uint64_t owner = set->kind == SOURCE_FLIPS ? set->index : process_key(set->thread);
	const struct set_facts *leader = map_get(leaders, set->kind == SOURCE_FLIPS, owner);

	if ((set->kind == SOURCE_FLIPS) != (best->kind == SOURCE_FLIPS))
		return false;
	/* A single edge makes a hang only where it is all that there is to go by. */
	if (!set->count &&
	    (leader || (best->count && (facts->nearness == STRANGER ||
					store->used.items[0]->nearness != STRANGER))))
		return false;
	if (leader) {
		facts->leads_process = is_equal_window(set, leader->set);
		return set->kind == leader->set->kind;
	}
	facts->leads_process = true;
	return map_put(leaders, set->kind == SOURCE_FLIPS, owner, facts, store->error);
}

void frame_sets_choose(struct frame_store *store)
{
	const struct thread *command = trace_facts(store->trace)->command;
	struct map leaders = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < store->sets.count; i++) {
		struct set_facts *facts = &store->sets.items[i];

		if (!facts->set || !array_extend(&store->used, store->error))
			continue;
		store->used.items[store->used.count - 1] = facts;
		if (facts->set->kind != SOURCE_FLIPS)
			facts->nearness = nearness_of(facts->set->thread, command);
	}
	array_sort(&store->used, compare_sets);
	for (size_t i = 0; i < store->used.count; i++) {
		struct set_facts *facts = store->used.items[i];

		facts->is_used = is_worth_using(store, facts, &leaders);
		if (facts->is_used)
			store->used.items[kept++] = facts;
	}
	store->used.count = kept;
	map_finish(&leaders);
}
