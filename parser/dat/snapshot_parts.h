/* What a flight recorder adds to the private option: its triggers, and what came before it. */
#pragma once

#include "common/buffer.h"
#include "parser/timeline/zones.h"

/* Call it at the start of the survey, so that the records override what it tells. */
void read_snapshot_parts(struct timeline *timeline);
/* Call it at the start of every later pass. */
void resume_earlier_zones(struct timeline *timeline);

/* Appends the part for a zone that is open when a snapshot begins. */
void put_earlier_zone(struct buffer *out, const struct zone *zone, struct zone_place place);
