/*
 * drm's events name a CRTC by its number within a device, and do not name the device. But each
 * CRTC counts its own vblanks, so two that share a number show as two counts that take turns.
 */
#pragma once

#include "parser/gpu/gpu.h"

/* Starts zeroed. */
struct crtcs {
	struct map by_number;
	struct arena arena;
};

/* Follows the CRTC's count to this vblank, and names its display. */
const struct name *crtcs_count(struct crtcs *crtcs, const struct event *event, int32_t number,
			       uint32_t seq);
/* The display whose count is at `seq`, or about to be. */
const struct name *crtcs_find(const struct crtcs *crtcs, const struct event *event, int32_t number,
			      uint32_t seq);
/* The first device's display of this number if a second device has one too, or else NULL. */
const struct name *crtcs_shared_name(const struct crtcs *crtcs, const struct event *event,
				     int32_t number);
void crtcs_finish(struct crtcs *crtcs);
