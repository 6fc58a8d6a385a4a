/* DxgKrnl's vsyncs, and the flips that they complete. */
#include <inttypes.h>

#include "parser/etl/dxgkrnl.h"
#include "parser/timeline/displays.h"

#define MAX_PENDING_FLIPS 64
#define FLIP_IS_IMMEDIATE 0x2
#define FLIP_AWAITS_VSYNC 5
#define FLIP_AWAITS_HSYNC 15

struct request {
	int64_t time;
	const struct thread *thread; /* NULL in a free slot */
	uint32_t sequence;
};

/* A flip names its display only when it is done, and is known by its packet's sequence. */
struct flips {
	struct request pending[MAX_PENDING_FLIPS];
	uint32_t count;
};

static const struct name *display_name(struct etl_pass *pass, uint64_t adapter, uint32_t source)
{
	return name_printf(pass->timeline, "%s display %" PRIu32,
			   dxgkrnl_adapter_name(pass, adapter)->data, source);
}

static void decode_submit(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct flips *flips = state;
	struct cursor payload = etl_payload(record);
	struct queue_packet packet;

	if (dxgkrnl_read_packet(&packet, &payload, record) && packet.type == PACKET_FLIP)
		flips->pending[flips->count++ % MAX_PENDING_FLIPS] =
			(struct request){ record->time, etl_thread(pass, record), packet.sequence };
}

/* Several events can report one flip. The first takes its request. */
static void complete_flip(struct flips *flips, struct etl_pass *pass, const struct name *display,
			  uint32_t sequence, int64_t time, const uint32_t *frame)
{
	for (uint32_t age = 1; age <= MAX_PENDING_FLIPS; age++) {
		struct request *request = &flips->pending[(flips->count - age) % MAX_PENDING_FLIPS];

		if (request->thread && request->sequence == sequence) {
			display_request_flip(pass->timeline->displays, display, request->time,
					     request->thread);
			display_flip(pass->timeline->displays, display, MAX(time, request->time),
				     frame);
			request->thread = NULL;
			return;
		}
	}
}

static void decode_vsync(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);
	const uint64_t adapter = etl_pointer(&payload, record);
	const uint32_t source = (uint32_t)cursor_peek(&payload, 12, 4),
		       frame = (uint32_t)cursor_peek(&payload, 16, 4);
	int64_t time = etl_time(pass->file, (int64_t)cursor_peek(&payload, 20, 8));
	/* The interrupt's own time is on the performance counter, whatever the file's clock. */
	const bool from_hardware = pass->file->uses_counter && time != NO_TIME &&
				   time <= record->time && record->time - time < NS_PER_S;
	const struct name *display;

	if (payload.left < 20)
		return;
	time = from_hardware ? time : record->time;
	display = display_name(pass, adapter, source);
	timeline_note_time(pass->timeline, time);
	if (!pass->timeline->displays)
		return;
	display_vblank(pass->timeline->displays, display, time, frame, from_hardware);
	cursor_skip(&payload, 32u + record->pointer_size);
	if (payload.left >= 8)
		complete_flip(state, pass, display, (uint32_t)(cursor_u64(&payload) >> 32), time,
			      &frame);
}

static void decode_planes(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);
	const uint64_t adapter = etl_pointer(&payload, record);
	uint32_t source, frame, fences;

	cursor_skip(&payload, 8 * (uint64_t)cursor_u32(&payload));
	source = cursor_u32(&payload);
	frame = cursor_u32(&payload);
	for (fences = cursor_u32(&payload); fences && payload.left >= 8; fences--)
		complete_flip(state, pass, display_name(pass, adapter, source),
			      (uint32_t)(cursor_u64(&payload) >> 32), record->time, &frame);
}

static void decode_mmio_flip(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);
	const uint64_t adapter = etl_pointer(&payload, record);
	const uint32_t source = cursor_u32(&payload), sequence = cursor_u32(&payload);

	cursor_skip(&payload, 20u + record->pointer_size);
	if (cursor_u32(&payload) & FLIP_IS_IMMEDIATE)
		complete_flip(state, pass, display_name(pass, adapter, source), sequence,
			      record->time, NULL);
}

/* With vsync off, no later event tells of the flip. Versions before 2 have no status. */
static void decode_plane_flip(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);
	const uint64_t adapter = etl_pointer(&payload, record);
	const uint32_t source = (uint32_t)cursor_peek(&payload, 0, 4),
		       sequence = (uint32_t)(cursor_peek(&payload, 8, 8) >> 32);
	uint32_t status;

	cursor_skip(&payload, 88u + record->pointer_size);
	status = cursor_u32(&payload);
	if (record->version >= 2 && !payload.overrun && status != FLIP_AWAITS_VSYNC &&
	    status != FLIP_AWAITS_HSYNC)
		complete_flip(state, pass, display_name(pass, adapter, source), sequence,
			      record->time, NULL);
}

static void begin_pass(void *state, struct etl_pass *pass)
{
	(void)pass;
	memset(state, 0, sizeof(struct flips));
}

static const struct etl_decoder decoders[] = {
	{ "DxgKrnl", 17, FOR_SURVEY | FOR_DISPLAYS, "VSyncDPC",
	  "adapter:p target:4 address:x source:4 frame:4 ticks:8 :p flip_type:4 fence:x",
	  decode_vsync, NULL },
	{ "DxgKrnl", 116, FOR_DISPLAYS, "MMIOFlip",
	  "adapter:p source:4 sequence:4 :p address:x :8 :4 flags:4", decode_mmio_flip, NULL },
	{ "DxgKrnl", 168, 0, "Flip", ":p source:4 allocation:p interval:4", NULL, NULL },
	{ "DxgKrnl", 178, FOR_DISPLAYS, "QueuePacketStart", NULL, decode_submit, NULL },
	{ "DxgKrnl", 181, 0, "VSyncInterrupt", "adapter:p target:4 address:x", NULL, NULL },
	{ "DxgKrnl", 259, FOR_DISPLAYS, "MMIOFlipMultiPlaneOverlay",
	  "adapter:p source:4 layer:4 fence:x", decode_plane_flip, NULL },
	{ "DxgKrnl", 273, FOR_DISPLAYS, "VSyncDPCMultiPlane", NULL, decode_planes, NULL },
	{ "DxgKrnl", 382, FOR_DISPLAYS, "HSyncDPCMultiPlane", NULL, decode_planes, NULL },
	{ 0 },
};

const struct etl_subject etl_displays = { .decoders = decoders,
					  .state_size = sizeof(struct flips),
					  .begin_pass = begin_pass };
