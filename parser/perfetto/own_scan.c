/* Reads the facts and the rows of our own export. */
#include "format/perfetto_extensions.h"
#include "parser/perfetto/own_item.h"
#include "parser/perfetto/track_event.h"

static int64_t bounded(int64_t value, int64_t least)
{
	return MAX(MIN(value, TIME_LIMIT - 1), least);
}

void scan_own_facts(struct reader *reader, const struct packet *packet)
{
	struct trace_facts *facts = &reader->catalog->facts;
	struct wire_field fields[OWN_EDGE_ORDER + 1];
	struct edge_order_item *edge;

	WIRE_SORT(packet->payload, fields);
	if (fields[OWN_EDGE_ORDER].number && packet->time != NO_TIME) {
		if ((edge = items_add(&reader->items, packet->time, ITEM_EDGE_ORDER,
				      sizeof(*edge)))) {
			edge->item.extra = (uint16_t)fields[OWN_EDGE_ORDER].value;
			edge->tid = (int32_t)fields[OWN_EDGE_TID].value;
		}
		return;
	}
	reader->is_own = true;
	facts->detail = catalog_name(reader->catalog, TEXT("exported by tracemark"));
	if (fields[OWN_START].number && fields[OWN_END].number) {
		reader->own_start = bounded((int64_t)fields[OWN_START].value, 0);
		reader->own_end = bounded((int64_t)fields[OWN_END].value, reader->own_start);
	}
	if (fields[OWN_CLOCK].number)
		facts->clock = catalog_name(reader->catalog, clipped_text(fields[OWN_CLOCK]));
	if (fields[OWN_HOST].number)
		facts->host = catalog_name(reader->catalog, clipped_text(fields[OWN_HOST]));
	facts->cpus = MAX(facts->cpus, (uint32_t)MIN(fields[OWN_CPUS].value, MAX_CPUS));
	facts->shows_exits |= fields[OWN_SHOWS_EXITS].value != 0;
	facts->is_from_windows |= fields[OWN_IS_FROM_WINDOWS].value != 0;
	facts->has_optional_markers |= fields[OWN_HAS_OPTIONAL_MARKERS].value != 0;
	reader->has_atrace_zones |= fields[OWN_HAS_ATRACE_ZONES].value != 0;
}

/* What a value is where the event has no annotation for it. */
static void set_from_event(struct reader *reader, const struct track_event *event,
			   const struct row_value *value, struct row *row)
{
	void *member = row_member(row, value->offset);

	if (value->type == VALUE_TIME) {
		*(int64_t *)member = event->time;
	} else if (value->type == VALUE_START) {
		*(int64_t *)member = event->type == TYPE_SLICE_BEGIN ? event->time : NO_TIME;
	} else if (value->type == VALUE_TITLE) {
		*(const struct name **)member = track_event_name(reader, event);
	} else if (value->type == VALUE_SOURCE) {
		*(const struct name **)member = event->file;
		*(uint32_t *)row_member(row, value->other) = event->line;
	} else if (value->type <= VALUE_LENGTH) {
		*(int64_t *)member = NO_TIME;
	} else if (value->type == VALUE_ID) {
		*(int32_t *)member = NO_ID;
	} else if (value->type == VALUE_USUAL_FLAG) {
		*(bool *)member = true;
	}
}

static uint32_t word_index(const char *const *words, struct text text)
{
	for (uint32_t i = 0; words[i]; i++)
		if (text_equals(text_of(words[i]), text))
			return i;
	return 0;
}

static void set_from_annotation(struct reader *reader, int64_t time,
				const struct annotation *annotation, const struct row_value *value,
				struct row *row)
{
	void *member = row_member(row, value->offset);
	struct text text = annotation->text;
	uint64_t number = annotation->value.value;

