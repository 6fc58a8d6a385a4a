/* Turns drained pages, and what the kernel knows about them, into a finished file. */
#pragma once

#include "recorder/layout.h"
#include "recorder/pages.h"

struct recording_totals {
	uint64_t events;
	uint64_t lost_events;
	uint64_t bytes;
};

/* `fd` is an empty file, which `label` names in errors. */
bool save_recording(int fd, const char *label, struct instance *instance,
		    const struct layout *layout, const struct page_stream *streams,
		    struct recording_totals *totals, struct error *error);
