/* The flip events of Intel's display code, which i915 and xe share. */
#include "parser/gpu/flips.h"
#include "parser/timeline/displays.h"

enum role {
	ROLE_UNASKED,
	ROLE_ONLY_SOURCE,
	ROLE_DUPLICATE,
};

/* A pipe is a number, a letter, or that letter's code. Pipes are numbered as their CRTCs are. */
static const struct name *display_of(const struct event *event)
{
	const struct text printed = event_text(event, 0);
	const uint32_t pipe = printed.length == 1 && !is_digit(printed.data[0])
				      ? (uint8_t)printed.data[0]
				      : event_u32(event, 0);

	return name_printf(event->timeline, "%u", pipe >= 'A' && pipe <= 'Z' ? pipe - 'A' : pipe);
}

/* Whether flips must come from these events, because the survey met them and none of drm's. */
static bool is_only_source(enum role *role, const struct event *event)
{
	const struct catalog *catalog = event->timeline->catalog;

	if (*role == ROLE_UNASKED)
		*role = (catalog_has_event(catalog, "i915_flip_complete") ||
			 catalog_has_event(catalog, "intel_crtc_flip_done") ||
			 catalog_has_event(catalog, "intel_pipe_update_end")) &&
					!catalog_has_event(catalog, "drm_vblank_event_delivered")
				? ROLE_ONLY_SOURCE
				: ROLE_DUPLICATE;
	return *role == ROLE_ONLY_SOURCE;
}

static void decode_request(void *state, const struct event *event)
{
	(void)state;
	display_request_flip(event->timeline->displays, display_of(event), event->time,
			     event->thread);
}

/* Current kernels report only the flips that do not wait for a vblank in this way. */
static void decode_complete(void *state, const struct event *event)
{
	if (is_only_source(state, event))
		display_flip(event->timeline->displays, display_of(event), event->time, NULL);
}

static void decode_commit(void *state, const struct event *event)
{
	(void)state;
	flips_note_commit(event, display_of(event));
}

static void decode_vblank(void *state, const struct event *event)
{
	struct displays *displays = event->timeline->displays;
	const uint32_t seq = event_u32(event, 1);

	if (is_only_source(state, event) && display_take_commit(displays, display_of(event)))
		display_flip(displays, display_of(event), event->time, &seq);
}

static bool wants_flips(const struct timeline *timeline)
{
	return timeline->sink->flip;
}

static bool wanted(const struct timeline *timeline)
{
	return wants_flips(timeline) || timeline->catalog->surveying;
}

#define PIPE_EVENT(driver, event_name, function, when)                                            \
	{                                                                                         \
		.system = (driver), .name = (event_name), .decode = (function), .wanted = (when), \
		.fields = { "pipe|pipe_name" }, .layouts = { "{*}pipe {*pipe},{*}" },             \
	}

static const struct event_decoder decoders[] = {
	{ .system = "i915",
	  .name = "i915_flip_request",
	  .decode = decode_request,
	  .wanted = wants_flips,
	  .fields = { "plane" } },
	{ .system = "i915",
	  .name = "i915_flip_complete",
	  .decode = decode_complete,
	  .wanted = wants_flips,
	  .fields = { "plane" } },
	PIPE_EVENT("i915", "intel_crtc_flip_done", decode_complete, wants_flips),
	PIPE_EVENT("xe", "intel_crtc_flip_done", decode_complete, wants_flips),
	PIPE_EVENT("i915", "intel_pipe_update_end", decode_commit, NULL),
	PIPE_EVENT("xe", "intel_pipe_update_end", decode_commit, NULL),
	{ .system = "drm",
	  .name = "drm_vblank_event",
	  .decode = decode_vblank,
	  .wanted = wants_flips,
	  .fields = { "crtc", "seq" },
	  .not_recorded = true },
	{ 0 },
};

const struct decoder_set i915_display_decoders = {
	.decoders = decoders,
	.wanted = wanted,
	.state_size = sizeof(enum role),
	.topic = TOPIC_DISPLAY,
	.also_recorded = { "i915:intel_pipe_update_*", "i915:intel_plane_update_arm",
			   "i915:intel_plane_async_flip", "xe:intel_pipe_update_*",
			   "xe:intel_plane_update_arm", "xe:intel_plane_async_flip" },
};
