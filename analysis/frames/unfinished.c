/* Which of the frames that never ended were still being worked on, and until when. */
#include "analysis/frames/store.h"

/* Sets that take over from one another: a process's surfaces, and else a thread's sets. */
static uint64_t owner_of(const struct frame_set *set)
{
	return set->kind == SOURCE_PRESENTS ? process_key(set->thread) : set->thread->index;
}

static int64_t latest_edge(const struct frame_set *set)
{
	return MAX(set->open_since, set->last_end);
}

/* NO_TIME if the frame was given up. */
static int64_t worked_on_until(const struct frame_store *store, const struct frame_set *set)
{
	const struct trace_facts *facts = trace_facts(store->trace);
	const struct thread *thread = set->thread;
	const int64_t until = unfinished_until(facts, thread, set->open_since);

	if (facts->shows_exits || set->has_pauses ||
	    (thread->index < store->has_open_zone.count &&
	     store->has_open_zone.items[thread->index]))
		return until;
	return MIN(until, facts->threads.items[process_index(thread)]->last_seen);
}

/* A closed window or a finished loading screen: its owner has long been making other frames. */
static bool was_dropped(const struct frame_set *set, const struct frame_set *latest, int64_t until)
{
	if (set->has_pauses ||
	    (set->kind == SOURCE_MARKS && text_equals(set->name, TEXT(MAIN_FRAME_SET))))
		return false;
	return latest_edge(latest) - set->open_since > (until - set->open_since) / 4;
}

void frame_store_unfinished(struct frame_store *store)
{
	struct frame_cutter *cutter = &store->cutter;
	struct frame_set *const *sets = cutter->sets.items;
	int64_t *ends = allocate(cutter->sets.count + 1, sizeof(*ends), store->error);
	struct map latest_sets = { 0 }; /* by kind and owner */

	for (size_t i = 0; i < cutter->sets.count; i++) {
		const struct frame_set *latest;

		if (!sets[i]->thread)
			continue;
		latest = map_get(&latest_sets, sets[i]->kind, owner_of(sets[i]));
		if (!latest || latest_edge(sets[i]) > latest_edge(latest))
			map_put(&latest_sets, sets[i]->kind, owner_of(sets[i]), sets[i],
				store->error);
	}
	for (size_t i = 0; i < cutter->sets.count && !store->error->failed; i++) {
		const struct frame_set *set = sets[i];

		ends[i] = NO_TIME;
		if (set->thread && set->kind != SOURCE_FLIPS && set->open_since != NO_TIME &&
		    set->open_since >= cutter->lossless_since)
			ends[i] = worked_on_until(store, set);
		if (ends[i] != NO_TIME &&
		    was_dropped(set, map_get(&latest_sets, set->kind, owner_of(set)), ends[i]))
			ends[i] = NO_TIME;
	}
	for (size_t i = 0; i < cutter->sets.count && !store->error->failed; i++)
		if (ends[i] > sets[i]->open_since)
			frame_cutter_flush(cutter, sets[i], ends[i]);
	map_finish(&latest_sets);
	free(ends);
}
