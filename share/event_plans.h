/* What a shared file keeps of each kind of event. Whatever is not known to be harmless goes. */
#pragma once

#include "format/event_formats.h"
#include "share/programs.h"

enum event_fate {
	EVENT_DROPPED,
	EVENT_COPIED,
	EVENT_KERNEL_STACK,
	EVENT_SAMPLE,
	EVENT_MARKER,
	EVENT_BATCHED_ZONE,
	EVENT_BATCH_GAP,
};

enum field_treatment {
	FIELD_ZEROED,
	FIELD_NUMBER, /* or an array of them */
	FIELD_THREAD_ID,
	FIELD_POINTER,
	FIELD_CODE, /* a pointer to one of the kernel's functions */
	FIELD_SAMPLED_STACK,
	FIELD_THREAD_NAME,
	FIELD_DEVICE_NAME,
	FIELD_TIMELINE, /* of a fence: named after a ring, or after a program */
	FIELD_FREE_TEXT,
};

struct field_plan {
	enum field_treatment treatment;
	const struct field *thread_id; /* whose name it is; NULL for the record's own thread */
};

struct event_plan {
	enum event_fate fate;
	bool is_decoded;
	const struct name *name;   /* "system:event" */
	struct field_plan *fields; /* for each of the format's */
};

/* `format` may be NULL. What the plan points to lasts as `programs` does. */
struct event_plan plan_event(struct programs *programs, const struct format *format);
