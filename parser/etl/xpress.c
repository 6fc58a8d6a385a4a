#include "parser/etl/xpress.h"

#include "common/memory.h"

#define NO_NIBBLE UINT32_MAX
#define COPY_STEP 16

/* Two long matches share the byte that extends their lengths; `kept` holds its other half. */
static inline uint64_t long_match_length(struct cursor *input, uint32_t *kept)
{
	uint32_t more = *kept;

	if (more == NO_NIBBLE) {
		more = cursor_u8(input);
		*kept = more >> 4;
		more &= 15;
	} else {
		*kept = NO_NIBBLE;
	}
	if (more < 15)
		return more + 10;
	more = cursor_u8(input);
	if (more < 255)
		return more + 25;
	more = cursor_u16(input);
	return (uint64_t)(more ? more : cursor_u32(input)) + 3;
}

/* Copies in whole steps where the overlap and the room allow it. */
static inline void copy_match(uint8_t *to, size_t distance, size_t length, size_t room)
{
	const uint8_t *from = to - distance;

	if (distance >= COPY_STEP && room - length >= COPY_STEP) {
		for (size_t i = 0; i < length; i += COPY_STEP)
			memcpy(to + i, from + i, COPY_STEP);
	} else {
		for (size_t i = 0; i < length; i++)
			to[i] = from[i];
	}
}

size_t xpress_expand(struct cursor input, uint8_t *output, size_t size)
{
	uint32_t control = 0, control_bits = 0, nibble = NO_NIBBLE;
	size_t done = 0;

	while (done < size) {
		uint64_t length;
		uint32_t token;
		size_t distance;

		if (control_bits == 0) {
			control = cursor_u32(&input);
			control_bits = 32;
		}
		if (!(control >> --control_bits & 1)) {
			output[done] = cursor_u8(&input);
			if (input.overrun)
				break;
			done++;
			continue;
		}
		token = cursor_u16(&input);
		distance = (token >> 3) + 1;
		length = (token & 7) < 7 ? (token & 7) + 3 : long_match_length(&input, &nibble);
		if (input.overrun || distance > done)
			break;
		length = MIN(length, size - done);
		copy_match(output + done, distance, (size_t)length, size - done);
		done += (size_t)length;
	}
	return done;
}
