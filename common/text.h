/* Borrowed runs of bytes, which need no terminator and may hold anything. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))

struct text {
	const char *data;
	size_t length;
};

#define TEXT(literal) ((struct text){ "" literal, sizeof(literal) - 1 })
/* The arguments for "%.*s". */
#define TEXT_ARGS(text) (int)(text).length, (text).data

static inline struct text text_of(const char *string)
{
	return (struct text){ string, strlen(string) };
}

static inline struct text text_between(const char *start, const char *end)
{
	return (struct text){ start, (size_t)(end - start) };
}

static inline const char *text_end(struct text text)
{
	return text.data + text.length;
}

/* `count` must not exceed the length. */
static inline struct text text_skip(struct text text, size_t count)
{
	return (struct text){ text.data + count, text.length - count };
}

static inline bool text_equals(struct text a, struct text b)
{
	return a.length == b.length && memcmp(a.data, b.data, b.length) == 0;
}

static inline bool text_starts_with(struct text text, struct text prefix)
{
	return text.length >= prefix.length && memcmp(text.data, prefix.data, prefix.length) == 0;
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

/* The text_take functions consume from the front, and leave the text alone when they fail. */

static inline bool text_take(struct text *text, struct text prefix)
{
	if (!text_starts_with(*text, prefix))
		return false;
	*text = text_skip(*text, prefix.length);
	return true;
}

/* Gives what stands before the first `separator`, and consumes that too. */
static inline bool text_take_until(struct text *text, char separator, struct text *before)
{
	const char *found = memchr(text->data, separator, text->length);

	if (!found)
		return false;
	*before = text_between(text->data, found);
	*text = text_skip(*text, before->length + 1);
	return true;
}

/* Reads eight bytes at once, if all are digits. */
static inline bool eight_digits(const char *bytes, uint64_t *value)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	word = le64toh(word) ^ 0x3030303030303030u;
	if ((word | (word + 0x0606060606060606u)) & 0xf0f0f0f0f0f0f0f0u)
		return false;
	word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffu;
	word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffu;
	*value = (word * 10000 + (word >> 32)) & 0xffffffffu;
	return true;
}

/* Decimal digits. Fails on overflow. */
static inline bool text_take_u64(struct text *text, uint64_t *value)
{
	uint64_t sum = 0;
	size_t i = text->length >= 8 && eight_digits(text->data, &sum) ? 8 : 0;

	for (; i < text->length && is_digit(text->data[i]); i++) {
		const uint64_t digit = (uint64_t)(text->data[i] - '0');

		if (i >= 19 && sum > (UINT64_MAX - digit) / 10)
			return false;
		sum = sum * 10 + digit;
	}
	if (i == 0)
		return false;
	*value = sum;
	*text = text_skip(*text, i);
	return true;
}

uint64_t text_hash(struct text text);

bool text_take_i64(struct text *text, int64_t *value);
bool text_take_hex(struct text *text, uint64_t *value);
/* Reads [-]digits[.digits] times `unit`, a power of ten, exactly; finer digits are dropped. */
bool text_take_scaled(struct text *text, int64_t unit, int64_t *value);
/* Gives the next line without its newline. Fails only on empty text. */
bool text_take_line(struct text *text, struct text *line);

struct text text_trim(struct text text);
/* Returns where `wanted` first stands, or NULL. */
const char *text_find(struct text text, struct text wanted);

/* The length of the well-formed UTF-8 character that opens the text, or 0. */
size_t utf8_length(struct text text);

/* What follows the last `separator`, or all of the text. */
static inline struct text text_after_last(struct text text, char separator)
{
	const char *last = text.length ? memrchr(text.data, separator, text.length) : NULL;

	return last ? text_between(last + 1, text_end(text)) : text;
}
