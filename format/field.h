/* The fields of a kernel event's binary record. */
#pragma once

#include "common/cursor.h"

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
