#include "analysis/triggers/earlier_zones.h"

#include <stdlib.h>

#include "parser/dat/snapshot_parts.h"

/* Only a program that forgets its ends comes near this. */
#define MOST_LASTING 4096

struct lasting_zone {
	int64_t start, last_cut;
	uint64_t order; /* among those with the same start */
	struct buffer part;
};

static void release(struct lasting_zone *zone)
{
	buffer_finish(&zone->part);
	free(zone);
}

void lasting_zones_finish(struct lasting_zones *lasting)
{
	for (size_t i = 0; i < lasting->zones.count; i++)
		release(lasting->zones.items[i]);
	free(lasting->zones.items);
	map_finish(&lasting->by_start);
}

/* The zones stand in the order of their starts, so that outer ones are resumed first. */
static void insert(struct lasting_zones *lasting, struct lasting_zone *zone)
{
	struct lasting_zone **zones = lasting->zones.items;
	size_t at = lasting->zones.count - 1;

	for (; at && (zones[at - 1]->start > zone->start ||
		      (zones[at - 1]->start == zone->start && zones[at - 1]->order > zone->order));
	     at--)
		zones[at] = zones[at - 1];
	zones[at] = zone;
}

void lasting_zones_take(struct lasting_zones *lasting, const struct zone *zone,
			struct zone_place place, struct error *error)
{
	const uint64_t order = (uint64_t)(uint32_t)zone->thread->tid << 16 | zone->start_order;
	struct lasting_zone *kept;

	if (place.stack == STACK_COUNT || zone->start > lasting->latest_cut)
		return;
	kept = map_get(&lasting->by_start, (uint64_t)zone->start, order);
	if (kept) {
		kept->last_cut = lasting->latest_cut;
		return;
	}
	if (lasting->zones.count == MOST_LASTING)
		return;
	kept = allocate(1, sizeof(*kept), error);
	if (!kept || !array_extend(&lasting->zones, error)) {
		free(kept);
		return;
	}
	*kept = (struct lasting_zone){ zone->start, lasting->latest_cut, .order = order };
	buffer_init(&kept->part, error);
	put_earlier_zone(&kept->part, zone, place);
	insert(lasting, kept);
	map_put(&lasting->by_start, (uint64_t)zone->start, order, kept, error);
}

void lasting_zones_forget(struct lasting_zones *lasting, int64_t time)
{
	size_t count = 0;

	for (size_t i = 0; i < lasting->zones.count; i++) {
		struct lasting_zone *zone = lasting->zones.items[i];

		if (zone->last_cut >= time) {
			lasting->zones.items[count++] = zone;
		} else {
			map_remove(&lasting->by_start, (uint64_t)zone->start, zone->order);
			release(zone);
		}
	}
	lasting->zones.count = count;
}

void lasting_zones_put_parts(const struct lasting_zones *lasting, int64_t cut, struct buffer *out)
{
	for (size_t i = 0; i < lasting->zones.count; i++) {
		const struct lasting_zone *zone = lasting->zones.items[i];

		if (zone->start <= cut && cut <= zone->last_cut)
			buffer_put(out, buffer_text(&zone->part));
	}
}
