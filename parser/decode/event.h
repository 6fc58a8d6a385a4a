/*
 * A kernel event as decoders see it, whether it was a binary record or a line of text. A decoder
 * lists the fields that it wants by name, and then asks for them by their place in that list.
 */
#pragma once

#include "common/cursor.h"
#include "parser/timeline/timeline.h"

#define EVENT_MAX_FIELDS 10
#define EVENT_MAX_LAYOUTS 4

enum field_kind {
	FIELD_ABSENT,
	FIELD_UNSIGNED,
	FIELD_SIGNED,
	FIELD_ARRAY,	/* in place; a size of 0 runs to the record's end */
	FIELD_DATA_LOC, /* elsewhere in the record */
	FIELD_REL_LOC,
};

/* Where a field lies in a binary record. */
struct field {
	enum field_kind kind;
	uint32_t offset, size;
};

struct event {
	struct timeline *timeline;
	int64_t time;
	uint32_t cpu;
	struct thread *thread; /* that was on the CPU */
	enum wake_source context;

	/* A binary record has these two; */
	struct cursor bytes;
	const struct field *fields;
	/* a printed one has this instead, with NULL data for a field that it lacks. */
	const struct text *printed;
};

struct event_decoder {
	const char *system; /* where the input names one; NULL matches any */
	const char *name;
	/*
	 * "a|b" takes the first of those that the event has, and a final '?' makes a field
	 * optional. Of a set's decoders for one event, the first that finds all its other fields is
	 * used.
	 */
	const char *fields[EVENT_MAX_FIELDS];
	void (*decode)(void *state, const struct event *event);
	/*
	 * A shortcut for frequent binary records in the survey, which may offer them here first,
	 * somewhat out of order. Returning true says that `decode` would learn nothing more. It
	 * runs on several threads at once, and so must change nothing.
	 */
	bool (*skim)(void *state, const struct event *event);
	/* How it is printed, where name=value will not do. In "{*comm}:{pid}" the star takes any
	 * text, the other only a number. */
	const char *layouts[EVENT_MAX_LAYOUTS];
	/* Narrows its set's `wanted`. */
	bool (*wanted)(const struct timeline *timeline);
	/* Which of `fields`, if not the first, names a thread that comes onto the CPU. A hint. */
	uint8_t incoming_field;
	bool opens_with_name; /* its first field may be a name, and then a tab. A hint too. */
	bool not_recorded;    /* by default */
};

/* The bytes of a field that is not a number. */
static ALWAYS_INLINE struct cursor field_bytes(const struct field *field, struct cursor record)
{
	struct cursor at = cursor_at(record, field->offset);
	uint32_t location;

	if (field->kind != FIELD_DATA_LOC && field->kind != FIELD_REL_LOC)
		return cursor_slice(&at, field->size ? field->size : at.left);
	location = cursor_u32(&at);
	at = cursor_at(field->kind == FIELD_DATA_LOC ? record : at, location & 0xffff);
	return cursor_slice(&at, location >> 16);
}

static ALWAYS_INLINE struct text field_text(const struct field *field, struct cursor record)
{
	struct cursor bytes;

	if (field->kind < FIELD_ARRAY)
		return TEXT("");
	bytes = field_bytes(field, record);
	return cursor_text(&bytes, bytes.left ? strnlen((const char *)bytes.at, bytes.left) : 0);
}

static ALWAYS_INLINE uint64_t field_number(const struct field *field, const struct cursor *record)
{
	uint64_t value, sign;

	if (__builtin_expect(field->kind == FIELD_SIGNED && field->size == 4, 1))
		return (uint64_t)(int32_t)cursor_peek(record, field->offset, 4);
	if (__builtin_expect(field->kind == FIELD_UNSIGNED && field->size == 4, 1))
		return cursor_peek(record, field->offset, 4);
	if (field->kind != FIELD_SIGNED && field->kind != FIELD_UNSIGNED)
		return 0;
	value = cursor_peek(record, field->offset, field->size);
	sign = (uint64_t)(field->kind == FIELD_SIGNED) << (8 * field->size - 1) % 64;
	return (value ^ sign) - sign;
}

/* Decimal, 0x hexadecimal, "true" or "false"; anything else is 0. */
uint64_t printed_number(struct text text);
/* An address, as the kernel, trace-cmd or Perfetto prints it; anything else is 0. */
uint64_t printed_pointer(struct text text);

static inline bool event_has(const struct event *event, size_t field)
{
	return event->printed ? event->printed[field].data != NULL
			      : event->fields[field].kind != FIELD_ABSENT;
}

/* Empty for a field that is absent, or a number or pointer in a binary record. */
static ALWAYS_INLINE struct text event_text(const struct event *event, size_t field)
{
	if (event->printed)
		return event->printed[field].data ? event->printed[field] : TEXT("");
	return field_text(&event->fields[field], event->bytes);
}

/* 0 for a field that is absent. Signed fields are sign-extended. */
static ALWAYS_INLINE uint64_t event_u64(const struct event *event, size_t field)
{
	if (__builtin_expect(event->printed != NULL, 0))
		return printed_number(event_text(event, field));
	return field_number(&event->fields[field], &event->bytes);
}

static ALWAYS_INLINE uint32_t event_u32(const struct event *event, size_t field)
{
	return (uint32_t)event_u64(event, field);
}

static ALWAYS_INLINE int32_t event_i32(const struct event *event, size_t field)
{
	return (int32_t)event_u64(event, field);
}

static inline uint64_t event_pointer(const struct event *event, size_t field)
{
	return event->printed ? printed_pointer(event_text(event, field)) : event_u64(event, field);
}

static ALWAYS_INLINE struct thread *event_thread(const struct event *event, size_t field)
{
	return thread_of(event->timeline->catalog, event_i32(event, field));
}
