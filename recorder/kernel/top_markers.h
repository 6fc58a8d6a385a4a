/*
 * Brings the markers that programs write to the top-level trace_marker into an instance. The
 * top-level buffer and its switches stay as they are, for whoever traces there.
 */
#pragma once

#include "recorder/kernel/read_layout.h"

enum top_marker_way {
	TOP_MARKERS_MISSED,
	TOP_MARKERS_COPIED, /* by the kernel, which has options/copy_trace_marker */
	TOP_MARKERS_PROBED, /* as events of a kprobe */
};

/*
 * Call it while the instance is off and has no event enabled. A probe's format is added to the
 * layout. `why_missed` is no reason to stop recording.
 */
enum top_marker_way top_markers_prepare(struct instance *instance, struct layout *layout,
					struct error *why_missed);
/* Call it once the instance is on. instance_stop() ends it. */
bool top_markers_start(struct instance *instance, enum top_marker_way way, struct error *error);
