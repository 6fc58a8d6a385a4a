/* Reads protobuf's wire format in place, through the checked cursor. */
#pragma once

#include "common/cursor.h"
#include "format/perfetto_fields.h"

/* A field that is absent is all zeroes. */
struct wire_field {
	uint32_t number;
	enum wire_type type;
	uint64_t value;	     /* 0 if it is sized */
	struct cursor bytes; /* empty unless it is sized */
};

static ALWAYS_INLINE uint64_t wire_varint(struct cursor *bytes)
{
	const size_t most = bytes->left < LONGEST_VARINT ? bytes->left : LONGEST_VARINT;
	uint64_t value = 0;

	if (__builtin_expect(most && bytes->at[0] < 0x80, 1))
		return cursor_u8(bytes);
	for (size_t i = 0; i < most; i++) {
		value |= (uint64_t)(bytes->at[i] & 0x7f) << 7 * i;
		if (bytes->at[i] < 0x80) {
			cursor_skip(bytes, i + 1);
			return value;
		}
	}
	cursor_skip(bytes, UINT64_MAX);
	return 0;
}

/* False at the message's end, and where it is malformed, which sets its `overrun`. */
static ALWAYS_INLINE bool wire_next(struct cursor *message, struct wire_field *field)
{
	uint64_t tag;

	if (!message->left)
		return false;
	tag = wire_varint(message);
	*field = (struct wire_field){ .number = (uint32_t)(tag >> 3), .type = tag & 7 };
	if (field->type == WIRE_VARINT)
		field->value = wire_varint(message);
	else if (field->type == WIRE_SIZED)
		field->bytes = cursor_slice(message, wire_varint(message));
	else if (field->type == WIRE_64_BITS)
		field->value = cursor_u64(message);
	else if (field->type == WIRE_32_BITS)
		field->value = cursor_u32(message);
	else
		field->number = 0;
	if (!field->number)
		cursor_skip(message, UINT64_MAX);
	return !message->overrun;
}

static inline struct text wire_text(struct wire_field field)
{
	return field.bytes.left ? cursor_text(&field.bytes, field.bytes.left) : TEXT("");
}

static inline double wire_double(struct wire_field field)
{
	double real;

	memcpy(&real, &field.value, sizeof(real));
	return real;
}

/* Sorts a message's fields into an array, by their numbers. Of a repeated one the last stays. */
static inline void wire_sort(struct cursor message, struct wire_field *fields, size_t count)
{
	memset(fields, 0, count * sizeof(*fields));
	for (struct wire_field field; wire_next(&message, &field);)
		if (field.number < count)
			fields[field.number] = field;
}

#define WIRE_SORT(message, fields) wire_sort(message, fields, sizeof(fields) / sizeof(*(fields)))

/* Steps to the next field with that number. */
static inline bool wire_next_of(struct cursor *message, uint32_t number, struct wire_field *field)
{
	while (wire_next(message, field))
		if (field->number == number)
			return true;
	return false;
}

/* The first field with that number. */
static inline struct wire_field wire_find(struct cursor message, uint32_t number)
{
	struct wire_field field;

	return wire_next_of(&message, number, &field) ? field : (struct wire_field){ 0 };
}

/* The values of a repeated number, packed or not. Set the first two members. */
struct wire_list {
	struct cursor message;
	uint32_t number;
	struct cursor packed;
	bool is_of_doubles;
};

static inline bool wire_list_next(struct wire_list *list, uint64_t *value)
{
	for (struct wire_field field = { 0 }; !list->packed.left; list->packed = field.bytes) {
		const bool is_found = wire_next_of(&list->message, list->number, &field);

		*value = is_found ? field.value : 0;
		if (!is_found || field.type != WIRE_SIZED)
			return is_found;
	}
	*value = list->is_of_doubles ? cursor_u64(&list->packed) : wire_varint(&list->packed);
	return !list->packed.overrun;
}
