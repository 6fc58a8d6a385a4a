#include "parser/perfetto/track_event.h"

bool annotation_next(const struct sequence *sequence, struct cursor *message,
		     struct annotation *annotation)
{
	struct wire_field entry;

	if (!wire_next_of(message, EVENT_ANNOTATION, &entry))
		return false;
	*annotation = (struct annotation){ .key = TEXT(""), .text = TEXT("") };
	for (struct wire_field field; wire_next(&entry.bytes, &field);) {
		if (field.number == ANNOTATION_NAME_IID) {
			annotation->key =
				sequence_text(sequence, INTERNED_ANNOTATION_NAME, field.value);
		} else if (field.number == ANNOTATION_NAME) {
			annotation->key = clipped_text(field);
		} else if (field.number == ANNOTATION_STRING_IID) {
			annotation->value.number = ANNOTATION_STRING;
			annotation->text =
				sequence_text(sequence, INTERNED_ANNOTATION_STRING, field.value);
		} else if (field.number <= ANNOTATION_POINTER) {
			annotation->value = field;
			annotation->text = clipped_text(field);
		}
	}
	return true;
}

static void read_source(struct reader *reader, struct cursor location, struct track_event *event)
{
	const struct text file = clipped_text(wire_find(location, LOCATION_FILE));

	event->file = file.length ? catalog_name(reader->catalog, file) : NULL;
	event->line = (uint32_t)wire_find(location, LOCATION_LINE).value;
}

static void look_up_source(struct reader *reader, uint64_t iid, struct track_event *event)
{
	struct interned *entry = sequence_find(event->packet->sequence, INTERNED_SOURCE, iid);

	if (entry && !entry->meaning) {
		read_source(reader, interned_bytes(entry), event);
		entry->meaning = event->file;
		entry->number = event->line;
	} else if (entry) {
		event->file = entry->meaning;
		event->line = (uint32_t)entry->number;
	}
}

static void look_up_name(uint64_t iid, struct track_event *event)
{
	event->name = sequence_name(event->packet->sequence, INTERNED_EVENT_NAME, iid);
	event->name_text = event->name ? name_text(event->name) : TEXT("[unknown]");
}

/* Returns whether the event has extra counters. */
static bool read_event(struct reader *reader, struct track_event *event)
{
	struct sequence *sequence = event->packet->sequence;
	struct cursor message = event->packet->payload, log = { 0 };
	bool has_extra_counters = false;

	for (struct wire_field field; wire_next(&message, &field);) {
		switch (field.number) {
		case EVENT_TYPE:
			event->type = field.value;
			break;
		case EVENT_TRACK_UUID:
			event->track = field.value;
			break;
		case EVENT_NAME_IID:
			look_up_name(field.value, event);
			break;
		case EVENT_NAME:
			event->name_text = clipped_text(field);
			break;
		case EVENT_SOURCE_IID:
			look_up_source(reader, field.value, event);
			break;
		case EVENT_SOURCE:
			read_source(reader, field.bytes, event);
			break;
		case EVENT_CATEGORY_IID:
			event->category_iid = field.value;
			break;
		case EVENT_CATEGORY:
			event->category = wire_text(field);
			break;
		case EVENT_ANNOTATION:
			event->has_annotations = true;
			break;
		case EVENT_COUNTER_VALUE:
		case EVENT_DOUBLE_COUNTER_VALUE:
			event->value = field;
			break;
		case EVENT_EXTRA_VALUES:
		case EVENT_EXTRA_DOUBLE_VALUES:
			has_extra_counters = true;
			break;
		case EVENT_LEGACY:
			event->legacy = field.bytes;
			break;
		case EVENT_LOG_MESSAGE:
			log = field.bytes;
			break;
		case EVENT_DELTA_US:
			sequence->legacy_time += field.value * NS_PER_US;
			event->time = clocks_convert(&reader->clocks, CLOCK_ID_MONOTONIC,
						     sequence->legacy_time);
			break;
		case EVENT_ABSOLUTE_US:
			event->time = clocks_convert(&reader->clocks, CLOCK_ID_MONOTONIC,
						     field.value * NS_PER_US);
			break;
		default:
			break;
		}
	}
	if (log.left && event->type == TYPE_INSTANT) {
		event->name = NULL;
		event->name_text = sequence_text(sequence, INTERNED_LOG_BODY,
						 wire_find(log, LOG_BODY_IID).value);
	}
	return has_extra_counters;
}

