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
	if (size) /* an empty cursor may be at NULL */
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

static ALWAYS_INLINE uint64_t load_uint(const uint8_t *bytes, size_t size, bool big_endian)
{
	const bool swap = __builtin_expect(big_endian != HOST_IS_BIG_ENDIAN, 0);
	uint64_t u64;
	uint32_t u32;
	uint16_t u16;

	if (size == 4) {
		memcpy(&u32, bytes, sizeof(u32));
		return swap ? __builtin_bswap32(u32) : u32;
	}
	if (size == 8) {
		memcpy(&u64, bytes, sizeof(u64));
		return swap ? __builtin_bswap64(u64) : u64;
	}
	if (size == 2) {
		memcpy(&u16, bytes, sizeof(u16));
		return swap ? __builtin_bswap16(u16) : u16;
	}
	return size ? *bytes : 0;
}

/* An unsigned integer of 1, 2, 4 or 8 bytes. */
static ALWAYS_INLINE uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
	const uint8_t *bytes = cursor->at;
	const bool fits = size <= cursor->left;

	cursor_skip(cursor, size);
	return fits ? load_uint(bytes, size, cursor->big_endian) : 0;
}

static ALWAYS_INLINE uint8_t cursor_u8(struct cursor *cursor)
{
	return (uint8_t)cursor_uint(cursor, 1);
}

static ALWAYS_INLINE uint16_t cursor_u16(struct cursor *cursor)
{
	return (uint16_t)cursor_uint(cursor, 2);
}

static ALWAYS_INLINE uint32_t cursor_u32(struct cursor *cursor)
{
	return (uint32_t)cursor_uint(cursor, 4);
}

static ALWAYS_INLINE uint64_t cursor_u64(struct cursor *cursor)
{
	return cursor_uint(cursor, 8);
}

/* Reads ahead without moving, and gives 0 past the end. */
static ALWAYS_INLINE uint64_t cursor_peek(const struct cursor *cursor, uint32_t offset,
					  uint32_t size)
{
	if (__builtin_expect((uint64_t)offset + size > cursor->left, 0))
		return 0;
	return load_uint(cursor->at + offset, size, cursor->big_endian);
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
