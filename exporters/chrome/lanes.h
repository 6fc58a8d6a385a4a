/* For slices that have no track of their own. */
#pragma once

#include "exporters/chrome/json.h"

/* Writes a slice up to the inside of its name. False if memory runs out. */
static inline bool json_open_on_lanes(struct json *json, struct lanes *lanes, int64_t start,
				      int64_t end)
{
	struct span span = { json_time(json, start), json_time(json, end) };
	const struct track *track = lanes_place(json, lanes, &span, span.start);

	if (track)
		json_open_slice(json, track, span);
	return track;
}
