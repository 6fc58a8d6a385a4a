/* Slices and instants of track events, as zones and messages. */
#include <inttypes.h>

#include "parser/perfetto/track_event.h"
#include "parser/timeline/zones.h"

/* `detail` is its phase. An end with no text stops after `name`. */
struct slice_item {
	struct item item;
	uint64_t track; /* or an asynchronous slice's id */
	int32_t tid, pid;
	const struct name *name; /* NULL in an end or an instant */
	const struct name *file;
	uint32_t line, text_length;
	int64_t length;
	char text[]; /* an instant's name, and the annotations */
};

static void put_value(struct buffer *out, const struct annotation *annotation)
{
	const uint64_t value = annotation->value.value;

	if (annotation->value.number == ANNOTATION_BOOL)
		buffer_put(out, value ? TEXT("true") : TEXT("false"));
	else if (annotation->value.number == ANNOTATION_UNSIGNED)
		buffer_put_u64(out, value);
	else if (annotation->value.number == ANNOTATION_SIGNED)
		buffer_put_i64(out, (int64_t)value);
	else if (annotation->value.number == ANNOTATION_DOUBLE)
		buffer_printf(out, "%.15g", wire_double(annotation->value));
	else if (annotation->value.number == ANNOTATION_POINTER)
		buffer_printf(out, "0x%" PRIx64, value);
	else
		buffer_put(out, annotation->text);
}

/* "NAME key=value key=value", or the same without a name. */
static struct text spell(struct reader *reader, const struct track_event *event, struct text name)
{
	struct cursor message = event->packet->payload;
	struct buffer *out = &reader->text;
	struct annotation annotation;

	if (!event->has_annotations)
		return name;
	buffer_clear(out);
	buffer_put(out, name);
	while (buffer_text(out).length < MAX_MARKER_BYTES &&
	       annotation_next(event->packet->sequence, &message, &annotation)) {
		if (!annotation.value.number)
			continue;
		if (buffer_text(out).length)
			buffer_put_char(out, ' ');
		buffer_put(out, annotation.key);
		buffer_put_char(out, '=');
		put_value(out, &annotation);
	}
	return (struct text){ out->start, MIN(buffer_text(out).length, MAX_MARKER_BYTES) };
}

static bool is_async(enum slice_phase phase)
{
	return phase == SLICE_ASYNC_BEGIN || phase == SLICE_ASYNC_END;
}

void add_slice(struct reader *reader, const struct track_event *event, enum slice_phase phase,
	       uint64_t number)
{
	const bool is_end = phase == SLICE_END || phase == SLICE_ASYNC_END;
	const struct text text =
		spell(reader, event, phase == SLICE_INSTANT ? event->name_text : TEXT(""));
	const bool is_short = !text.length && !event->file && phase != SLICE_WHOLE;
	const struct name *name =
		is_end || phase == SLICE_INSTANT ? NULL : track_event_name(reader, event);
	struct slice_item *item = items_add(&reader->items, event->time, ITEM_SLICE,
					    is_short ? offsetof(struct slice_item, file)
						     : sizeof(*item) + text.length);

	if (!item)
		return;
	item->item.detail = (uint8_t)phase;
	item->track = is_async(phase) ? number : event->track;
	item->tid = event->tid;
	item->pid = event->pid;
	item->name = name;
	if (is_short)
		return;
	item->file = event->file;
	item->line = event->line;
	item->text_length = (uint32_t)text.length;
	item->length = phase == SLICE_WHOLE ? MIN((int64_t)number, TIME_LIMIT - event->time) : 0;
	memcpy(item->text, text.data, text.length);
}

/*
 * A slice belongs to the thread whose track it is on or under, else to its writer, else to the
 * first thread of its process. One that names none of them is given to the idle thread.
 */
static struct thread *thread_of_slice(struct replay *replay, const struct slice_item *slice,
				      bool *nests)
{
	const uint64_t uuid = is_async(slice->item.detail) ? 0 : slice->track;
	const struct track *track = uuid ? map_get(&replay->reader->tracks, uuid, 0) : NULL;
	int32_t tid = slice->tid;

	*nests =
		uuid ? track && track->tid != NO_ID : !is_async(slice->item.detail) && tid != NO_ID;
	if (uuid && !*nests)
		track = track_owner(replay->reader, uuid);
	if (track && track->tid != NO_ID)
		tid = track->tid;
	else if (track && (tid == NO_ID || track->pid != slice->pid))
		tid = track->pid;
	return thread_of(replay->catalog, tid != NO_ID ? tid : MAX(slice->pid, 0));
}

static void pair(struct replay *replay, const struct slice_item *slice,
		 const struct zone_mark *mark, struct text text, bool nests)
{
	struct timeline *timeline = replay->timeline;
	const enum slice_phase phase = slice->item.detail;
	const bool is_end = phase == SLICE_END || phase == SLICE_ASYNC_END;
	/* Real atrace markers keep the other stack, so the two cannot end each other's zones. */
	const enum zone_stack stack =
		replay->reader->has_atrace_zones ? STACK_PLAIN : STACK_NUMBERED;
	const struct zone_key key = { KEYS_OF_ACTIVITY, is_async(phase), slice->track };

	if (!is_end && nests)
		zone_push(timeline, mark, stack, 0);
	else if (!is_end)
		zone_begin(timeline, mark, key, REPEAT_NESTS, true);
	if (text.length && (nests || !is_end))
		zone_annotate(timeline, mark->thread, &(struct zone_notes){ .text = text });
	if (is_end && nests)
		zone_pop(timeline, mark, stack, ANY_ZONE_ID);
	else if (is_end)
		zone_end(timeline, mark, key);
}

void play_slice(struct replay *replay, const struct item *item)
{
	static const char *const kinds[SLICE_PHASE_COUNT] = {
		[SLICE_BEGIN] = "begin",
		[SLICE_END] = "end",
		[SLICE_INSTANT] = "instant",
		[SLICE_WHOLE] = "complete",
		[SLICE_ASYNC_BEGIN] = "async_begin",
		[SLICE_ASYNC_END] = "async_end",
	};
	const struct slice_item *slice = (const void *)item;
	struct timeline *timeline = replay->timeline;
	struct zone_mark mark = { .time = item->time, .name = slice->name };
	struct text text = TEXT("");
	bool nests;

	if (!timeline->zones && !timeline_lists_records(timeline))
		return;
	mark.thread = thread_of_slice(replay, slice, &nests);
	if (8 * (size_t)item->words >= sizeof(*slice)) {
		mark.file = slice->file;
		mark.line = slice->line;
		text = (struct text){ slice->text, slice->text_length };
	}
	if (timeline_lists_records(timeline))
		replay_record(
			replay, &replay->slice_kinds[item->detail], kinds[item->detail],
			(struct record){ .time = item->time, .cpu = NO_CPU, .thread = mark.thread },
			slice->name ? name_text(slice->name) : text);
	if (item->detail == SLICE_INSTANT)
		timeline_message(timeline, &(struct message){ .time = item->time,
							      .thread = mark.thread,
							      .text = text });
	else if (item->detail == SLICE_WHOLE)
		zone_whole(timeline, &mark, item->time, item->time + slice->length);
	else
		pair(replay, slice, &mark, text, nests);
}
