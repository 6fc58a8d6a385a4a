/*
 * The kernel's events in a Perfetto file are protobuf messages. A layout says how one kind is laid
 * out again as a binary record, which the decoders read as they read a trace.dat's.
 */
#pragma once

#include "parser/decode/event.h"
#include "parser/perfetto/wire.h"

#define MAX_LAYOUT_FIELDS 32
/* A record begins with a bit for each field that it has, and the thread that was on the CPU. */
#define RECORD_PRESENT_OFFSET 0
#define RECORD_TID_OFFSET 4
#define RECORD_FIELDS_OFFSET 8

struct layout_field {
	struct text name; /* empty for a number that is not in use */
	struct field field;
};

struct layout {
	uint16_t index;
	struct text system, name; /* the system may be empty */
	struct event_kind *kind;
	uint32_t fixed_size; /* of a record; its strings follow */
	size_t field_count;
	struct layout_field fields[MAX_LAYOUT_FIELDS]; /* by their numbers, less one */
};

static inline uint64_t layout_number(const struct layout *layout, uint32_t number,
				     const struct cursor *record)
{
	return field_number(&layout->fields[number - 1].field, record);
}

/* Starts zeroed but for the catalog. */
struct layouts {
	struct catalog *catalog;
	ARRAY(struct layout *) all;
	struct map by_key;
};

void layouts_finish(struct layouts *layouts);

/* These two return NULL only on failure. An event that is unknown has a layout without fields. */
const struct layout *layout_of_id(struct layouts *layouts, uint32_t id);
/* For a GenericFtraceEvent, which names itself and its fields. */
const struct layout *layout_of_generic(struct layouts *layouts, struct cursor event);
/* Takes a bundle's description of an id. */
void layouts_describe(struct layouts *layouts, struct cursor description);
