/* Which of the frames that never ended were still being worked on, and until when. */
#include "analysis/frames/store.h"

static int64_t latest_edge(const struct frame_set *set)
{
	return MAX(set->open_since, set->last_end);
}

static struct open_zone_start open_zone_of(const struct frame_store *store,
					   const struct thread *thread)
{
	return thread->index < store->open_zones.count ? store->open_zones.items[thread->index]
						       : (struct open_zone_start){ 0 };
}

/* NO_TIME if the frame was given up. */
static int64_t worked_on_until(const struct frame_store *store, const struct frame_set *set)
{
	const struct trace_facts *facts = trace_facts(store->trace);
	const struct thread *thread = set->thread;
	const int64_t until = unfinished_until(facts, thread, set->open_since);
	const int64_t last_seen = facts->threads.items[process_index(thread)]->last_seen;

	/* A gap may hide a frame's end, or its process's exit. */
	if (set->open_since < store->cutter.lossless_since)
		return set->has_pauses || set->is_on_demand ||
				       last_seen < store->cutter.lossless_since
			       ? NO_TIME
			       : until;
	if (facts->shows_exits || set->has_pauses || open_zone_of(store, thread).exists)
		return until;
	return MIN(until, last_seen);
}

/* A closed window or a finished loading screen: its process has long been making other frames. */
static bool was_dropped(const struct frame_store *store, const struct frame_set *set,
			const struct frame_set *latest, int64_t until)
{
	const struct open_zone_start zone = open_zone_of(store, set->thread);

	if (set->has_pauses ||
	    (set->kind == SOURCE_MARKS && text_equals(set->name, TEXT(MAIN_FRAME_SET))))
		return false;
	if (latest->thread != set->thread && zone.exists && zone.time >= set->open_since)
		return false;
	return latest_edge(latest) - set->open_since > (until - set->open_since) / 4;
}

void frame_store_unfinished(struct frame_store *store)
{
	struct frame_cutter *cutter = &store->cutter;
	struct frame_set *const *sets = cutter->sets.items;
	int64_t *ends = allocate(cutter->sets.count + 1, sizeof(*ends), store->error);
	struct map latest_sets = { 0 }; /* by kind and process */

	for (size_t i = 0; i < cutter->sets.count; i++) {
		const struct frame_set *latest;

		if (!sets[i]->thread)
			continue;
		latest = map_get(&latest_sets, sets[i]->kind, process_key(sets[i]->thread));
		if (!latest || latest_edge(sets[i]) > latest_edge(latest))
			map_put(&latest_sets, sets[i]->kind, process_key(sets[i]->thread), sets[i],
				store->error);
	}
	for (size_t i = 0; i < cutter->sets.count && !store->error->failed; i++) {
		const struct frame_set *set = sets[i];

		ends[i] = NO_TIME;
		if (set->thread && set->kind != SOURCE_FLIPS && set->open_since != NO_TIME)
			ends[i] = worked_on_until(store, set);
		if (ends[i] != NO_TIME &&
		    was_dropped(store, set,
				map_get(&latest_sets, set->kind, process_key(set->thread)),
				ends[i]))
			ends[i] = NO_TIME;
	}
	for (size_t i = 0; i < cutter->sets.count && !store->error->failed; i++) {
		if (ends[i] > MAX(sets[i]->open_since, cutter->lossless_since)) {
			sets[i]->open_since = MAX(sets[i]->open_since, cutter->lossless_since);
			frame_cutter_flush(cutter, sets[i], ends[i]);
		}
	}
	map_finish(&latest_sets);
	free(ends);
}
