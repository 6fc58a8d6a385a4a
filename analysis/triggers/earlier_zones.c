#include "analysis/triggers/earlier_zones.h"

#include <stdlib.h>

#include "parser/dat/snapshot_parts.h"

/* Only a program that forgets its ends comes near this. */
#define MOST_EARLIER 4096

struct kept_zone {
	int64_t start, first_cut, last_cut;
	uint64_t order; /* among those with the same start */
	int32_t runner; /* of its fiber, or 0. A zone is kept anew when that changes. */
	struct buffer part;
};

static void release(struct kept_zone *zone)
{
	buffer_finish(&zone->part);
	free(zone);
}

void earlier_zones_finish(struct earlier_zones *earlier)
{
	for (size_t i = 0; i < earlier->zones.count; i++)
		release(earlier->zones.items[i]);
	free(earlier->zones.items);
	map_finish(&earlier->by_start);
}

/* The zones stand in the order of their starts, so that outer ones are resumed first. */
static void insert(struct earlier_zones *earlier, struct kept_zone *zone)
{
	struct kept_zone **zones = earlier->zones.items;
	size_t at = earlier->zones.count - 1;

	for (; at && (zones[at - 1]->start > zone->start ||
		      (zones[at - 1]->start == zone->start && zones[at - 1]->order > zone->order));
	     at--)
		zones[at] = zones[at - 1];
	zones[at] = zone;
}

/* A fiber's id is made up, and changes when a growing trace is compacted. */
static uint32_t owner_of(const struct thread *thread)
{
	uint32_t hash = (uint32_t)thread->pid;

	if (!thread->fiber_name)
		return (uint32_t)thread->tid;
	for (size_t i = 0; i < thread->fiber_name->length; i++)
		hash = hash * 131 + (uint8_t)thread->fiber_name->data[i];
	return hash;
}

void earlier_zones_take(struct earlier_zones *earlier, const struct zone *zone,
			struct zone_place place, struct error *error)
{
	const uint64_t order = (uint64_t)owner_of(zone->thread) << 16 | zone->start_order;
	struct kept_zone *kept;
	int64_t first_cut;
	int32_t runner;

	if (place.stack == STACK_COUNT || zone->start > earlier->latest_cut)
		return;
	/* A switch after the cut is in the pages. */
	place.is_running &= place.running_since <= earlier->latest_cut;
	runner = place.is_running ? place.host->tid : 0;
	kept = map_get(&earlier->by_start, (uint64_t)zone->start, order);
	if (kept && kept->runner == runner) {
		kept->last_cut = earlier->latest_cut;
		return;
	}
	if (earlier->zones.count == MOST_EARLIER)
		return;
	first_cut = kept ? kept->last_cut + 1 : zone->start;
	kept = allocate(1, sizeof(*kept), error);
	if (!kept || !array_extend(&earlier->zones, error)) {
		free(kept);
		return;
	}
	*kept = (struct kept_zone){ zone->start, first_cut, earlier->latest_cut, order,
				    .runner = runner };
	buffer_init(&kept->part, error);
	put_earlier_zone(&kept->part, zone, place);
	insert(earlier, kept);
	map_put(&earlier->by_start, (uint64_t)zone->start, order, kept, error);
}

void earlier_zones_forget(struct earlier_zones *earlier, int64_t time)
{
	size_t count = 0;

	for (size_t i = 0; i < earlier->zones.count; i++) {
		struct kept_zone *zone = earlier->zones.items[i];

		if (zone->last_cut >= time) {
			earlier->zones.items[count++] = zone;
		} else {
			if (map_get(&earlier->by_start, (uint64_t)zone->start, zone->order) == zone)
				map_remove(&earlier->by_start, (uint64_t)zone->start, zone->order);
			release(zone);
		}
	}
	earlier->zones.count = count;
}

void earlier_zones_put_parts(const struct earlier_zones *earlier, int64_t cut, struct buffer *out)
{
	for (size_t i = 0; i < earlier->zones.count; i++) {
		const struct kept_zone *zone = earlier->zones.items[i];

		if (zone->first_cut <= cut && cut <= zone->last_cut)
			buffer_put(out, buffer_text(&zone->part));
	}
}
