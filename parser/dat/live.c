#include "parser/dat/live.h"

#include "common/heap.h"
#include "parser/dat/pass.h"
#include "parser/decode/markers.h"

#define SMALLEST_TRIMMED_QUEUE (256 * 1024)

/* What waits to be decoded, as `struct merged` records. For a marker, `extent` is its thread. */
struct queue {
	ARRAY(char) bytes;
	size_t taken;
	int64_t latest;
};

enum use {
	USE_UNKNOWN,
	USE_NONE,
	USE_SOME,
};

struct live {
	struct input input;
	struct catalog catalog;
	struct dat_file file;
	struct timeline timeline;
	struct pass *pass;
	live_wants *wants;
	uint8_t uses[UINT16_MAX + 1]; /* by event id */
	struct marker_cache markers;
	struct queue *queues; /* one for each CPU, and one for markers */
	struct heap_entry *heap;
	uint32_t cpus;
};

static bool load_front(struct live *live, struct text front, struct error *error)
{
	struct trace_facts *facts = &live->catalog.facts;

	live->input =
		(struct input){ .fd = -1, .bytes = cursor_over(front.data, front.length, false) };
	live->file = (struct dat_file){ .input = &live->input,
					.catalog = &live->catalog,
					.error = error };
	catalog_init(&live->catalog, error);
	if (!dat_file_load(&live->file))
		return false;
	live->cpus = facts->cpus;
	for (uint32_t cpu = 0; cpu < live->cpus; cpu++)
		dat_add_extent(&live->file,
			       (struct dat_extent){ .size = live->file.page_size,
						    .cpu = cpu,
						    .page_size = live->file.page_size });
	/* As far as the timelines need to know, it is a trace that covers all time. */
	facts->events = 1;
	facts->start = 0;
	facts->end = TIME_LIMIT;
	catalog_end_survey(&live->catalog);
	return !error->failed;
}

struct live *live_open(struct text front, struct sink *sink, live_wants *wants, struct error *error)
{
	struct live *live = allocate(1, sizeof(*live), error);

	if (live && load_front(live, front, error)) {
		live->wants = wants;
		timeline_init(&live->timeline, &live->catalog, sink, &KEEP_EVERYTHING);
		live->pass = dat_pass_create(&live->file, &live->timeline);
		live->queues = allocate(live->cpus + 1, sizeof(*live->queues), error);
		live->heap = allocate(live->cpus + 1, sizeof(*live->heap), error);
	}
	if (!error->failed)
		return live;
	live_close(live);
	return NULL;
}

void live_close(struct live *live)
{
	if (!live)
		return;
	/* An empty stretch of time lets no last row through. */
	live->timeline.filter.from = INT64_MAX;
	live->timeline.filter.to = INT64_MIN;
	dat_pass_destroy(live->pass);
	if (live->timeline.catalog)
		timeline_finish(&live->timeline);
	marker_cache_finish(&live->markers);
	for (uint32_t i = 0; live->queues && i <= live->cpus; i++)
		free(live->queues[i].bytes.items);
	free(live->queues);
	free(live->heap);
	dat_file_finish(&live->file);
	catalog_finish(&live->catalog);
	free(live);
}

static inline void append(struct live *live, struct queue *queue, int64_t time, uint32_t extent,
			  const void *data, size_t size)
{
	struct merged *merged;

	if (!array_reserve(&queue->bytes, queue->bytes.count + merged_size(size) + RECORD_SLACK,
			   live->catalog.error))
		return;
	merged = (void *)(queue->bytes.items + queue->bytes.count);
	*merged = (struct merged){ time, (uint32_t)size, extent };
	memcpy(merged->data, data, size);
	queue->bytes.count += merged_size(size);
}

/* Most of a busy machine's events are of no use here, and are dropped before they cost more. */
static inline bool is_of_use(struct live *live, const struct cursor *record)
{
	const uint16_t id = (uint16_t)cursor_peek(record, 0, 2);

	if (live->uses[id] == USE_UNKNOWN) {
		const struct event_kind *kind = dat_pass_undecoded_kind(live->pass, id);

		live->uses[id] =
			!kind || live->wants(live->timeline.sink, kind) ? USE_SOME : USE_NONE;
	}
	return live->uses[id] == USE_SOME;
}

