/* Writes protobuf's wire format into a buffer that grows. */
#pragma once

#include "common/buffer.h"
#include "format/perfetto_fields.h"

/* The print_ functions write where there is room, and return the end. */

static ALWAYS_INLINE char *print_varint(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	return at;
}

static ALWAYS_INLINE char *print_tag(char *at, uint32_t number, enum wire_type type)
{
	return print_varint(at, (uint64_t)number << 3 | type);
}

static ALWAYS_INLINE char *print_number(char *at, uint32_t number, uint64_t value)
{
	return print_varint(print_tag(at, number, WIRE_VARINT), value);
}

static ALWAYS_INLINE void proto_varint(struct buffer *out, uint64_t value)
{
	out->at = print_varint(buffer_room(out), value);
}

static ALWAYS_INLINE void proto_number(struct buffer *out, uint32_t number, uint64_t value)
{
	out->at = print_number(buffer_room(out), number, value);
}

static inline void proto_signed(struct buffer *out, uint32_t number, int64_t value)
{
	proto_number(out, number, (uint64_t)value);
}

/* Left out where it is false. */
static inline void proto_flag(struct buffer *out, uint32_t number, bool value)
{
	if (value)
		proto_number(out, number, 1);
}

static inline void proto_fixed64(struct buffer *out, uint32_t number, uint64_t value)
{
	char *at = print_tag(buffer_room(out), number, WIRE_64_BITS);

	for (int byte = 0; byte < 8; byte++)
		*at++ = (char)(value >> 8 * byte);
	out->at = at;
}

static inline void proto_double(struct buffer *out, uint32_t number, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	proto_fixed64(out, number, bits);
}

static inline void proto_text(struct buffer *out, uint32_t number, struct text text)
{
	out->at = print_varint(print_tag(buffer_room(out), number, WIRE_SIZED), text.length);
	buffer_put(out, text);
}

/* Begins a message or a packed list. Returns what proto_close() takes. */
static ALWAYS_INLINE size_t proto_open(struct buffer *out, uint32_t number)
{
	out->at = print_tag(buffer_room(out), number, WIRE_SIZED) + 1;
	return buffer_text(out).length;
}

void proto_close_long(struct buffer *out, size_t start);

static ALWAYS_INLINE void proto_close(struct buffer *out, size_t start)
{
	const size_t size = buffer_text(out).length - start;

	if (size < 0x80)
		out->start[start - 1] = (char)size;
	else
		proto_close_long(out, start);
}
