/* perf's ring buffers, read together in the order of time. */
#pragma once

#include "common/cursor.h"
#include "common/heap.h"
#include "recorder/sampling/perf_events.h"

#define MAX_PERF_RECORD 65536

struct perf_ring {
	int fd; /* for events to send their output to */
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;
	uint64_t head, tail;
};

struct perf_record {
	uint32_t type;
	uint16_t misc;
	int64_t time;
	struct cursor body;
};

/* `size` is a power of two. Returns false with errno set. */
bool perf_ring_open(struct perf_ring *ring, uint32_t cpu, size_t size, bool wakes_at_once);
/* Accepts a zeroed ring. */
void perf_ring_close(struct perf_ring *ring);

/* The record lasts for the call. */
typedef void perf_visit(void *context, size_t ring, const struct perf_record *record);

/* Visits and consumes the records up to `until`, which must have passed. `heap` has `count` places.
 */
void perf_rings_read(struct perf_ring *rings, struct heap_entry *heap, size_t count, int64_t until,
		     perf_visit *visit, void *context);
