#include "recorder/saving/gpu_timing.h"

#include <stdio.h>

#include "format/marker_text.h"

void gpu_timing_note(struct gpu_timing *timing, struct text marker)
{
	const size_t verb = strlen(TRACEMARK_TAG_START "g ");
	struct text text;

	if (marker_tag(marker) != TRACEMARK_TAG_GPU || !text_take_until(&marker, '\t', &text) ||
	    marker.length <= verb)
		return;
	timing->has_jobs |= marker.data[verb] == TRACEMARK_VERB_JOB;
	if (!*timing->untimed && marker.data[verb] == TRACEMARK_VERB_UNTIMED)
		snprintf(timing->untimed, sizeof(timing->untimed), "%.*s", (int)text.length,
			 text.data);
}