void live_add_page(struct live *live, uint32_t cpu, struct text bytes)
{
	struct queue *queue = &live->queues[cpu];
	struct ring_page page =
		ring_page_open(cursor_over(bytes.data, bytes.length, live->file.bytes.big_endian),
			       live->file.long_size);
	struct cursor payload;

	if (page.follows_loss) {
		const struct stream_loss loss = { queue->latest, (int64_t)page.time, page.lost,
						  LOSS_OVERRUN };

		append(live, queue, NO_TIME, cpu, &loss, sizeof(loss));
	}
	while (ring_page_next(&page, &payload) && payload.left >= RECORD_HEADER_SIZE)
		if (is_of_use(live, &payload))
			append(live, queue, (int64_t)page.time, cpu, payload.at, payload.left);
	queue->latest = (int64_t)page.time;
}

void live_add_marker(struct live *live, int64_t time, int32_t tid, struct text text)
{
	append(live, &live->queues[live->cpus], time, (uint32_t)tid, text.data, text.length);
}

static const struct merged *next_in(const struct queue *queue)
{
	return queue->taken < queue->bytes.count ? (const void *)(queue->bytes.items + queue->taken)
						 : NULL;
}

/* Decodes the queue's records up to `time`. A loss has the lowest of times, and never waits. */
static void decode_run(struct live *live, struct queue *queue, int64_t time)
{
	const bool has_markers = queue == &live->queues[live->cpus];
	const size_t start = queue->taken;

	for (const struct merged *next; (next = next_in(queue)) && next->time <= time;) {
		queue->taken += merged_size(next->size);
		if (has_markers)
			marker_decode(&(struct marker){
				&live->timeline, &live->markers, next->time,
				thread_of(&live->catalog, (int32_t)next->extent),
				(struct text){ (const char *)next->data, next->size } });
	}
	if (!has_markers)
		dat_pass_take(live->pass, &(struct chunk){ { queue->bytes.items + start,
							     queue->taken - start, 0 } });
}

/* Also gives back the memory that a burst has taken. */
static void compact(struct queue *queue)
{
	const size_t wanted = MAX(2 * queue->bytes.count, SMALLEST_TRIMMED_QUEUE);
	char *smaller;

	queue->bytes.count -= queue->taken;
	if (queue->taken)
		memmove(queue->bytes.items, queue->bytes.items + queue->taken, queue->bytes.count);
	queue->taken = 0;
	if (queue->bytes.capacity > 2 * wanted && (smaller = realloc(queue->bytes.items, wanted))) {
		queue->bytes.items = smaller;
		queue->bytes.capacity = wanted;
	}
}

void live_advance(struct live *live, int64_t time)
{
	struct heap_entry *heap = live->heap;
	const struct merged *next;
	size_t count = 0;

	for (uint32_t i = 0; i <= live->cpus; i++)
		if ((next = next_in(&live->queues[i])))
			heap[count++] =
				(struct heap_entry){ .key = next->time, .item = &live->queues[i] };
	heap_build(heap, count);
	while (count && heap[0].key <= time) {
		int64_t until = time;

		for (size_t child = 1; child <= 2 && child < count; child++)
			until = MIN(until, heap[child].key);
		decode_run(live, heap[0].item, until);
		if ((next = next_in(heap[0].item))) {
			heap[0].key = next->time;
			heap_sink(heap, count, 0);
		} else {
			heap_pop(heap, &count);
		}
	}
	for (uint32_t i = 0; i <= live->cpus; i++)
		compact(&live->queues[i]);
}

void live_name_thread(struct live *live, int32_t tid, int32_t pid, struct text name)
{
	live->catalog.surveying = true;
	thread_listed(&live->catalog, tid, pid, name);
	live->catalog.surveying = false;
}

struct timeline *live_timeline(struct live *live)
{
	return &live->timeline;
}
