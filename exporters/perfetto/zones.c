/* What programs marked on their threads: zones, messages, frame marks and counters. */
#include "exporters/perfetto/writer.h"
#include "format/perfetto_extensions.h"

/* Its fields follow it. */
struct edge {
	int64_t time;
	const struct thread *thread;
	uint32_t type, uuid;
	uint16_t order;
};

/*
 * A zone comes after its children, but Perfetto takes edges with equal times in the file's order.
 * So all but the first of those wait until the end, and are then written in their true order.
 */
static __attribute__((noinline)) void hold_edge(struct writer *writer, struct edge edge,
						struct text fields)
{
	buffer_put_bytes(&writer->label, &edge, sizeof(edge));
	buffer_put(&writer->label, fields);
	if (!writer->error->failed)
		sorter_add(&writer->tied_edges, edge.time, edge.order, writer->label.start,
			   buffer_text(&writer->label).length);
	buffer_clear(&writer->label);
}

static inline void put_edge(struct writer *writer, struct edge edge)
{
	if (edge.order)
		hold_edge(writer, edge, buffer_text(&writer->draft));
	else
		put_event(writer, edge.time, edge.type, edge.uuid, buffer_text(&writer->draft));
	buffer_clear(&writer->draft);
}

static void release_edge(void *context, const void *record, size_t size)
{
	const struct edge *edge = record;
	struct writer *writer = context;

	if (writer->threads.items[edge->thread->index].has_other_zones) {
		const size_t packet = packet_open(writer, SEQUENCE_OF_EVENTS, edge->time),
			     own = proto_open(&writer->packets, OWN_FIELD);

		proto_signed(&writer->packets, OWN_EDGE_TID, edge->thread->tid);
		proto_number(&writer->packets, OWN_EDGE_ORDER, edge->order);
		proto_close(&writer->packets, own);
		packet_close(writer, packet);
	}
	put_event(writer, edge->time, edge->type, edge->uuid,
		  (struct text){ (const char *)(edge + 1), size - sizeof(*edge) });
}

void zones_flush(struct writer *writer)
{
	sorter_drain(&writer->tied_edges, release_edge, writer);
}

static __attribute__((noinline)) void draft_zone(struct writer *writer, enum row_kind kind,
						 const struct zone *zone)
{
	struct row row = { .zone = *zone };

	if (zone->notes)
		row.notes = *zone->notes;
	row.zone.is_unfinished &= kind == ROW_ZONE;
	draft_row(writer, kind, &row, zone->start, OWN_TITLE);
}

static void put_zone(struct sink *sink, const struct zone *zone)
{
	struct writer *writer = writer_of(sink);
	struct thread_track *track = thread_track(writer, zone->thread, zone->start);
	const uint32_t uuid = track->uuid;

	writer->has_atrace_zones |= zone->in_atrace_zone;
	if (zone->overlaps || zone->states_length || zone->calls) {
		track->has_other_zones = true;
		draft_zone(writer, ROW_ZONE, zone);
		place_drafted_slice(writer, zone->start, zone->end,
				    track_under_thread(writer, TRACK_OF_ZONES, zone->thread,
						       zone->start, "more zones"));
		return;
	}
	track->has_nested_zones = true;
	if (zone->notes || !zone->complete || zone->is_gpu_wait) {
		draft_zone(writer, ROW_NESTED_ZONE, zone);
	} else {
		proto_number(&writer->draft, EVENT_NAME_IID,
			     intern_name(writer, INTERNED_EVENT_NAME, zone->name));
		if (zone->file)
			proto_number(&writer->draft, EVENT_SOURCE_IID,
				     intern_source(writer, zone->file, zone->line));
	}
	put_edge(writer, (struct edge){ zone->start, zone->thread, TYPE_SLICE_BEGIN, uuid,
					zone->start_order });
	if (zone->is_gpu_wait)
		draft_number(writer, "gpu_wait", ANNOTATION_BOOL, true);
	if (zone->is_unfinished)
		draft_number(writer, "unfinished", ANNOTATION_BOOL, true);
	put_edge(writer,
		 (struct edge){ zone->end, zone->thread, TYPE_SLICE_END, uuid, zone->end_order });
}

