/*
 * Formatting for hot paths, several times faster than printf. Each function writes at `at`,
 * returns the new end, and may scribble on up to 8 bytes past that end.
 */
#pragma once

#include <endian.h>

#include "common/text.h"

#define ASCII_ZEROES 0x3030303030303030u

static inline char *print_text(char *at, struct text text)
{
	memcpy(at, text.data, text.length);
	return at + text.length;
}

/* The eight digits of a value below 10^8, one in each byte, the first in the lowest. */
static inline uint64_t spread_digits(uint32_t value)
{
	const uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007fu;
	const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000fu;

	return tens | (twos - tens * 10) << 8;
}

static inline char *print_spread(char *at, uint64_t digits, uint32_t count)
{
	const uint64_t word = htole64((digits | ASCII_ZEROES) >> 8 * (8 - count));

	memcpy(at, &word, sizeof(word));
	return at + count;
}

/* Exactly `width` digits, from 1 to 8. */
static inline char *print_padded(char *at, uint32_t value, uint32_t width)
{
	return print_spread(at, spread_digits(value), width);
}

/* A value below 10^8. */
static inline char *print_short(char *at, uint32_t value)
{
	const uint64_t digits = spread_digits(value);

	return print_spread(at, digits, 8 - (uint32_t)__builtin_ctzll(digits | 1ull << 56) / 8);
}

static ALWAYS_INLINE char *print_u64(char *at, uint64_t value)
{
	const uint64_t group = 100000000;

	if (value < group)
		return print_short(at, (uint32_t)value);
	if (value < group * group) {
		at = print_short(at, (uint32_t)(value / group));
	} else {
		at = print_short(at, (uint32_t)(value / (group * group)));
		at = print_padded(at, (uint32_t)(value / group % group), 8);
	}
	return print_padded(at, (uint32_t)(value % group), 8);
}

static inline char *print_i64(char *at, int64_t value)
{
	*at = '-';
	return print_u64(at + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

/* value / 1000, with three decimals. */
static ALWAYS_INLINE char *print_thousandths(char *at, uint64_t value)
{
	const uint64_t high = value / 100000000,
		       digits = spread_digits((uint32_t)(value % 100000000));
	const uint32_t zeroes = high ? 0 : (uint32_t)__builtin_ctzll(digits | 1ull << 32) / 8;

	if (high)
		at = high < 10 ? print_spread(at, high << 56, 1) : print_u64(at, high);
	at = print_spread(at, digits, 8 - zeroes) - 3;
	*at = '.';
	return print_spread(at + 1, digits, 3);
}
