/*
 * The one doorway to untrusted bytes. A read past the end gives zeroes and sets `overrun`,
 * which stays set, so a run of reads needs a single check after it.
 */
#pragma once

#include "common/text.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct cursor {
	const uint8_t *at;
	size_t left;
	bool big_endian;
	bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size, bool big_endian)
{
	return (struct cursor){ .at = data, .left = size, .big_endian = big_endian };
}

/* Consumes `size` bytes and returns their address, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->at;

	if (__builtin_expect(size > cursor->left, 0)) {
		cursor->overrun = true;
		cursor->left = 0;
		return NULL;
	}
	cursor->at += size;
	cursor->left -= (size_t)size;
	return start;
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
	(void)cursor_take(cursor, size);
}

/* A copy of the cursor, `offset` bytes further on. */
static inline struct cursor cursor_at(struct cursor cursor, uint64_t offset)
{
	cursor_skip(&cursor, offset);
	return cursor;
}

/* Consumes `size` bytes and returns a cursor over just those. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	struct cursor slice = *cursor;

	cursor_skip(cursor, size);
	slice.overrun = cursor->overrun;
	slice.left = slice.overrun ? 0 : (size_t)size;
	return slice;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	const uint8_t *bytes = cursor_take(cursor, 1);

	return bytes ? *bytes : 0;
}

#define DEFINE_CURSOR_READ(bits)                                                                \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)                      \
	{                                                                                       \
		uint##bits##_t value = 0;                                                       \
		const uint8_t *bytes = cursor_take(cursor, sizeof(value));                      \
                                                                                                \
		if (bytes)                                                                      \
			memcpy(&value, bytes, sizeof(value));                                   \
		return cursor->big_endian == HOST_IS_BIG_ENDIAN ? value                         \
								: __builtin_bswap##bits(value); \
	}

DEFINE_CURSOR_READ(16)
DEFINE_CURSOR_READ(32)
DEFINE_CURSOR_READ(64)

/* An unsigned integer of 1, 2, 4 or 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
	if (size == 4)
		return cursor_u32(cursor);
	if (size == 8)
		return cursor_u64(cursor);
	return size == 2 ? cursor_u16(cursor) : cursor_u8(cursor);
}

static inline struct text cursor_text(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor_take(cursor, size);

	return bytes ? (struct text){ (const char *)bytes, (size_t)size } : TEXT("");
}

/* Text up to a NUL, which is consumed too and must be there. */
static inline struct text cursor_string(struct cursor *cursor)
{
	const size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
	const struct text text = cursor_text(cursor, length);

	cursor_skip(cursor, 1);
	return text;
}
