/* A sink that hands each row of one pass to several others, each through its own filter. */
#pragma once

#include "parser/timeline/timeline.h"

struct subscriber {
	struct sink *sink;
	struct filter filter;
};

struct fan_out;

/* Whether both get, from one pass, the very rows that each would get from a pass of its own. */
bool subscribers_can_share(const struct subscriber *a, const struct subscriber *b);

/* Like timeline_init(). Any two of the subscribers must be able to share. NULL on failure. */
struct fan_out *fan_out_start(struct timeline *timeline, struct catalog *catalog,
			      const struct subscriber *subscribers, size_t count);
/* Call it after timeline_finish(). Accepts NULL. */
void fan_out_destroy(struct fan_out *fan_out);
