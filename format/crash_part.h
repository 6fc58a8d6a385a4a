/* The private option's part for one crash. See docs/format.md. */
#pragma once

#include "format/private_option.h"

enum crash_flag {
	CRASH_HAS_ADDRESS = 1 << 0,
	CRASH_IS_TRUNCATED = 1 << 1, /* the stack lacks its outer frames */
};

struct crash_part {
	int64_t time;
	uint64_t address; /* of the fault */
	uint32_t tid, signal;
	uint32_t stack, flags;
};
_Static_assert(sizeof(struct crash_part) == 32, "it is written as it is");

static inline void crash_put_part(struct buffer *out, const struct crash_part *crash)
{
	part_begin(out, PART_CRASH, sizeof(*crash));
	buffer_put_bytes(out, crash, sizeof(*crash));
}

static inline bool crash_read_part(struct cursor part, struct crash_part *crash)
{
	crash->time = (int64_t)cursor_u64(&part);
	crash->address = cursor_u64(&part);
	crash->tid = cursor_u32(&part);
	crash->signal = cursor_u32(&part);
	crash->stack = cursor_u32(&part);
	crash->flags = cursor_u32(&part);
	return !part.overrun && crash->time >= 0;
}

/*
 * A pointer into the kernel's half might be a real one that the program came by. Those in its last
 * megabyte are only NULL with a negative offset.
 */
static inline bool may_be_kernel_address(uint64_t address)
{
	return address >> 63 && address < -(UINT64_C(1) << 20);
}