/* Such an id counts within its category, and a local one within its process too. */
static uint64_t async_id(const struct track_event *event, const struct wire_field *fields)
{
	const struct name *category =
		sequence_name(event->packet->sequence, INTERNED_CATEGORY, event->category_iid);
	const uint64_t process =
		fields[LEGACY_GLOBAL_ID].number || fields[LEGACY_UNSCOPED_ID].number
			? 0
			: (uint32_t)event->pid;

	return hash_pair(process << 32 | (category ? category->index : UINT32_MAX),
			 fields[LEGACY_UNSCOPED_ID].value | fields[LEGACY_LOCAL_ID].value |
				 fields[LEGACY_GLOBAL_ID].value);
}

/* Chromium's events that have a phase of its JSON in place of a type. */
static void add_legacy_event(struct reader *reader, struct track_event *event)
{
	struct wire_field fields[LEGACY_TID + 1];

	WIRE_SORT(event->legacy, fields);
	if (fields[LEGACY_NAME_IID].number)
		look_up_name(fields[LEGACY_NAME_IID].value, event);
	if (fields[LEGACY_PID].number)
		event->pid = (int32_t)fields[LEGACY_PID].value;
	if (fields[LEGACY_TID].number) {
		event->tid = (int32_t)fields[LEGACY_TID].value;
		event->track = 0;
	}
	switch (fields[LEGACY_PHASE].value) {
	case 'B':
		add_slice(reader, event, SLICE_BEGIN, 0);
		break;
	case 'E':
		add_slice(reader, event, SLICE_END, 0);
		break;
	case 'X':
		add_slice(reader, event, SLICE_WHOLE,
			  MIN(fields[LEGACY_DURATION_US].value, TIME_LIMIT / NS_PER_US) *
				  NS_PER_US);
		break;
	case 'b':
	case 'S':
		add_slice(reader, event, SLICE_ASYNC_BEGIN, async_id(event, fields));
		break;
	case 'e':
	case 'F':
		add_slice(reader, event, SLICE_ASYNC_END, async_id(event, fields));
		break;
	case 'I':
	case 'i':
	case 'n':
	case 'R':
		add_slice(reader, event, SLICE_INSTANT, 0);
		break;
	case 'C':
		add_legacy_counters(reader, event);
		break;
	default:
		break;
	}
}

void scan_track_event(struct reader *reader, const struct packet *packet)
{
	const struct sequence *sequence = packet->sequence;
	struct track_event event = {
		.packet = packet,
		.time = packet->time,
		.track = sequence->default_track,
		.name_text = TEXT(""),
		.category = TEXT(""),
		.tid = sequence->tid,
		.pid = sequence->pid != NO_ID ? sequence->pid : packet->pid,
	};
	const bool has_extra_counters = read_event(reader, &event);

	if (event.time == NO_TIME) {
		reader->unplaced++;
		return;
	}
	note_sequence_time(reader, packet->sequence, event.time);
	if (has_extra_counters)
		add_extra_counters(reader, &event);
	if (event.type == TYPE_COUNTER)
		add_counter(reader, &event, event.track, event.value.value,
			    event.value.number == EVENT_DOUBLE_COUNTER_VALUE);
	else if (reader->is_own && add_own_row(reader, &event))
		return;
	else if (event.type == TYPE_SLICE_BEGIN)
		add_slice(reader, &event, SLICE_BEGIN, 0);
	else if (event.type == TYPE_SLICE_END)
		add_slice(reader, &event, SLICE_END, 0);
	else if (event.type == TYPE_INSTANT)
		add_slice(reader, &event, SLICE_INSTANT, 0);
	else
		add_legacy_event(reader, &event);
}
