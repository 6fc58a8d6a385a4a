/* i915's own flip events, for traces that lack drm's. */
#include "parser/gpu/gpu.h"
#include "parser/timeline/displays.h"

/* A pipe's number, or its letter where it is printed. Pipes are numbered as their CRTCs are. */
static const struct name *display_of(const struct event *event)
{
	const struct text printed = event_text(event, 0);
	const bool is_letter =
		printed.length == 1 && printed.data[0] >= 'A' && printed.data[0] <= 'Z';

	return name_printf(event->timeline, "%u",
			   is_letter ? (uint32_t)(printed.data[0] - 'A') : event_u32(event, 0));
}

static void decode_request(void *state, const struct event *event)
{
	(void)state;
	display_request_flip(event->timeline->displays, display_of(event), event->time,
			     event->thread);
}

static void decode_complete(void *state, const struct event *event)
{
	enum {
		UNASKED,
		ONLY_SOURCE,
		DUPLICATE
	} *role = state;

	if (*role == UNASKED)
		*role = catalog_has_event(event->timeline->catalog, "drm_vblank_event_delivered")
				? DUPLICATE
				: ONLY_SOURCE;
	if (*role == ONLY_SOURCE)
		display_flip(event->timeline->displays, display_of(event), event->time, NULL);
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->sink->flip;
}

static const struct event_decoder decoders[] = {
	{ .system = "i915",
	  .name = "i915_flip_request",
	  .decode = decode_request,
	  .fields = { "plane" } },
	{ .system = "i915",
	  .name = "i915_flip_complete",
	  .decode = decode_complete,
	  .fields = { "plane" } },
	{ .system = "i915",
	  .name = "intel_crtc_flip_done",
	  .decode = decode_complete,
	  .fields = { "pipe" },
	  .layouts = { "{*}pipe {*pipe},{*}" } },
	{ 0 },
};

const struct decoder_set i915_display_decoders = {
	.decoders = decoders,
	.wanted = wanted,
	.state_size = sizeof(int),
	.topic = TOPIC_DISPLAY,
	.also_recorded = { "i915:intel_pipe_update_*", "i915:intel_plane_update_arm",
			   "i915:intel_plane_async_flip" },
};
