/* What a flight recorder adds to the private option: its triggers, and markers from earlier. */
#pragma once

#include "parser/timeline/timeline.h"

/* Call it at the start of the survey, so that the records override what it tells. */
void read_snapshot_parts(struct timeline *timeline);
