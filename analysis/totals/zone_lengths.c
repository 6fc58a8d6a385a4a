#include "analysis/totals/zone_lengths.h"

#include "analysis/distribution.h"

static void add_inner_time(struct inner_times *inner, const struct zone *zone, struct error *error)
{
	int64_t *time = map_get(&inner->by_zone, zone->thread->index, zone->name->index);

	if (!time && (time = arena_allocate(&inner->arena, sizeof(*time), error)))
		map_put(&inner->by_zone, zone->thread->index, zone->name->index, time, error);
	if (time)
		*time = saturating_add(*time, zone->end - zone->start);
}

struct zone_length length_of_zone(struct inner_times *inner, const struct zone *zone,
				  struct error *error)
{
	const int64_t length =
		zone->is_unfinished ? unfinished_zone_length(zone) : zone->end - zone->start;
	struct zone_length result = { length, MIN(zone->self, length), 0 };
	const int64_t *time;

	if (zone->is_recursive)
		result.counted = length;
	else if (zone->is_in_unfinished)
		add_inner_time(inner, zone, error);
	else if (zone->is_unfinished &&
		 (time = map_get(&inner->by_zone, zone->thread->index, zone->name->index)))
		result.counted = MIN(*time, length);
	return result;
}

void inner_times_finish(struct inner_times *inner)
{
	map_finish(&inner->by_zone);
	arena_finish(&inner->arena);
}
