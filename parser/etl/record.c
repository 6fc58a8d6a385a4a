/*
 * Real files confirm the usual headers. The compact and instance ones agree with dissect.etl's
 * c_etl.py. Nothing confirms WPP's.
 */
#include "parser/etl/record.h"

#include "common/memory.h"

#define MARK_TRACE_HEADER 0xc0
#define MARK_WPP 0x90
#define SMALLEST_HEADER 8

#define EVENT_HAS_ITEMS 0x01
#define EVENT_IS_STRING 0x04
#define ITEM_SCHEMA 11
#define ITEM_TRAITS 12

#define WPP_SEQUENCE 0x01
#define WPP_GUID 0x02
#define WPP_COMPONENT 0x04
#define WPP_TIME 0x18
#define WPP_THREAD 0x20

enum header_length {
	PERFINFO = 16,
	COMPACT = 24,
	SYSTEM = 32,
	CLASSIC = 48,
	INSTANCE = 72,
	EVENT = 80,
};

static const struct shape {
	uint8_t length, pointer_size;
} shapes[] = {
	[0x01] = { SYSTEM, 4 },	  [0x02] = { SYSTEM, 8 },   [0x03] = { COMPACT, 4 },
	[0x04] = { COMPACT, 8 },  [0x10] = { PERFINFO, 4 }, [0x11] = { PERFINFO, 8 },
	[0x0a] = { CLASSIC, 4 },  [0x14] = { CLASSIC, 8 },  [0x0b] = { INSTANCE, 4 },
	[0x15] = { INSTANCE, 8 }, [0x12] = { EVENT, 4 },    [0x13] = { EVENT, 8 },
};

static inline void read_kernel_header(const struct cursor *bytes, struct cursor *rest,
				      struct etl_header *header, struct etl_record *record)
{
	const uint64_t extras = cursor_peek(bytes, 1, 1);

	header->family = FAMILY_KERNEL;
	header->id = record->opcode = (uint8_t)cursor_peek(bytes, 6, 1);
	header->group = (uint8_t)cursor_peek(bytes, 7, 1);
	record->version = (uint8_t)cursor_peek(bytes, 0, 1);
	/* Performance counters, and a processor's own sample. */
	cursor_skip(rest, 8 * ((extras & 7) + (extras >> 7)));
}

static inline void read_items(struct cursor *rest, struct etl_header *header)
{
	for (bool more = true; more && !rest->overrun;) {
		struct cursor item = cursor_slice(rest, MAX(cursor_peek(rest, 0, 2), 8));
		const uint64_t type = cursor_peek(&item, 2, 2), size = cursor_peek(&item, 6, 2);

		more = cursor_peek(&item, 4, 2) & 1;
		cursor_skip(&item, 8);
		if (type == ITEM_SCHEMA)
			header->schema = cursor_text(&item, size);
		else if (type == ITEM_TRAITS)
			header->traits = cursor_text(&item, size);
	}
}

static inline void read_event_header(const struct cursor *bytes, struct cursor *rest,
				     struct etl_header *header, struct etl_record *record)
{
	const uint64_t flags = cursor_peek(bytes, 4, 2);

	header->family = flags & EVENT_IS_STRING ? FAMILY_STRING : FAMILY_EVENT;
	header->guid = bytes->at + 24;
	header->id = (uint16_t)cursor_peek(bytes, 40, 2);
	header->activity = bytes->at + 64;
	record->version = (uint8_t)cursor_peek(bytes, 42, 1);
	record->opcode = (uint8_t)cursor_peek(bytes, 45, 1);
	if (flags & EVENT_HAS_ITEMS)
		read_items(rest, header);
}

static void read_classic_header(const struct cursor *bytes, struct etl_header *header,
				struct etl_record *record)
{
	header->family = FAMILY_CLASSIC;
	header->guid = bytes->at + 24;
	header->id = record->opcode = (uint8_t)cursor_peek(bytes, 4, 1);
	record->version = (uint8_t)MIN(cursor_peek(bytes, 6, 2), UINT8_MAX);
}

/* Its text needs format files that are not in the trace, so it is only counted and listed. */
static size_t parse_wpp(struct cursor bytes, struct etl_header *header, struct etl_record *record)
{
	const size_t size = (size_t)cursor_peek(&bytes, 0, 2);
	const uint64_t flags = cursor_peek(&bytes, 6, 2);
	struct cursor rest;

	if (size > bytes.left)
		return size;
	*header = (struct etl_header){ .family = FAMILY_WPP,
				       .id = (uint16_t)cursor_peek(&bytes, 4, 2) };
	*record = (struct etl_record){ .tid = NO_ID, .pid = NO_ID, .pointer_size = 8 };
	rest = cursor_slice(&bytes, size);
	cursor_skip(&rest, SMALLEST_HEADER + (flags & WPP_SEQUENCE ? 4 : 0));
	if (flags & WPP_COMPONENT)
		cursor_skip(&rest, 4);
	else if (flags & WPP_GUID)
		header->guid = cursor_take(&rest, ETL_GUID_SIZE);
	header->has_time = flags & WPP_TIME;
	if (header->has_time)
		header->ticks = (int64_t)cursor_u64(&rest);
	if (flags & WPP_THREAD) {
		record->tid = (int32_t)cursor_u32(&rest);
		record->pid = (int32_t)cursor_u32(&rest);
	}
	record->payload = rest.at;
	record->size = (uint32_t)rest.left;
	return rest.overrun ? 0 : size;
}

size_t etl_record_parse(struct cursor bytes, struct etl_header *header, struct etl_record *record)
{
	const uint64_t kind = cursor_peek(&bytes, 2, 1), mark = cursor_peek(&bytes, 3, 1);
	struct shape shape;
	struct cursor rest;
	size_t size;

	bytes.big_endian = false;
	if (bytes.left < SMALLEST_HEADER)
		return SMALLEST_HEADER;
	if (mark != MARK_TRACE_HEADER || kind >= ARRAY_SIZE(shapes))
		return mark == MARK_WPP ? parse_wpp(bytes, header, record) : 0;
	shape = shapes[kind];
	size = (size_t)cursor_peek(&bytes, shape.length <= SYSTEM ? 4 : 0, 2);
	if (shape.length == 0 || size < shape.length)
		return 0;
	if (size > bytes.left)
		return size;

	rest = cursor_over(bytes.at + shape.length, size - shape.length, false);
	header->has_time = true;
	header->guid = header->activity = NULL;
	header->schema.length = header->traits.length = 0;
	record->pointer_size = shape.pointer_size;
	if (shape.length == PERFINFO) {
		record->tid = record->pid = NO_ID;
		header->ticks = (int64_t)cursor_peek(&bytes, 8, 8);
	} else {
		record->tid = (int32_t)cursor_peek(&bytes, 8, 4);
		record->pid = (int32_t)cursor_peek(&bytes, 12, 4);
		header->ticks = (int64_t)cursor_peek(&bytes, 16, 8);
	}
	if (shape.length <= SYSTEM)
		read_kernel_header(&bytes, &rest, header, record);
	else if (shape.length == EVENT)
		read_event_header(&bytes, &rest, header, record);
	else
		read_classic_header(&bytes, header, record);
	record->payload = rest.at;
	record->size = (uint32_t)rest.left;
	return rest.overrun ? 0 : size;
}
