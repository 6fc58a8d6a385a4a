/* All that a file which is cut from a longer recording must know of the time before its pages. */
#pragma once

#include "analysis/triggers/earlier_markers.h"
#include "analysis/triggers/earlier_zones.h"

/* Starts zeroed. */
struct earlier_state {
	struct earlier_markers markers;
	struct earlier_zones zones;
};

static inline void earlier_state_finish(struct earlier_state *earlier)
{
	earlier_zones_finish(&earlier->zones);
	earlier_markers_finish(&earlier->markers);
}

/* No file will begin before `time`. */
static inline void earlier_state_forget(struct earlier_state *earlier, int64_t time)
{
	earlier_zones_forget(&earlier->zones, time);
	earlier_markers_forget(&earlier->markers, time);
}

/* Appends the private option's parts for a file that begins at that cut. */
static inline void earlier_state_put_parts(const struct earlier_state *earlier, int64_t cut,
					   struct buffer *out)
{
	earlier_zones_put_parts(&earlier->zones, cut, out);
	earlier_markers_put_parts(&earlier->markers, cut, out);
}
