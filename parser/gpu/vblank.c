/* drm's vblanks and page flips. */
#include "common/units.h"
#include "parser/gpu/crtcs.h"
#include "parser/gpu/flips.h"
#include "parser/timeline/displays.h"

/* A driver's timestamp further than this from its record is not about that vblank. */
#define PLAUSIBLE_NS (100 * NS_PER_MS)
/* A request is answered with the current seq, which has moved on if interrupts were missed. */
#define MAX_LATE_VBLANKS 16

/* An X server asks for one vblank once for each window that waits for it. */
struct request {
	uint64_t count;
};

struct vblanks {
	struct map requested; /* the vblanks that clients asked to hear of, by file, CRTC and seq */
	struct pool requests;
	struct crtcs crtcs;
	struct flips flips;
};

enum {
	CRTC,
	SEQ,
	TIME,
	HIGH_PRECISION,
	CLIENT = TIME
};

static void decode_vblank(void *state, const struct event *event)
{
	struct vblanks *vblanks = state;
	const uint32_t seq = event_u32(event, SEQ);
	const int32_t crtc = event_i32(event, CRTC);
	const struct name *display = crtcs_count(&vblanks->crtcs, event, crtc, seq);
	/* `time` is always on CLOCK_MONOTONIC, whichever clock the records use. */
	const int64_t time =
		catalog_monotonic_time(event->timeline->catalog, event_u64(event, TIME));
	const bool trusted = time != NO_TIME && event_u32(event, HIGH_PRECISION) &&
			     event_u64(event, TIME) && llabs(time - event->time) <= PLAUSIBLE_NS;

	if (trusted)
		timeline_note_time(event->timeline, time);
	flips_note_vblank(&vblanks->flips, event, display,
			  crtcs_shared_name(&vblanks->crtcs, event, crtc), seq);
	if (event->timeline->displays)
		display_vblank(event->timeline->displays, display, trusted ? time : event->time,
			       seq, trusted);
}

static uint64_t request_key(const struct event *event, uint32_t seq)
{
	return (uint64_t)event_u32(event, CRTC) << 32 | seq;
}

static void decode_queued(void *state, const struct event *event)
{
	struct vblanks *vblanks = state;
	struct error *error = event->timeline->error;
	const uint64_t client = event_pointer(event, CLIENT),
		       key = request_key(event, event_u32(event, SEQ));
	struct request *request = map_get(&vblanks->requested, client, key);

	if (request) {
		request->count++;
	} else if ((request = pool_take(&vblanks->requests, sizeof(*request), error))) {
		request->count = 1;
		map_put(&vblanks->requested, client, key, request, error);
	}
}

static bool answer_request(struct vblanks *vblanks, uint64_t client, uint64_t key)
{
	struct request *request = map_get(&vblanks->requested, client, key);

	if (request && --request->count == 0)
		pool_give(&vblanks->requests, map_remove(&vblanks->requested, client, key));
	return request;
}

/* A flip shows only as an event that is delivered without having been announced. */
static void decode_delivered(void *state, const struct event *event)
{
	struct vblanks *vblanks = state;
	const uint32_t seq = event_u32(event, SEQ);
	const struct delivery delivery = {
		.display = crtcs_find(&vblanks->crtcs, event, event_i32(event, CRTC), seq),
		.client = event_pointer(event, CLIENT),
		.is_kernels_own = event_has(event, CLIENT) && !event_pointer(event, CLIENT),
		.seq = seq,
	};

	for (uint32_t late = 0; vblanks->requested.count && late <= MAX_LATE_VBLANKS; late++) {
		if (answer_request(vblanks, delivery.client, request_key(event, seq - late))) {
			flips_note_announced_wait(&vblanks->flips, event, delivery.display,
						  delivery.client);
			return;
		}
	}
	flips_note_delivery(&vblanks->flips, event, &delivery);
}

/* The survey learns what flips look like, and of a driver's time before the first record. */
static bool wanted(const struct timeline *timeline)
{
	return timeline->displays || timeline->catalog->surveying;
}

static void finish(void *state)
{
	struct vblanks *vblanks = state;

	map_finish(&vblanks->requested);
	pool_finish(&vblanks->requests);
	crtcs_finish(&vblanks->crtcs);
	flips_finish(&vblanks->flips);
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
