/* What the markers of `record --graphics` say of its GPU times, for the closing lines. */
#pragma once

#include "common/text.h"

/* Starts zeroed. */
struct gpu_timing {
	bool has_jobs;
	char untimed[256]; /* the first reason why some GPU work has no times, or empty */
};

void gpu_timing_note(struct gpu_timing *timing, struct text marker);
