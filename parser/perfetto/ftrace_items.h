/* The items of the kernel's events. */
#pragma once

#include "parser/perfetto/reader.h"

/* The `detail` of an event or a wakeup: an enum wake_source, and our own bits above it. */
#define SOURCE_BITS 2

/* `extra` is the index of its layout. */
struct ftrace_item {
	struct item item;
	uint8_t record[];
};

/* A switch has prev_state in `extra`, and its higher bits in `detail`. A wakeup has target_cpu. */
struct compact_item {
	struct item item;
	int32_t tid;
	uint32_t comm_and_priority;
};

/* The low bits hold the priority, plus one because SCHED_DEADLINE's is -1. */
#define PRIORITY_BITS 10
#define PRIORITY_MASK ((UINT32_C(1) << PRIORITY_BITS) - 1)
_Static_assert(MAX_THREADS <= UINT32_MAX >> PRIORITY_BITS, "the index of a name must fit");

/* Records are little-endian. */
static ALWAYS_INLINE void store_number(uint8_t *record, uint32_t offset, uint32_t size,
				       uint64_t value)
{
	const uint64_t ordered = HOST_IS_BIG_ENDIAN ? __builtin_bswap64(value) : value;

	if (size == 4)
		memcpy(record + offset, &ordered, 4);
	else
		memcpy(record + offset, &ordered, 8);
}

/* Appends to a record of that size, and returns the new size. */
static inline uint32_t store_string(uint8_t *record, uint32_t size, const struct field *field,
				    struct text text)
{
	store_number(record, field->offset, 4, (uint64_t)text.length << 16 | size);
	memcpy(record + size, text.data, text.length);
	return size + (uint32_t)text.length;
}

/* Of a thread's name in compact scheduling. The kernel's have 15 bytes, and Windows' more. */
#define LONGEST_COMM 256

/* Who is on a CPU, which compact scheduling leaves unsaid. After a gap it is taken for idle. */
struct cpu_state {
	int32_t tid, priority;
	bool has_switched;
};

struct bound_layout {
	struct binding *bindings;
	bool is_bound;
};
