/* One pass over the drained pages, after recording, for what the file's front must say. */
#pragma once

#include "recorder/layout.h"
#include "recorder/marked_stacks.h"
#include "recorder/presents.h"
#include "recorder/scrub.h"
#include "recorder/threads.h"

/* Starts zeroed, but for threads that are known beforehand. */
struct census {
	uint64_t events, dropped_markers;
	uint64_t marker_address; /* the kernel function that markers name as their source, or 0 */
	uint32_t silent_topics;	 /* those with events enabled, of which none fired */
	struct graphics_totals graphics;
	struct thread_table threads;
	struct marked_stacks stacks;
};

/* Also notes each event for the scrub. */
bool census_take(struct census *census, const struct layout *layout,
		 const struct page_stream *streams, struct scrub *scrub, struct error *error);
void census_finish(struct census *census);
