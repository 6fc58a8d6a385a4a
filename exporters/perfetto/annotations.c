/* Spells a row as the fields of a track event, as parser/perfetto/rows.h describes. */
#include "exporters/perfetto/writer.h"

struct annotation {
	uint32_t type; /* its field in DebugAnnotation; 0 if it is left out */
	uint64_t number;
	struct text text;
};

static const void *member_at(const struct row *row, size_t offset)
{
	return (const char *)row + offset;
}

static struct annotation number_if(bool is_present, uint32_t type, uint64_t number)
{
	return (struct annotation){ .type = is_present ? type : 0, .number = number };
}

static struct annotation text_if(bool is_present, struct text text)
{
	return (struct annotation){ .type = is_present ? ANNOTATION_STRING : 0, .text = text };
}

static struct annotation of_number(const struct row_value *value, const struct row *row,
				   uint32_t type, uint64_t number)
{
	return number_if(value->other ? *(const bool *)member_at(row, value->other) : number != 0,
			 type, number);
}

static struct annotation of_time(const struct row_value *value, int64_t own, int64_t event_time)
{
	if (own == NO_TIME)
		return (struct annotation){ 0 };
	return number_if(true, ANNOTATION_SIGNED,
			 (uint64_t)(value->type == VALUE_AFTER	  ? own - event_time
				    : value->type == VALUE_BEFORE ? event_time - own
								  : own));
}

static struct annotation of_name(struct writer *writer, const struct name *name)
{
	return number_if(name, ANNOTATION_STRING_IID,
			 name ? intern_name(writer, INTERNED_ANNOTATION_STRING, name) : 0);
}

static struct annotation of_thread(struct writer *writer, const struct thread *thread, int64_t time)
{
	if (thread)
		thread_track(writer, thread, time);
	return number_if(thread, ANNOTATION_SIGNED, thread ? (uint64_t)thread->tid : 0);
}

static struct annotation annotation_of(struct writer *writer, const struct row_value *value,
				       const struct row *row, int64_t time, struct label *room)
{
	const void *member = member_at(row, value->offset);

	switch (value->type) {
	case VALUE_AFTER:
	case VALUE_BEFORE:
	case VALUE_LENGTH:
		return of_time(value, *(const int64_t *)member, (int64_t)timestamp_of(time));
	case VALUE_I64:
		return of_number(value, row, ANNOTATION_SIGNED, *(const uint64_t *)member);
	case VALUE_U64:
		return of_number(value, row, ANNOTATION_UNSIGNED, *(const uint64_t *)member);
	case VALUE_U32:
		return of_number(value, row, ANNOTATION_UNSIGNED, *(const uint32_t *)member);
	case VALUE_U16:
		return of_number(value, row, ANNOTATION_UNSIGNED, *(const uint16_t *)member);
	case VALUE_ADDRESS:
		return of_number(value, row, ANNOTATION_POINTER, *(const uint64_t *)member);
	case VALUE_ID:
		return number_if(*(const int32_t *)member != NO_ID, ANNOTATION_SIGNED,
				 *(const uint32_t *)member);
	case VALUE_COLOR:
		if (!*(const bool *)member_at(row, value->other))
			return (struct annotation){ 0 };
		*room = color_label(*(const uint32_t *)member);
		return text_if(true, text_of(room->text));
	case VALUE_FLAG:
		return number_if(*(const bool *)member, ANNOTATION_BOOL, true);
	case VALUE_USUAL_FLAG:
		return number_if(!*(const bool *)member, ANNOTATION_BOOL, false);
	case VALUE_WORD:
		return text_if(true, text_of(value->words[*(const uint32_t *)member]));
	case VALUE_NAME:
		return of_name(writer, *(const struct name *const *)member);
	case VALUE_TEXT:
		return text_if(((const struct text *)member)->length, *(const struct text *)member);
	case VALUE_THREAD:
		return of_thread(writer, *(const struct thread *const *)member, time);
	default:
		return (struct annotation){ 0 };
	}
}

static void draft_annotation(struct writer *writer, uint16_t *key_iid, const char *key,
			     const struct annotation *annotation)
{
	struct buffer *out = &writer->draft;
	size_t opened;

	if (!*key_iid)
		put_interned(writer, INTERNED_ANNOTATION_NAME, *key_iid = ++writer->last_key,
			     text_of(key), 0);
	opened = proto_open(out, EVENT_ANNOTATION);
	proto_number(out, ANNOTATION_NAME_IID, *key_iid);
	if (annotation->type == ANNOTATION_STRING)
		proto_text(out, ANNOTATION_STRING, annotation->text);
	else
		proto_number(out, annotation->type, annotation->number);
	proto_close(out, opened);
}

static void draft_category(struct writer *writer, enum row_kind kind)
{
	if (!writer->has_category[kind])
		put_interned(writer, INTERNED_CATEGORY, kind, text_of(row_formats[kind].category),
			     0);
	writer->has_category[kind] = true;
	proto_number(&writer->draft, EVENT_CATEGORY_IID, kind);
}

void draft_row(struct writer *writer, enum row_kind kind, const struct row *row, int64_t time,
	       struct text title)
{
	const struct row_value *values = row_formats[kind].values;
	struct buffer *out = &writer->draft;
	struct label room;

	if (row_formats[kind].category)
		draft_category(writer, kind);
	if (title.data)
		proto_text(out, EVENT_NAME, title);
	for (size_t i = 0; values[i].key; i++) {
		const struct name *const *name = member_at(row, values[i].offset);
		const struct annotation annotation =
			annotation_of(writer, &values[i], row, time, &room);

		if (annotation.type)
			draft_annotation(writer, &writer->keys[kind][i], values[i].key,
					 &annotation);
		else if (values[i].type == VALUE_TITLE && !title.data && *name)
			proto_number(out, EVENT_NAME_IID,
				     intern_name(writer, INTERNED_EVENT_NAME, *name));
		else if (values[i].type == VALUE_SOURCE && *name)
			proto_number(
				out, EVENT_SOURCE_IID,
				intern_source(writer, *name,
					      *(const uint32_t *)member_at(row, values[i].other)));
	}
}
