/* A greedy compressor for plain LZ77 Xpress. */
#include <string.h>

#include "tests/parser/etl/etlgen.h"

#define MAX_DISTANCE 8192
#define HASH_SIZE 4096

struct output {
	uint8_t *at, *control, *nibble;
	uint32_t bits;
};

static void put(struct output *out, size_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		*out->at++ = (uint8_t)(value >> 8 * i);
}

static void put_control_bit(struct output *out, bool is_match)
{
	if (out->bits == 0) {
		out->control = out->at;
		put(out, 0, 4);
		out->bits = 32;
	}
	out->bits--;
	out->control[out->bits / 8] |= (uint8_t)(is_match << out->bits % 8);
}

static void put_match(struct output *out, size_t distance, size_t length)
{
	const size_t nibble = length < 25 ? length - 10 : 15;

	put(out, (distance - 1) << 3 | (length < 10 ? length - 3 : 7), 2);
	if (length < 10)
		return;
	if (out->nibble) {
		*out->nibble |= (uint8_t)(nibble << 4);
		out->nibble = NULL;
	} else {
		out->nibble = out->at;
		put(out, nibble, 1);
	}
	if (length >= 25)
		put(out, length < 280 ? length - 25 : 255, 1);
	if (length >= 280)
		put(out, length - 3 <= UINT16_MAX ? length - 3 : 0, 2);
	if (length - 3 > UINT16_MAX)
		put(out, length - 3, 4);
}

size_t etlgen_compress(const uint8_t *in, size_t size, uint8_t *out)
{
	struct output output = { 0 };
	size_t latest[HASH_SIZE] = { 0 };

	output.at = out;
	for (size_t at = 0; at < size;) {
		size_t from = at, length = 0;

		if (at + 3 <= size) {
			size_t *slot = &latest[(in[at] * 331u + in[at + 1] * 37u + in[at + 2]) %
					       HASH_SIZE];

			from = *slot;
			*slot = at;
		}
		while (from < at && at - from <= MAX_DISTANCE && at + length < size &&
		       in[from + length] == in[at + length])
			length++;
		put_control_bit(&output, length >= 3);
		if (length >= 3)
			put_match(&output, at - from, length);
		else
			put(&output, in[at], 1);
		at += length >= 3 ? length : 1;
	}
	return (size_t)(output.at - out);
}
