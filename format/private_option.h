/* Our one option in a .dat file: a version, then tagged parts. See docs/format.md. */
#pragma once

#include "common/buffer.h"
#include "common/cursor.h"

#define PRIVATE_OPTION_MAGIC "tracemark"
/* Changes only if a part changes its meaning. Readers skip the parts that they do not know. */
#define PRIVATE_OPTION_VERSION 1
#define PRIVATE_OPTION_HEADER_SIZE (sizeof(PRIVATE_OPTION_MAGIC) + sizeof(uint16_t))
#define PART_HEADER_SIZE 8

enum part_tag {
	PART_PADDING = 0,
	PART_STRINGS = 1,
	PART_SAMPLE_EVENTS = 2,
	PART_MODULES = 3,
	PART_FRAMES = 4,
	PART_LOCATIONS = 5,
	PART_STACKS = 6,
	PART_FUNCTION_OFFSETS = 7,
	PART_HOST_FACTS = 16,
	PART_COMMAND_DEATH = 17,
	PART_COMMAND = 18,
	PART_MACHINE_COUNTER = 19,
	PART_FATES = 20,
	PART_SITES = 24,
	PART_TRIGGER = 32,
	PART_EARLIER_MARKER = 33,
	PART_EARLIER_ZONE = 34,
	PART_OMISSION = 40,
	PART_FRAME_SET = 56,
	PART_FRAME = 57,
	PART_EARLIER_BEGIN = 58,
	PART_SLOW_RUN = 59,
	PART_CRASH = 80,
};

/* The key, among the host's facts, of a remark that reports pass on. */
#define MARKER_OVERHEAD_FACT "marker_overhead"

static inline void private_option_begin(struct buffer *out)
{
	buffer_put_bytes(out, PRIVATE_OPTION_MAGIC, sizeof(PRIVATE_OPTION_MAGIC));
	buffer_put_bytes(out, &(uint16_t){ PRIVATE_OPTION_VERSION }, sizeof(uint16_t));
}

/* Consumes what stands before the parts. Returns the version, or 0 if the option is not ours. */
static inline uint16_t private_option_open(struct cursor *option)
{
	const bool is_ours = text_equals(cursor_string(option), TEXT(PRIVATE_OPTION_MAGIC));

	return is_ours ? cursor_u16(option) : 0;
}

/* `size` bytes must follow. */
static inline void part_begin(struct buffer *out, uint32_t tag, size_t size)
{
	buffer_put_bytes(out, (uint32_t[]){ tag, (uint32_t)size }, PART_HEADER_SIZE);
}

/* For a part whose size is not known yet, in a buffer without a descriptor. */
static inline size_t part_open(struct buffer *out, uint32_t tag)
{
	part_begin(out, tag, 0);
	return buffer_text(out).length;
}

/* `start` is what part_open() returned. */
static inline void part_close(struct buffer *out, size_t start)
{
	const uint32_t size = (uint32_t)(buffer_text(out).length - start);

	if (!out->error->failed)
		memcpy(out->start + start - sizeof(size), &size, sizeof(size));
}

/* False at the end, and at damage, which leaves `parts` overrun. */
static inline bool part_next(struct cursor *parts, uint32_t *tag, struct cursor *part)
{
	if (!parts->left)
		return false;
	*tag = cursor_u32(parts);
	*part = cursor_slice(parts, cursor_u32(parts));
	return !parts->overrun;
}
