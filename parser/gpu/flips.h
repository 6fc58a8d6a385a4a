/*
 * Tells flips from waits. The kernel "delivers" an event to a client for either, and announces a
 * wait only if it came by DRM_IOCTL_WAIT_VBLANK. One by DRM_IOCTL_CRTC_QUEUE_SEQUENCE, which Xorg's
 * modesetting driver uses, looks like a flip. So the survey gathers evidence about each display's
 * unannounced deliveries, and chooses the rule by which later passes read them.
 */
#pragma once

#include "parser/gpu/gpu.h"

/* One pass's state. Starts zeroed. */
struct flips {
	struct timeline *timeline;
	struct map by_display;
	struct arena arena;
};

struct delivery {
	const struct name *display;
	uint64_t client;
	bool is_kernels_own; /* no client asked for it */
	uint32_t seq;
};

/* Where two devices have a CRTC of this one's number, `shared` is the first's; else NULL. */
void flips_note_vblank(struct flips *flips, const struct event *event, const struct name *display,
		       const struct name *shared, uint32_t seq);
void flips_note_announced_wait(struct flips *flips, const struct event *event,
			       const struct name *display, uint64_t client);
/* For a delivery that answers no announced wait. */
void flips_note_delivery(struct flips *flips, const struct event *event,
			 const struct delivery *delivery);
/* For drivers: a new picture is set to go on screen at the display's next vblank. */
void flips_note_commit(const struct event *event, const struct name *display);
/* Ends the pass. After the survey it warns of each display whose flips are unknown. */
void flips_finish(struct flips *flips);
