#include "parser/dat/record_queues.h"

#define SMALLEST_TRIMMED_SIZE (256 * 1024)
/* A record that lies further ahead is damaged, and would hold up its queue for good. */
#define LONGEST_LEAD (600 * NS_PER_S)

bool record_queues_init(struct record_queues *queues, uint32_t count, struct error *error)
{
	queues->error = error;
	queues->queues = allocate(count, sizeof(*queues->queues), error);
	queues->heap = allocate(count, sizeof(*queues->heap), error);
	queues->count = error->failed ? 0 : count;
	return !error->failed;
}

void record_queues_finish(struct record_queues *queues)
{
	for (uint32_t i = 0; i < queues->count; i++)
		free(queues->queues[i].bytes.items);
	free(queues->queues);
	free(queues->heap);
	free(queues->slice.items);
}

static void append(struct record_queues *queues, uint32_t number, int64_t time, const void *data,
		   size_t size)
{
	struct record_queue *queue = &queues->queues[number];
	struct merged *merged;

	if (!array_reserve(&queue->bytes, queue->bytes.count + merged_size(size), queues->error))
		return;
	merged = (void *)(queue->bytes.items + queue->bytes.count);
	*merged = (struct merged){ time, (uint32_t)size, number };
	memcpy(merged->data, data, size);
	queue->bytes.count += merged_size(size);
}

void record_queues_add(struct record_queues *queues, uint32_t number, uint64_t time,
		       const void *data, size_t size)
{
	if (time < (uint64_t)TIME_LIMIT)
		append(queues, number, (int64_t)time, data, size);
}

void record_queues_reach(struct record_queues *queues, uint32_t number, uint64_t time)
{
	if (time < (uint64_t)TIME_LIMIT)
		queues->queues[number].latest = (int64_t)time;
}

void record_queues_add_loss(struct record_queues *queues, uint32_t number, uint64_t time,
			    uint64_t lost)
{
	const struct stream_loss loss = { queues->queues[number].latest, (int64_t)time, lost,
					  LOSS_OVERRUN };

	if (time < (uint64_t)TIME_LIMIT)
		append(queues, number, NO_TIME, &loss, sizeof(loss));
}

static const struct merged *next_in(struct record_queue *queue, int64_t time)
{
	while (queue->taken < queue->bytes.count) {
		const struct merged *next = (const void *)(queue->bytes.items + queue->taken);

		if (next->time <= time + LONGEST_LEAD)
			return next;
		queue->taken += merged_size(next->size);
	}
	return NULL;
}

/* A loss has the lowest of times, and never waits. */
static void take_run(struct record_queues *queues, struct record_queue *queue, int64_t until)
{
	const size_t start = queue->taken;

	while (queue->taken < queue->bytes.count) {
		const struct merged *next = (const void *)(queue->bytes.items + queue->taken);

		if (next->time > until)
			break;
		queue->taken += merged_size(next->size);
	}
	if (array_reserve(&queues->slice, queues->slice.count + queue->taken - start + RECORD_SLACK,
			  queues->error)) {
		memcpy(queues->slice.items + queues->slice.count, queue->bytes.items + start,
		       queue->taken - start);
		queues->slice.count += queue->taken - start;
	}
}

/* Gives back the memory that a burst has taken. Returns the bytes, which may have moved. */
static void *trim(void *bytes, size_t used, size_t *capacity)
{
	const size_t wanted = MAX(2 * used, SMALLEST_TRIMMED_SIZE);
	void *smaller = *capacity > 2 * wanted ? realloc(bytes, wanted) : NULL;

	if (!smaller)
		return bytes;
	*capacity = wanted;
	return smaller;
}

static void drop_taken(struct record_queue *queue)
{
	const size_t used = queue->bytes.count;

	queue->bytes.count -= queue->taken;
	if (queue->taken)
		memmove(queue->bytes.items, queue->bytes.items + queue->taken, queue->bytes.count);
	queue->taken = 0;
	queue->bytes.items = trim(queue->bytes.items, used, &queue->bytes.capacity);
}

struct chunk record_queues_take(struct record_queues *queues, int64_t time)
{
	struct heap_entry *heap = queues->heap;
	const struct merged *next;
	size_t count = 0;

	queues->slice.items =
		trim(queues->slice.items, queues->slice.count, &queues->slice.capacity);
	queues->slice.count = 0;
	for (uint32_t i = 0; i < queues->count; i++)
		if ((next = next_in(&queues->queues[i], time)))
			heap[count++] = (struct heap_entry){ .key = next->time,
							     .item = &queues->queues[i] };
	heap_build(heap, count);
	while (count && heap[0].key <= time) {
		int64_t until = time;

		for (size_t child = 1; child <= 2 && child < count; child++)
			until = MIN(until, heap[child].key);
		take_run(queues, heap[0].item, until);
		if ((next = next_in(heap[0].item, time))) {
			heap[0].key = next->time;
			heap_sink(heap, count, 0);
		} else {
			heap_pop(heap, &count);
		}
	}
	for (uint32_t i = 0; i < queues->count; i++)
		drop_taken(&queues->queues[i]);
	return (struct chunk){ { queues->slice.items, queues->slice.count, 0 } };
}
