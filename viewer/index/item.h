/* The one shape that the index gives to every row of a trace, and its packed form. */
#pragma once

#include "common/memory.h"
#include "common/text.h"

enum item_flag {
	ITEM_INCOMPLETE = 1, /* one of its ends was not recorded */
	ITEM_UNFINISHED = 2, /* it was still going on when the trace ended */
	ITEM_RECURSIVE = 4,  /* it lies in another of its name */
	ITEM_WAITS = 8,	     /* a sleep, a wait for a lock, or a sample of a wait */
	ITEM_LATE = 16,
	ITEM_BY_INTERRUPT = 32, /* the wakeup came from an interrupt */
};

/* Times count from the trace's first record. enum lane_kind says what the members hold. */
struct item {
	int64_t start, end;
	int64_t value;
	uint32_t name;	/* a label */
	uint32_t place; /* a label, or a call; 0 for none */
	uint32_t other; /* a thread's track; 0 for none */
	uint32_t flags;
	struct text text; /* the user's own, which is searched and drawn */
	struct text more; /* members of a JSON object, for the item's details */
};

/* A plot keeps its values' bits. */
static inline int64_t value_of_real(double real)
{
	int64_t value;

	memcpy(&value, &real, sizeof(value));
	return value;
}

static inline double real_of_value(int64_t value)
{
	double real;

	memcpy(&real, &value, sizeof(real));
	return real;
}

enum packed_member {
	PACKED_VALUE = 1,
	PACKED_PLACE = 2,
	PACKED_OTHER = 4,
	PACKED_FLAGS = 8,
	PACKED_TEXTS = 16,
};

static inline size_t item_packed_size_bound(const struct item *item)
{
	return 80 + item->text.length + item->more.length;
}

static inline uint8_t *pack_number(uint8_t *at, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*at++ = (uint8_t)(number | 0x80);
	*at++ = (uint8_t)number;
	return at;
}

static inline uint8_t *pack_signed(uint8_t *at, int64_t number)
{
	return pack_number(at, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

static inline uint8_t *pack_text(uint8_t *at, struct text text)
{
	at = pack_number(at, text.length);
	return text.length ? mempcpy(at, text.data, text.length) : at;
}

/* `before` is the end of the item packed before it, or 0. Returns where the bytes end. */
static inline uint8_t *item_pack(uint8_t *at, const struct item *item, int64_t before)
{
	const bool has_texts = item->text.length || item->more.length;

	*at++ = (uint8_t)((item->value ? PACKED_VALUE : 0) | (item->place ? PACKED_PLACE : 0) |
			  (item->other ? PACKED_OTHER : 0) | (item->flags ? PACKED_FLAGS : 0) |
			  (has_texts ? PACKED_TEXTS : 0));
	at = pack_signed(at, item->start - before);
	at = pack_number(at, (uint64_t)(item->end - item->start));
	at = pack_number(at, item->name);
	if (item->value)
		at = pack_signed(at, item->value);
	if (item->place)
		at = pack_number(at, item->place);
	if (item->other)
		at = pack_number(at, item->other);
	if (item->flags)
		at = pack_number(at, item->flags);
	return has_texts ? pack_text(pack_text(at, item->text), item->more) : at;
}

/* These read only what item_pack() wrote to our own unlinked file, so they check nothing. */

static ALWAYS_INLINE uint64_t unpack_number(const uint8_t **at)
{
	uint64_t number = 0;

	for (unsigned shift = 0;; shift += 7) {
		const uint8_t byte = *(*at)++;

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
}

static ALWAYS_INLINE int64_t unpack_signed(const uint8_t **at)
{
	const uint64_t number = unpack_number(at);

	return (int64_t)(number >> 1 ^ (0 - (number & 1)));
}

static inline struct text unpack_text(const uint8_t **at)
{
	const size_t length = (size_t)unpack_number(at);

	*at += length;
	return (struct text){ (const char *)*at - length, length };
}

/* `item` holds the one before it, or has 0 for its end. Its texts point into the bytes. */
static ALWAYS_INLINE const uint8_t *item_unpack(const uint8_t *at, struct item *item)
{
	const uint8_t members = *at++;

	item->start = item->end + unpack_signed(&at);
	item->end = item->start + (int64_t)unpack_number(&at);
	item->name = (uint32_t)unpack_number(&at);
	item->value = members & PACKED_VALUE ? unpack_signed(&at) : 0;
	item->place = members & PACKED_PLACE ? (uint32_t)unpack_number(&at) : 0;
	item->other = members & PACKED_OTHER ? (uint32_t)unpack_number(&at) : 0;
	item->flags = members & PACKED_FLAGS ? (uint32_t)unpack_number(&at) : 0;
	item->text = members & PACKED_TEXTS ? unpack_text(&at) : TEXT("");
	item->more = members & PACKED_TEXTS ? unpack_text(&at) : TEXT("");
	return at;
}
