/* drm's vblanks and page flips. A display is a CRTC's number: the events name no device. */
#include <inttypes.h>

#include "common/units.h"
#include "parser/gpu/gpu.h"
#include "parser/timeline/displays.h"

/* A driver's timestamp further than this from its record is not about that vblank. */
#define PLAUSIBLE_NS (100 * NS_PER_MS)
/* A request is answered with the current seq, which has moved on if interrupts were missed. */
#define MAX_LATE_VBLANKS 16

struct vblanks {
	struct map requested; /* the vblanks that clients asked to hear of, by file, CRTC and seq */
};

enum {
	CRTC,
	SEQ,
	TIME,
	HIGH_PRECISION,
	CLIENT = TIME
};

static const struct name *display_of(const struct event *event)
{
	return name_printf(event->timeline, "%" PRId32, event_i32(event, CRTC));
}

static void decode_vblank(void *state, const struct event *event)
{
	const struct name *clock = event->timeline->catalog->facts.clock;
	const uint64_t time = event_u64(event, TIME);
	/* `time` is always on CLOCK_MONOTONIC, whichever clock the records use. */
	const bool trusted = text_equals(name_text(clock), TEXT("mono")) &&
			     event_u32(event, HIGH_PRECISION) && time &&
			     time - (uint64_t)event->time + PLAUSIBLE_NS <= 2 * PLAUSIBLE_NS;

	(void)state;
	display_vblank(event->timeline->displays, display_of(event),
		       trusted ? (int64_t)time : event->time, event_u32(event, SEQ), trusted);
}

static uint64_t request_key(const struct event *event, uint32_t seq)
{
	return (uint64_t)event_u32(event, CRTC) << 32 | seq;
}

static void decode_queued(void *state, const struct event *event)
{
	struct vblanks *vblanks = state;

	map_put(&vblanks->requested, event_pointer(event, CLIENT),
		request_key(event, event_u32(event, SEQ)), vblanks, event->timeline->error);
}

/* A flip shows only as an event that is delivered without having been asked for. */
static void decode_delivered(void *state, const struct event *event)
{
	struct vblanks *vblanks = state;
	const uint32_t seq = event_u32(event, SEQ);

	for (uint32_t late = 0; late <= MAX_LATE_VBLANKS; late++)
		if (map_remove(&vblanks->requested, event_pointer(event, CLIENT),
			       request_key(event, seq - late)))
			return;
	/* Drivers without vblanks give every flip the number 0. */
	display_flip(event->timeline->displays, display_of(event), event->time, seq ? &seq : NULL);
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->displays;
}

static void finish(void *state)
{
	struct vblanks *vblanks = state;

	map_finish(&vblanks->requested);
}

static const struct event_decoder decoders[] = {
	{ .system = "drm",
	  .name = "drm_vblank_event",
	  .decode = decode_vblank,
	  .fields = { "crtc", "seq", "time?", "high_prec|high-prec?" } },
	{ .system = "drm",
	  .name = "drm_vblank_event_queued",
	  .decode = decode_queued,
	  .fields = { "crtc", "seq", "file?" } },
	{ .system = "drm",
	  .name = "drm_vblank_event_delivered",
	  .decode = decode_delivered,
	  .fields = { "crtc", "seq", "file?" } },
	{ 0 },
};

const struct decoder_set vblank_decoders = {
	.decoders = decoders,
	.wanted = wanted,
	.state_size = sizeof(struct vblanks),
	.finish = finish,
	.title = "vblanks",
	.topic = TOPIC_DISPLAY,
	.remedy = "sudo modprobe drm",
};
