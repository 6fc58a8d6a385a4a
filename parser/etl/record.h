/* The six kinds of record header, and WPP's, reduced to one form. */
#pragma once

#include "common/cursor.h"
#include "parser/model.h"

#define ETL_GUID_SIZE 16
#define ETL_MAX_RECORD_SIZE 65536

struct etl_record {
	int64_t time;
	const struct etl_type *type;
	const uint8_t *payload;
	uint64_t activity; /* a hash of its GUID; 0 for none, and outside TraceLogging */
	uint32_t size;	   /* of the payload */
	uint32_t cpu;
	int32_t tid, pid; /* of whoever logged it, or NO_ID */
	uint8_t pointer_size, version, opcode;
};

enum etl_family {
	FAMILY_KERNEL,	/* a group and an opcode */
	FAMILY_CLASSIC, /* a GUID and an opcode */
	FAMILY_EVENT,	/* a GUID and an id */
	FAMILY_STRING,	/* a GUID; the payload is UTF-16 text */
	FAMILY_WPP,	/* perhaps a GUID, and a message number */
};

/* The parts of a header that say what type of record it is, and when on the file's clock. */
struct etl_header {
	int64_t ticks;
	bool has_time;
	enum etl_family family;
	uint8_t group;
	uint16_t id;
	const uint8_t *guid, *activity; /* may be NULL */
	struct text schema, traits;	/* TraceLogging's; may be empty */
};

/*
 * Reads the record at the start of `bytes`, but for its time, type, activity and CPU. Returns its
 * size without padding, or 0 if it is no record. If that size is more than `bytes` holds, or they
 * hold only part of a header, nothing else is set.
 */
size_t etl_record_parse(struct cursor bytes, struct etl_header *header, struct etl_record *record);

/* What stands after a buffer's last record. */
static inline bool etl_is_filler(const struct cursor *bytes)
{
	return cursor_peek(bytes, 0, 4) == UINT32_MAX;
}

static inline struct cursor etl_payload(const struct etl_record *record)
{
	return cursor_over(record->payload, record->size, false);
}

static ALWAYS_INLINE uint64_t etl_pointer(struct cursor *payload, const struct etl_record *record)
{
	return record->pointer_size == 8 ? cursor_u64(payload) : cursor_u32(payload);
}
