/* Writes a cut and anonymised copy of a .dat file. docs/privacy.md says what that holds. */
#pragma once

#include "analysis/frames/frames.h"
#include "share/inventory.h"
#include "share/programs.h"

#define NO_FRAME UINT64_MAX

struct share_request {
	struct trace *trace;
	int64_t from, to; /* INT64_MIN and INT64_MAX leave that side uncut */
	uint64_t frame;	  /* of the main set, to cut around instead; or NO_FRAME */
	struct frame_options frames;
	struct keep_rule *rules; /* each learns whether it matched */
	size_t rule_count;
	/* It knows the names that the file may hold without showing whose they are. */
	struct scrubber *scrubber;
};

struct share_result {
	uint64_t size, events;
	int64_t length;
	uint64_t first_frame, last_frame; /* of the main set, or NO_FRAME */
	struct inventory inventory;
};

/*
 * `fd` is an empty regular file, which `label` names in errors. The trace and the scrubber must
 * report to `error`. Finish the result's inventory even if it fails.
 */
bool share_write(const struct share_request *request, int fd, const char *label,
		 struct share_result *result, struct error *error);