	switch (value->type) {
	case VALUE_AFTER:
		*(int64_t *)member =
			bounded(time + bounded((int64_t)number, -TIME_LIMIT), -TIME_LIMIT);
		break;
	case VALUE_BEFORE:
		*(int64_t *)member =
			bounded(time - bounded((int64_t)number, -TIME_LIMIT), -TIME_LIMIT);
		break;
	case VALUE_LENGTH:
		*(int64_t *)member = bounded((int64_t)number, 0);
		break;
	case VALUE_I64:
	case VALUE_U64:
	case VALUE_ADDRESS:
		*(uint64_t *)member = number;
		break;
	case VALUE_COLOR:
		text_take(&text, TEXT("#"));
		*(uint32_t *)member = text_take_hex(&text, &number) ? number & 0xffffff : 0;
		break;
	case VALUE_U32:
		*(uint32_t *)member = (uint32_t)number;
		break;
	case VALUE_ID:
		*(int32_t *)member = number < MAX_CPUS ? (int32_t)number : NO_ID;
		break;
	case VALUE_U16:
		*(uint16_t *)member = (uint16_t)number;
		break;
	case VALUE_FLAG:
	case VALUE_USUAL_FLAG:
		*(bool *)member = number;
		break;
	case VALUE_WORD:
		*(uint32_t *)member = word_index(value->words, text);
		break;
	case VALUE_NAME:
		*(const struct name **)member = catalog_name(reader->catalog, text);
		break;
	case VALUE_TEXT:
		*(struct text *)member = text;
		break;
	default:
		return;
	}
	if (value->other)
		*(bool *)row_member(row, value->other) = true;
}

static void read_row(struct reader *reader, const struct track_event *event,
		     const struct row_format *format, struct row_item *item)
{
	struct cursor message = event->packet->payload;

	for (const struct row_value *value = format->values; value->key; value++)
		set_from_event(reader, event, value, &item->row);
	for (struct annotation annotation;
	     annotation_next(event->packet->sequence, &message, &annotation);) {
		const struct row_value *value = format->values;
		size_t threads = 0;

		for (; value->key &&
		       (!annotation.key.length || value->key[0] != *annotation.key.data ||
			!text_equals(text_of(value->key), annotation.key));
		     value++)
			threads += value->type == VALUE_THREAD;
		if (value->key && value->type == VALUE_THREAD)
			item->tids[threads] = (int32_t)annotation.value.value;
		else if (value->key)
			set_from_annotation(reader, event->time, &annotation, value, &item->row);
	}
}

/* ROW_KIND_COUNT for what is drawn for Perfetto alone, such as frames. */
static enum row_kind kind_of(const struct track_event *event)
{
	const struct text category =
		sequence_text(event->packet->sequence, INTERNED_CATEGORY, event->category_iid);
	enum row_kind kind = ROW_ZONE;

	if (!event->category_iid && !event->category.length)
		return event->type == TYPE_INSTANT ? ROW_MESSAGE : ROW_NESTED_ZONE;
	while (kind < ROW_KIND_COUNT && !text_equals(text_of(row_formats[kind].category), category))
		kind++;
	return kind;
}

/* Rows reach a sink when they finish, but a gap where it begins. */
static int64_t due_time(enum row_kind kind, const struct row *row, int64_t time)
{
	switch (kind) {
	case ROW_ZONE:
		return MAX(time, row->zone.end);
	case ROW_JOB:
		return MAX(time, row->job.end);
	case ROW_GPU_ZONE:
		return MAX(time, row->gpu_zone.end);
	case ROW_LOCK_WAIT:
		return MAX(time,
			   row->lock.acquired != NO_TIME ? row->lock.acquired : row->lock.end);
	case ROW_LOCK:
		return MAX(time, row->lock.end);
	case ROW_STALL:
		return MAX(time, row->stall.end);
	case ROW_GAP:
		return time + 1;
	default:
		return time;
	}
}

bool add_own_row(struct reader *reader, const struct track_event *event)
{
	struct row_item read, *item;
	enum row_kind kind;

	if (!event->has_annotations && !event->category_iid && !event->category.length)
		return false;
	kind = kind_of(event);
	if (kind == ROW_KIND_COUNT || (kind != ROW_NESTED_ZONE && event->type == TYPE_SLICE_END))
		return true;
	read = (struct row_item){ .event_time = event->time,
				  .track = event->track,
				  .tids = { NO_ID, NO_ID } };
	read.row.notes.text = kind == ROW_MESSAGE ? event->name_text : TEXT("");
	read_row(reader, event, &row_formats[kind], &read);
	item = items_add(&reader->items, due_time(kind, &read.row, event->time), ITEM_ROW,
			 sizeof(*item) + read.row.notes.text.length);
	if (item) {
		read.item = item->item;
		read.item.detail = (uint8_t)kind;
		read.item.extra = (uint16_t)event->type;
		*item = read;
		memcpy(item->text, read.row.notes.text.data, read.row.notes.text.length);
	}
	return true;
}
