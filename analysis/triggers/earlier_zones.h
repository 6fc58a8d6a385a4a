/*
 * Zones that stay open for long, such as one that hangs. A snapshot carries those that began before
 * its pages, in parts of the private option.
 */
#pragma once

#include "common/buffer.h"
#include "common/map.h"
#include "parser/timeline/zones.h"

/* Starts zeroed. */
struct earlier_zones {
	struct map by_start;
	ARRAY(struct kept_zone *) zones;
	int64_t latest_cut; /* the owner sets it, once it has shown the zones open then */
};

void earlier_zones_finish(struct earlier_zones *earlier);

/* Takes a zone that is open at the cut after `latest_cut`. */
void earlier_zones_take(struct earlier_zones *earlier, const struct zone *zone,
			struct zone_place place, struct error *error);
/* Forgets those that no cut from `time` on will want. */
void earlier_zones_forget(struct earlier_zones *earlier, int64_t time);
/*
 * Appends a part for each zone that was open at that cut and at the next. One that ended sooner may
 * have its end in the pages before the cut, and would seem never to end.
 */
void earlier_zones_put_parts(const struct earlier_zones *earlier, int64_t cut, struct buffer *out);
