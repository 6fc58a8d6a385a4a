/* Walks one page of the kernel's ring buffer, trusting nothing in it. See docs/format.md. */
#pragma once

#include "common/cursor.h"

#define RING_PAGE_LENGTH_MASK ((UINT32_C(1) << 27) - 1)
#define RING_PAGE_LOST_COUNTED (UINT32_C(1) << 30)
#define RING_PAGE_LOST (UINT32_C(1) << 31)
#define RING_DELTA_BITS 27

enum ring_record_kind {
	RING_LONG_EVENT = 0, /* kinds 1 to 28 are events of that many 4-byte words */
	RING_PADDING = 29,
	RING_TIME_EXTEND = 30,
	RING_TIME_STAMP = 31,
};

struct ring_page {
	struct cursor records; /* `overrun` means that the page is damaged */
	uint64_t time;	       /* of the latest record */
	bool follows_loss;
	uint64_t lost; /* 0 if the page had no room for the number */
};

/* `long_size` is the width of the page header's `commit`: 4 or 8. */
static inline struct ring_page ring_page_open(struct cursor bytes, size_t long_size)
{
	struct ring_page page = { .time = cursor_u64(&bytes) };
	const uint64_t commit = cursor_uint(&bytes, long_size);

	page.records = cursor_slice(&bytes, commit & RING_PAGE_LENGTH_MASK);
	page.follows_loss = commit & RING_PAGE_LOST;
	if (page.follows_loss && (commit & RING_PAGE_LOST_COUNTED))
		page.lost = cursor_uint(&bytes, long_size);
	return page;
}

/* Writes the 8 + `long_size` bytes that open a page, in this machine's byte order. */
static inline void ring_page_put_header(void *page, uint64_t time, uint32_t commit,
					size_t long_size)
{
	const uint64_t wide = commit;

	memcpy(page, &time, sizeof(time));
	memcpy((char *)page + sizeof(time),
	       long_size == sizeof(wide) ? (const void *)&wide : &commit, long_size);
}

/* Gives the next event's payload and advances `time`. False at the page's end or at damage. */
static ALWAYS_INLINE bool ring_page_next(struct ring_page *page, struct cursor *payload)
{
	struct cursor *records = &page->records;

	while (records->left) {
		const uint32_t word = cursor_u32(records);
		const uint32_t kind = records->big_endian ? word >> RING_DELTA_BITS : word & 31;
		const uint64_t delta =
			records->big_endian ? word & RING_PAGE_LENGTH_MASK : word >> 5;

		if (kind < RING_PADDING) {
			const uint64_t size =
				kind ? kind * 4
				     : ((uint64_t)(cursor_u32(records) - 4) + 3) & ~UINT64_C(3);

			*payload = cursor_slice(records, size);
			page->time += delta;
			return !records->overrun;
		}
		if (kind == RING_TIME_EXTEND) {
			page->time += ((uint64_t)cursor_u32(records) << RING_DELTA_BITS) + delta;
		} else if (kind == RING_TIME_STAMP) {
			page->time &= ~UINT64_C(0) << 59;
			page->time |= ((uint64_t)cursor_u32(records) << RING_DELTA_BITS) + delta;
		} else if (delta == 0) {
			records->left = 0;
		} else {
			cursor_skip(records, cursor_u32(records) - 4);
			page->time += delta;
		}
	}
	return false;
}
