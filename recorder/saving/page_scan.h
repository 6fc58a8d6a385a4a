/* One pass over the drained pages, after recording, for what the file's front must say. */
#pragma once

#include "format/layout.h"
#include "recorder/saving/gpu_timing.h"
#include "recorder/saving/marked_stacks.h"
#include "recorder/saving/marker_load.h"
#include "recorder/saving/scrub.h"
#include "recorder/threads.h"

/* Starts zeroed, but for threads that are known beforehand. */
struct page_scan {
	uint64_t events, dropped_markers;
	uint64_t marker_address; /* the kernel function that markers name as their source, or 0 */
	uint32_t silent_topics;	 /* those with events enabled, of which none fired */
	bool has_presents;
	struct gpu_timing gpu_timing;
	struct thread_table threads;
	struct marked_stacks stacks;
	struct marker_load load;
};

/* Also notes each event for the scrub. */
bool page_scan_run(struct page_scan *scan, const struct layout *layout,
		   const struct page_stream *streams, struct scrub *scrub, struct error *error);
void page_scan_finish(struct page_scan *scan);
