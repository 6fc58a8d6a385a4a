/* What judges a flight recorder's pages and markers. */
#pragma once

#include "common/buffer.h"

struct flight;

/* Looks at all that is drained, and calls flight_trigger(). It reports to begin()'s error. */
struct page_observer {
	/* `front` is a .dat file with the recording's formats and no events. It lasts for the call.
	 */
	bool (*begin)(struct page_observer *observer, struct flight *flight, struct text front,
		      struct error *error);
	void (*page)(struct page_observer *observer, uint32_t cpu, struct text page);
	/* One that did not pass through the kernel. These come in time order. */
	void (*marker)(struct page_observer *observer, int64_t time, uint32_t tid,
		       struct text text);
	/* All up to `time` has been given, and no snapshot will begin before `horizon`. */
	void (*advance)(struct page_observer *observer, int64_t time, int64_t horizon);
	/* Adds the private option's parts for what a snapshot must know of the time before it. */
	void (*put_parts)(struct page_observer *observer, int64_t from, struct buffer *out);
	int64_t reach; /* the longest from a trigger's start to its time */
};
