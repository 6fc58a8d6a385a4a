/* All that the sections of a report learn from the trace, gathered in passes that they share. */
#pragma once

#include "analysis/totals/annotations.h"
#include "analysis/totals/crashes.h"
#include "analysis/totals/graphics.h"
#include "analysis/totals/profile.h"
#include "analysis/totals/resources.h"
#include "analysis/totals/statistics.h"
#include "exporters/exporter.h"

enum {
	FINDING_FRAMES = 1 << 0,
	FINDING_CRASHES = 1 << 1,
	FINDING_STATISTICS = 1 << 2,
	FINDING_ANNOTATIONS = 1 << 3,
	FINDING_GRAPHICS = 1 << 4,
	FINDING_RESOURCES = 1 << 5,
	FINDING_PROFILES = 1 << 6,
};

/* What was not asked for is empty. */
struct findings {
	struct frames *frames; /* ready for frames_judge() */
	struct frames own_frames;
	struct crashes crashes;
	struct statistics statistics;
	struct annotations annotations;
	struct graphics graphics;
	struct resource_totals resources;
	struct profiles profiles;
};

/* Call findings_finish() even if it fails. */
bool findings_gather(struct findings *findings, const struct export_request *request,
		     uint32_t wanted);
void findings_finish(struct findings *findings);
