/* What a zone adds to the figures of its name. */
#pragma once

#include "common/map.h"
#include "common/memory.h"
#include "parser/model.h"

/* Of an unfinished zone, the least that it lasted. */
struct zone_length {
	int64_t length, self;
	int64_t counted; /* the part that other zones of its name have added to their total */
};

/* The time of complete zones inside unfinished ones, by thread and name. Starts zeroed. */
struct inner_times {
	struct map by_zone;
	struct arena arena;
};

/* Zones must come in the order in which a sink with `needs_nesting` gets them. */
struct zone_length length_of_zone(struct inner_times *inner, const struct zone *zone,
				  struct error *error);
void inner_times_finish(struct inner_times *inner);
