/* Turns drained pages, and what the kernel knows about them, into a finished file. */
#pragma once

#include "recorder/sampler.h"

struct recording_totals {
	uint64_t events;
	uint64_t lost_events;
	uint64_t bytes;
	uint32_t silent_topics; /* see struct event_rule */
};

/* `fd` is an empty file, which `label` names in errors. `sampler` may be NULL. */
bool save_recording(int fd, const char *label, struct instance *instance,
		    const struct layout *layout, const struct page_stream *streams,
		    struct sampler *sampler, struct recording_totals *totals, struct error *error);
