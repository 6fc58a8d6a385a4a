/* Makes the programs that we start mark their presents, with the libraries in presents/. */
#pragma once

#include "common/error.h"
#include "common/text.h"

struct record_options;

/* What the markers of --graphics in a recording show. Starts zeroed. */
struct gpu_timing {
	bool has_jobs;
	char untimed[256]; /* the first reason why some GPU work has no times, or empty */
};

/*
 * Changes our own environment, for the command to inherit, so call it before there are threads.
 * A command that would not pass that on is replaced; then `*launcher` is set, for free().
 */
bool presents_enable(struct record_options *options, char ***launcher, struct error *error);

void gpu_timing_note(struct gpu_timing *timing, struct text marker);
