/*
 * A kernel event as decoders see it, whether it was a binary record or a line of text. A decoder
 * lists the fields that it wants by name, and then asks for them by their place in that list.
 */
#pragma once

#include "format/field.h"
#include "parser/timeline/timeline.h"

#define EVENT_MAX_FIELDS 10
#define EVENT_MAX_LAYOUTS 4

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
