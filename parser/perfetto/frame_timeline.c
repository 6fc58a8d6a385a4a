/*
 * Android's frame timeline. SurfaceFlinger says when each frame of each layer began and ended,
 * and how long it was expected to take.
 */
#include "parser/perfetto/reader.h"

/* Until a layer's first expected frame has ended. */
#define ASSUMED_DEADLINE (NS_PER_S / 60)

/* `detail` is its field in FrameTimelineEvent. */
struct android_frame_item {
	struct item item;
	uint64_t cookie;
	const struct name *layer; /* NULL in an end */
	int32_t pid;
};

struct layer {
	const struct name *name;
	int32_t pid;
	int64_t deadline, last_end;
};

struct open_frame {
	struct layer *layer;
	int64_t start;
	bool is_expected;
};

void scan_frame_timeline(struct reader *reader, const struct packet *packet)
{
	struct wire_field event, fields[ANDROID_FRAME_LAYER + 1];
	struct cursor message = packet->payload;
	struct android_frame_item *item;

	reader->unplaced += packet->time == NO_TIME;
	if (packet->time == NO_TIME || !wire_next(&message, &event) ||
	    event.number > FRAME_TIMELINE_END ||
	    !(item = items_add(&reader->items, packet->time, ITEM_ANDROID_FRAME, sizeof(*item))))
		return;
	WIRE_SORT(event.bytes, fields);
	item->item.detail = (uint8_t)event.number;
	item->cookie = fields[ANDROID_FRAME_COOKIE].value;
	if (event.number == FRAME_TIMELINE_END) {
		item->layer = NULL;
		item->pid = NO_ID;
	} else if (event.number <= FRAME_TIMELINE_ACTUAL_DISPLAY) {
		item->layer = catalog_name(reader->catalog, TEXT("display"));
		item->pid = (int32_t)fields[ANDROID_FRAME_DISPLAY_PID].value;
	} else {
		item->layer =
			catalog_name(reader->catalog, clipped_text(fields[ANDROID_FRAME_LAYER]));
		item->pid = (int32_t)fields[ANDROID_FRAME_SURFACE_PID].value;
	}
}

static struct layer *layer_of(struct replay *replay, const struct android_frame_item *edge)
{
	struct layer *layer =
		map_get(&replay->android_layers, edge->layer->index, (uint32_t)edge->pid);

	if (!layer &&
	    (layer = arena_allocate(&replay->arena, sizeof(*layer), replay->catalog->error))) {
		*layer = (struct layer){ edge->layer, edge->pid, ASSUMED_DEADLINE, NO_TIME };
		map_put(&replay->android_layers, edge->layer->index, (uint32_t)edge->pid, layer,
			replay->catalog->error);
	}
	return layer;
}

static void begin_frame(struct replay *replay, const struct android_frame_item *edge)
{
	struct error *error = replay->catalog->error;
	struct open_frame *frame = map_get(&replay->android_frames, edge->cookie, 0);
	struct layer *layer = layer_of(replay, edge);

	if (replay->android_frames.count >= MAX_OPEN_ZONES)
		error_set(error, "more than %d frames are open at once, which is the limit",
			  MAX_OPEN_ZONES);
	if (!layer ||
	    (!frame && !(frame = pool_take(&replay->android_pool, sizeof(*frame), error))))
		return;
	*frame =
		(struct open_frame){ layer, edge->item.time,
				     edge->item.detail == FRAME_TIMELINE_EXPECTED_DISPLAY ||
					     edge->item.detail == FRAME_TIMELINE_EXPECTED_SURFACE };
	map_put(&replay->android_frames, edge->cookie, 0, frame, error);
}

/* A set's frames cannot overlap, so one that began during the one before counts from its end. */
static void end_frame(struct replay *replay, const struct open_frame *frame, int64_t time)
{
	struct layer *layer = frame->layer;
	struct frame_mark mark = { .time = MAX(frame->start, layer->last_end),
				   .thread = thread_of(replay->catalog, layer->pid),
				   .set = layer->name,
				   .edge = FRAME_BEGIN,
				   .deadline = layer->deadline };

	if (frame->is_expected) {
		layer->deadline = MAX(time - frame->start, 1);
		return;
	}
	if (time == mark.time)
		return;
	timeline_frame_mark(replay->timeline, &mark);
	mark.time = layer->last_end = time;
	mark.edge = FRAME_END;
	timeline_frame_mark(replay->timeline, &mark);
}

void play_android_frame(struct replay *replay, const struct item *item)
{
	const struct android_frame_item *edge = (const void *)item;
	struct thread *thread = edge->layer ? thread_of(replay->catalog, edge->pid) : NULL;
	struct open_frame *frame;

	if (thread)
		thread_set_pid(replay->catalog, thread, edge->pid);
	if (timeline_lists_records(replay->timeline))
		replay_record(
			replay, &replay->frame_kind, "frame_timeline",
			(struct record){ .time = item->time, .cpu = NO_CPU, .thread = thread },
			name_text(edge->layer));
	if (!replay->timeline->sink->frame_mark)
		return;
	if (edge->layer) {
		begin_frame(replay, edge);
	} else if ((frame = map_remove(&replay->android_frames, edge->cookie, 0))) {
		end_frame(replay, frame, item->time);
		pool_give(&replay->android_pool, frame);
	}
}
