#include "recorder/sampling/perf_rings.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* A sample has its time after the id, ip and thread. Other records end with a time and an id. */
#define SAMPLE_TIME_OFFSET (sizeof(struct perf_event_header) + 24)
#define TRAILER_TIME_DISTANCE 16

static size_t control_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

/* The ring belongs to an idle event of our own, because a sampled thread's hangs up at its exit. */
bool perf_ring_open(struct perf_ring *ring, uint32_t cpu, size_t size, bool wakes_at_once)
{
	struct perf_event_attr attributes = perf_attributes(&tracking_event, NULL, SCOPE_SYSTEM);
	void *memory;
	int cause;

	*ring = (struct perf_ring){ .size = size };
	attributes.watermark = 1;
	attributes.wakeup_watermark = wakes_at_once ? 1 : (uint32_t)(ring->size / 4);
	ring->fd = perf_open(perf_system_call, &attributes, 0, (int)cpu);
	if (ring->fd < 0)
		return false;
	memory = mmap(NULL, control_size() + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED,
		      ring->fd, 0);
	if (memory != MAP_FAILED) {
		ring->control = memory;
		ring->data = (uint8_t *)memory + control_size();
		return true;
	}
	cause = errno;
	close(ring->fd);
	errno = cause;
	return false;
}

void perf_ring_close(struct perf_ring *ring)
{
	if (!ring->control)
		return;
	munmap(ring->control, control_size() + ring->size);
	close(ring->fd);
	ring->control = NULL;
}

/* Records are aligned to 8 bytes, so no word wraps around. */
static const void *word_at(const struct perf_ring *ring, uint64_t position)
{
	return ring->data + (position & (ring->size - 1));
}

static bool next_time(const struct perf_ring *ring, int64_t until, int64_t *time)
{
	const struct perf_event_header *header = word_at(ring, ring->tail);

	if (ring->tail >= ring->head || !header->size)
		return false;
	memcpy(time,
	       word_at(ring, ring->tail + (header->type == PERF_RECORD_SAMPLE
						   ? SAMPLE_TIME_OFFSET
						   : (size_t)header->size - TRAILER_TIME_DISTANCE)),
	       sizeof(*time));
	return *time <= until;
}

static struct perf_record take_record(struct perf_ring *ring, int64_t time, uint8_t *spare)
{
	const struct perf_event_header *header = word_at(ring, ring->tail);
	const size_t before_end = ring->size - (ring->tail & (ring->size - 1));
	struct cursor bytes = cursor_over(header, header->size, HOST_IS_BIG_ENDIAN);

	if (header->size > before_end) {
		memcpy(spare, header, before_end);
		memcpy(spare + before_end, ring->data, header->size - before_end);
		bytes.at = spare;
	}
	ring->tail += header->size;
	return (struct perf_record){ header->type, header->misc, time,
				     cursor_at(bytes, sizeof(*header)) };
}

/* Whatever caused a record up to `until` was in its own ring by then, so causes come first. */
void perf_rings_read(struct perf_ring *rings, struct heap_entry *heap, size_t count, int64_t until,
		     perf_visit *visit, void *context)
{
	uint8_t spare[MAX_PERF_RECORD];
	size_t waiting = 0;

	for (size_t i = 0; i < count; i++) {
		rings[i].head = __atomic_load_n(&rings[i].control->data_head, __ATOMIC_ACQUIRE);
		heap[waiting] = (struct heap_entry){ .item = &rings[i] };
		waiting += next_time(&rings[i], until, &heap[waiting].key);
	}
	heap_build(heap, waiting);
	while (waiting) {
		struct perf_ring *ring = heap[0].item;
		const struct perf_record record = take_record(ring, heap[0].key, spare);

		visit(context, (size_t)(ring - rings), &record);
		__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
		if (next_time(ring, until, &heap[0].key))
			heap_sink(heap, waiting, 0);
		else
			heap_pop(heap, &waiting);
	}
}
