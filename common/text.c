#include "common/text.h"

#include "common/map.h"

static uint64_t load_word(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

uint64_t text_hash(struct text text)
{
	uint64_t hash = text.length, tail = 0;

	if (text.length < 8) {
		for (size_t i = 0; i < text.length; i++)
			tail = tail << 8 | (uint8_t)text.data[i];
		return hash_pair(hash, tail);
	}
	for (size_t i = 0; i + 8 < text.length; i += 8) {
		hash = (hash ^ load_word(text.data + i)) * 0x9e3779b97f4a7c15u;
		hash ^= hash >> 29;
	}
	return hash_pair(hash, load_word(text_end(text) - 8));
}

bool text_take_i64(struct text *text, int64_t *value)
{
	struct text rest = *text;
	const bool negative = text_take(&rest, TEXT("-"));
	uint64_t magnitude;

	if (!text_take_u64(&rest, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
		return false;
	*value = (int64_t)(negative ? 0 - magnitude : magnitude);
	*text = rest;
	return true;
}

bool text_take_hex(struct text *text, uint64_t *value)
{
	uint64_t sum = 0;
	size_t i = 0;

	for (; i < text->length; i++) {
		const char c = text->data[i];
		const int letter = c | 0x20;

		if (!is_digit(c) && (letter < 'a' || letter > 'f'))
			break;
		if (sum >> 60)
			return false;
		sum = sum << 4 | (uint64_t)(is_digit(c) ? c - '0' : letter - 'a' + 10);
	}
	if (i == 0)
		return false;
	*value = sum;
	*text = text_skip(*text, i);
	return true;
}

bool text_take_scaled(struct text *text, int64_t unit, int64_t *value)
{
	struct text rest = *text;
	const bool negative = text_take(&rest, TEXT("-"));
	uint64_t whole;
	int64_t sum;

	if (!text_take_u64(&rest, &whole) || __builtin_mul_overflow(whole, unit, &sum))
		return false;
	if (rest.length >= 2 && rest.data[0] == '.' && is_digit(rest.data[1])) {
		int64_t fraction = 0;
		size_t i = 1;

		for (; i < rest.length && is_digit(rest.data[i]); i++) {
			unit /= 10;
			fraction += unit * (rest.data[i] - '0');
		}
		if (__builtin_add_overflow(sum, fraction, &sum))
			return false;
		rest = text_skip(rest, i);
	}
	*value = negative ? -sum : sum;
	*text = rest;
	return true;
}

bool text_take_line(struct text *text, struct text *line)
{
	if (text->length == 0)
		return false;
	if (!text_take_until(text, '\n', line)) {
		*line = *text;
		*text = text_skip(*text, text->length);
	}
	return true;
}

struct text text_trim(struct text text)
{
	while (text.length && is_space(text.data[0]))
		text = text_skip(text, 1);
	while (text.length && is_space(text.data[text.length - 1]))
		text.length--;
	return text;
}

const char *text_find(struct text text, struct text wanted)
{
	return memmem(text.data, text.length, wanted.data, wanted.length);
}

size_t utf8_length(struct text text)
{
	const uint8_t *bytes = (const uint8_t *)text.data;
	uint8_t lowest = 0x80, highest = 0xbf;
	size_t length;

	if (text.length == 0 || bytes[0] > 0xf4 || (bytes[0] >= 0x80 && bytes[0] < 0xc2))
		return 0;
	if (bytes[0] < 0x80)
		return 1;
	length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	if (text.length < length)
		return 0;

	/* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
	if (bytes[0] == 0xe0)
		lowest = 0xa0;
	else if (bytes[0] == 0xed)
		highest = 0x9f;
	else if (bytes[0] == 0xf0)
		lowest = 0x90;
	else if (bytes[0] == 0xf4)
		highest = 0x8f;
	if (bytes[1] < lowest || bytes[1] > highest)
		return 0;
	for (size_t i = 2; i < length; i++)
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
	return length;
}
