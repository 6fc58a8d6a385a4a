/* The counters that our recorder read from /proc and /sys. */
#pragma once

#include "parser/timeline/timeline.h"

/* Hands over all their readings within the trace's time, one counter after another. */
void read_machine_counters(struct timeline *timeline);
