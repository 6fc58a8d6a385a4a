/* Why a flight recorder saved, and the part of the private option that tells it. */
#pragma once

#include "format/private_option.h"

#define TRIGGER_REASON_SIZE 256

enum trigger_kind {
	TRIGGER_FRAME,
	TRIGGER_ZONE,
	TRIGGER_MESSAGE,
	TRIGGER_EVENT,
	TRIGGER_PROGRAM, /* TRACEMARK_SNAPSHOT */
	/* From here on they come from a person, or come once, and no limit holds them back. */
	TRIGGER_SIGNAL,
	TRIGGER_REQUEST,
	TRIGGER_CRASH,
	TRIGGER_KIND_COUNT,
};

struct trigger {
	int64_t start; /* of the frame or zone; else the time */
	int64_t time;
	enum trigger_kind kind;
	char reason[TRIGGER_REASON_SIZE];
};

static inline const char *trigger_kind_name(enum trigger_kind kind)
{
	static const char *const names[TRIGGER_KIND_COUNT] = {
		"frame", "zone", "message", "event", "program", "signal", "request", "crash",
	};

	return names[kind];
}

static inline void trigger_put_part(struct buffer *out, const struct trigger *trigger)
{
	const int64_t times[] = { trigger->start, trigger->time };
	const size_t length = strlen(trigger->reason);

	part_begin(out, PART_TRIGGER, sizeof(times) + sizeof(uint32_t) + length);
	buffer_put_bytes(out, times, sizeof(times));
	buffer_put_bytes(out, &(uint32_t){ trigger->kind }, sizeof(uint32_t));
	buffer_put_bytes(out, trigger->reason, length);
}

static inline bool trigger_read_part(struct cursor part, struct trigger *trigger)
{
	struct text reason;
	uint32_t kind;

	*trigger = (struct trigger){ .start = (int64_t)cursor_u64(&part) };
	trigger->time = (int64_t)cursor_u64(&part);
	kind = cursor_u32(&part);
	reason = cursor_text(&part,
			     part.left < TRIGGER_REASON_SIZE ? part.left : TRIGGER_REASON_SIZE - 1);
	memcpy(trigger->reason, reason.data, reason.length);
	trigger->kind = (enum trigger_kind)kind;
	return !part.overrun && kind < TRIGGER_KIND_COUNT;
}
