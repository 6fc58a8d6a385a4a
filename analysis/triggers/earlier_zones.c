#include "analysis/triggers/earlier_zones.h"

#include <stdlib.h>

#include "parser/dat/snapshot_parts.h"

/* Only a program that forgets its ends comes near this. */
#define MOST_EARLIER 4096

struct kept_zone {
	int64_t start, last_cut;
	uint64_t order; /* among those with the same start */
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

void earlier_zones_take(struct earlier_zones *earlier, const struct zone *zone,
			struct zone_place place, struct error *error)
{
	const uint64_t order = (uint64_t)(uint32_t)zone->thread->tid << 16 | zone->start_order;
	struct kept_zone *kept;

	if (place.stack == STACK_COUNT || zone->start > earlier->latest_cut)
		return;
	kept = map_get(&earlier->by_start, (uint64_t)zone->start, order);
	if (kept) {
		kept->last_cut = earlier->latest_cut;
		return;
	}
	if (earlier->zones.count == MOST_EARLIER)
		return;
	kept = allocate(1, sizeof(*kept), error);
	if (!kept || !array_extend(&earlier->zones, error)) {
		free(kept);
		return;
	}
	*kept = (struct kept_zone){ zone->start, earlier->latest_cut, .order = order };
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

		if (zone->start <= cut && cut <= zone->last_cut)
			buffer_put(out, buffer_text(&zone->part));
	}
}