static void put_message(struct sink *sink, const struct message *message)
{
	struct writer *writer = writer_of(sink);
	const struct row row = { .notes = { .stack = message->stack,
					    .color = message->color,
					    .has_color = message->has_color } };

	draft_row(writer, ROW_MESSAGE, &row, message->time,
		  message->text.length ? message->text : TEXT(""));
	put_drafted_event(writer, message->time, TYPE_INSTANT,
			  thread_track(writer, message->thread, message->time)->uuid);
}

static void put_frame_mark(struct sink *sink, const struct frame_mark *mark)
{
	struct writer *writer = writer_of(sink);

	draft_row(writer, ROW_FRAME_MARK, &(struct row){ .mark = *mark }, mark->time, OWN_TITLE);
	put_drafted_event(writer, mark->time, TYPE_INSTANT,
			  thread_track(writer, mark->thread, mark->time)->uuid);
}

static uint32_t counter_parent(struct writer *writer, const struct counter *counter)
{
	const struct thread_track *track;

	if (counter->thread && counter->thread->pid == counter->pid) {
		track = thread_track(writer, counter->thread, counter->time);
		return counter->pid == NO_ID ? track->uuid : track->process_uuid;
	}
	return counter->pid == NO_ID ? group_uuid(writer, GROUP_COUNTERS)
				     : process_uuid(writer, counter->pid);
}

static void describe_counter(struct writer *writer, struct track *track, uint32_t parent,
			     const struct counter *counter)
{
	struct buffer *more = &writer->draft;
	size_t message = proto_open(more, TRACK_COUNTER);

	if (counter->unit)
		proto_text(more, COUNTER_UNIT_NAME, name_text(counter->unit));
	proto_close(more, message);
	if (counter->role != COUNTER_PLAIN) {
		message = proto_open(more, OWN_FIELD);
		proto_number(more, OWN_COUNTER_ROLE, counter->role);
		proto_number(more, OWN_COUNTER_CPU, counter->cpu);
		if (counter->subject)
			proto_text(more, OWN_COUNTER_SUBJECT, name_text(counter->subject));
		if (counter->process)
			proto_signed(more, OWN_COUNTER_PROCESS, counter->process->tid);
		proto_close(more, message);
	}
	buffer_put(&writer->label, name_text(counter->name));
	track_describe(writer, track, parent, (int32_t)counter->cpu);
	track_add_lane(writer, track, buffer_text(more));
	buffer_clear(more);
}

static void put_counter(struct sink *sink, const struct counter *counter)
{
	struct writer *writer = writer_of(sink);
	const uint32_t parent = counter_parent(writer, counter);
	struct track *track =
		track_find(writer, TRACK_OF_COUNTER, parent,
			   (uint64_t)counter->name->index << 32 |
				   (counter->unit ? counter->unit->index : UINT32_MAX));

	if (track && !track->name.data)
		describe_counter(writer, track, parent, counter);
	if (counter->is_integer && counter->magnitude <= INT64_MAX)
		proto_number(&writer->draft, EVENT_COUNTER_VALUE,
			     counter->real < 0 ? -counter->magnitude : counter->magnitude);
	else
		proto_double(&writer->draft, EVENT_DOUBLE_COUNTER_VALUE, counter->real);
	put_drafted_event(writer, counter->time, TYPE_COUNTER, track_uuid(writer, track));
}

void zones_subscribe(struct sink *sink)
{
	sink->zone = put_zone;
	sink->message = put_message;
	sink->frame_mark = put_frame_mark;
	sink->counter = put_counter;
	sink->needs_lines = true;
}
