/* Packets, track events and what they intern. */
#include "exporters/perfetto/writer.h"

uint32_t id_table_find(struct id_table *table, uint64_t a, uint64_t b, bool *is_new,
		       struct error *error)
{
	uint32_t *id = map_get(&table->ids, a, b);

	*is_new = !id;
	if (!id && (id = arena_allocate(&table->arena, sizeof(*id), error)) &&
	    map_put(&table->ids, a, b, id, error))
		*id = (uint32_t)table->ids.count;
	return id ? *id : 0;
}

void id_table_finish(struct id_table *table)
{
	map_finish(&table->ids);
	arena_finish(&table->arena);
	*table = (struct id_table){ 0 };
}

size_t packet_open(struct writer *writer, uint32_t sequence, int64_t time)
{
	const size_t packet = proto_open(&writer->packets, TRACE_PACKET);

	if (time != NO_TIME)
		proto_number(&writer->packets, PACKET_TIMESTAMP, timestamp_of(time));
	proto_number(&writer->packets, PACKET_SEQUENCE_ID, sequence);
	return packet;
}

static inline void flush_if_full(struct writer *writer)
{
	if (buffer_text(&writer->packets).length >= PACKET_GROUP_SIZE)
		packet_output_add(&writer->output, &writer->packets, true);
}

void packet_close(struct writer *writer, size_t packet)
{
	proto_close(&writer->packets, packet);
	flush_if_full(writer);
}

/* With fields up to this size, each size in the packet takes one byte. */
#define SHORT_FIELDS 96

/* The time comes last, so that what repeats is in one piece for the compressor. */
void put_event(struct writer *writer, int64_t time, uint32_t type, uint32_t uuid,
	       struct text fields)
{
	struct buffer *out = &writer->packets;
	char *packet, *event, *at;

	if (fields.length > SHORT_FIELDS) {
		const size_t opened = packet_open(writer, SEQUENCE_OF_EVENTS, time),
			     inner = proto_open(out, PACKET_TRACK_EVENT);

		proto_number(out, EVENT_TRACK_UUID, uuid);
		proto_number(out, EVENT_TYPE, type);
		buffer_put(out, fields);
		proto_close(out, inner);
		packet_close(writer, opened);
		return;
	}
	packet = print_tag(buffer_room(out), TRACE_PACKET, WIRE_SIZED) + 1;
	at = print_number(packet, PACKET_SEQUENCE_ID, SEQUENCE_OF_EVENTS);
	event = print_tag(at, PACKET_TRACK_EVENT, WIRE_SIZED) + 1;
	at = print_number(event, EVENT_TYPE, type);
	if (fields.length)
		at = mempcpy(at, fields.data, fields.length);
	at = print_number(at, EVENT_TRACK_UUID, uuid);
	event[-1] = (char)(at - event);
	out->at = print_number(at, PACKET_TIMESTAMP, timestamp_of(time));
	packet[-1] = (char)(out->at - packet);
	flush_if_full(writer);
}

void put_drafted_event(struct writer *writer, int64_t time, uint32_t type, uint32_t uuid)
{
	put_event(writer, time, type, uuid, buffer_text(&writer->draft));
	buffer_clear(&writer->draft);
}

void put_drafted_slice(struct writer *writer, int64_t start, int64_t end, uint32_t uuid)
{
	put_drafted_event(writer, start, TYPE_SLICE_BEGIN, uuid);
	put_event(writer, end, TYPE_SLICE_END, uuid, TEXT(""));
}

void put_interned(struct writer *writer, uint32_t table, uint64_t iid, struct text text,
		  uint32_t line)
{
	struct buffer *out = &writer->packets;
	const size_t packet = packet_open(writer, SEQUENCE_OF_EVENTS, NO_TIME),
		     data = proto_open(out, PACKET_INTERNED_DATA), entry = proto_open(out, table);

	proto_number(out, ENTRY_IID, iid);
	proto_text(out, ENTRY_TEXT, text);
	if (line)
		proto_number(out, LOCATION_LINE, line);
	proto_close(out, entry);
	proto_close(out, data);
	packet_close(writer, packet);
}

uint64_t intern_name(struct writer *writer, uint32_t table, const struct name *name)
{
	const uint8_t bit = table == INTERNED_EVENT_NAME ? 1 : 2;
	uint8_t *tables = array_at(&writer->names, name->index, writer->error);

	if (tables && !(*tables & bit)) {
		*tables |= bit;
		put_interned(writer, table, (uint64_t)name->index + 1, name_text(name), 0);
	}
	return (uint64_t)name->index + 1;
}

uint64_t intern_source(struct writer *writer, const struct name *file, uint32_t line)
{
	bool is_new;
	const uint32_t iid =
		id_table_find(&writer->sources, file->index, line, &is_new, writer->error);

	if (is_new)
		put_interned(writer, INTERNED_SOURCE, iid, name_text(file), line);
	return iid;
}

void draft_number(struct writer *writer, const char *key, uint32_t type, uint64_t value)
{
	const size_t annotation = proto_open(&writer->draft, EVENT_ANNOTATION);

	proto_text(&writer->draft, ANNOTATION_NAME, text_of(key));
	if (type == ANNOTATION_DOUBLE)
		proto_fixed64(&writer->draft, type, value);
	else
		proto_number(&writer->draft, type, value);
	proto_close(&writer->draft, annotation);
}

void draft_text(struct writer *writer, const char *key, struct text text)
{
	size_t annotation;

	if (!text.length)
		return;
	annotation = proto_open(&writer->draft, EVENT_ANNOTATION);
	proto_text(&writer->draft, ANNOTATION_NAME, text_of(key));
	proto_text(&writer->draft, ANNOTATION_STRING, text);
	proto_close(&writer->draft, annotation);
}
