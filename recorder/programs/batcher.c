#include "recorder/programs/batcher.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/heap.h"
#include "common/units.h"
#include "recorder/programs/batch_pages.h"
#include "recorder/programs/batch_sites.h"
#include "recorder/programs/protocol.h"
#include "recorder/programs/shared_memory.h"

#define MOST_RINGS 16384
/* Each library has one, and nothing tells us when one is unloaded. */
#define MOST_RINGS_OF_THREAD 64
#define PREFETCH_DISTANCE 1024 /* entries come from another CPU's cache */
/* A killed recorder loses the open page, but a page for every drain would be mostly empty. */
#define LONGEST_OPEN_PAGE (2 * NS_PER_S)
#define LOOK_PERIOD (50 * NS_PER_MS)
#define SETTLED_LOOK_PERIOD NS_PER_S

#define READ_ONCE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

struct ring {
	struct tracemark_ring *shared;
	uint32_t head, tail;	   /* of the present drain */
	uint32_t dropped, counted; /* likewise */
	uint32_t discarded;
	int64_t added_at, looked_at;
	int64_t latest; /* the time of its latest marker */
	bool owes_loss; /* which follows entries that were left for the next drain */
	bool has_ended;
	struct batch_author author;
	struct known_site *sites[TRACEMARK_SITES];
};

struct batcher {
	struct batch_pages pages;
	struct site_table sites;
	ARRAY(struct ring *) rings; /* oldest first */
	ARRAY(struct heap_entry) heap;
	struct error *error;

	bool uses_counter;
	struct moment before, now; /* the latest two drains, between which ticks are interpolated */
	double ns_per_tick;
	int64_t latest_age; /* an entry that is younger still has a false time */

	struct page_sink sink, *next_sink; /* the first stores the sites, and passes pages on */
	void (*keep_sites)(void *context, struct text sites);
	void *keeper_context;
	size_t sites_kept;
	bool is_discarding;
};

static bool take_page(struct page_sink *sink, uint32_t stream, int pipe, size_t size,
		      struct error *error)
{
	struct batcher *batcher = container_of(sink, struct batcher, sink);
	const struct text fresh = text_skip(batcher_sites(batcher), batcher->sites_kept);

	if (batcher->keep_sites && fresh.length)
		batcher->keep_sites(batcher->keeper_context, fresh);
	batcher->sites_kept += fresh.length;
	return batcher->next_sink->take(batcher->next_sink, stream, pipe, size, error);
}

struct batcher *batcher_create(const struct layout *layout, struct page_sink *sink,
			       struct error *error)
{
	struct batcher *batcher = allocate(1, sizeof(*batcher), error);

	if (!batcher)
		return NULL;
	batcher->error = error;
	batcher->sink.take = take_page;
	batcher->next_sink = sink;
	batcher->uses_counter = counter_is_safe();
	batcher->now = batcher_now(batcher);
	site_table_init(&batcher->sites, error);
	if (batch_pages_init(&batcher->pages, layout, &batcher->sink, error))
		return batcher;
	batcher_destroy(batcher);
	return NULL;
}

static void close_ring(struct ring *ring)
{
	__atomic_store_n(&ring->shared->is_closed, 1, __ATOMIC_SEQ_CST);
	ring->has_ended = true;
}

/* Its thread may not unmap it for a long time, so all but the first page is given back here. */
static void destroy_ring(struct ring *ring)
{
	const size_t first = (size_t)sysconf(_SC_PAGESIZE);

	close_ring(ring);
	madvise((char *)ring->shared + first, sizeof(*ring->shared) - first, MADV_REMOVE);
	shared_memory_unmap(ring->shared, sizeof(*ring->shared));
	for (size_t i = 0; i < TRACEMARK_SITES; i++)
		known_site_release(ring->sites[i]);
	free(ring);
}

void batcher_destroy(struct batcher *batcher)
{
	if (!batcher)
		return;
	for (size_t i = 0; i < batcher->rings.count; i++)
		destroy_ring(batcher->rings.items[i]);
	free(batcher->rings.items);
	free(batcher->heap.items);
	batch_pages_finish(&batcher->pages);
	site_table_finish(&batcher->sites);
	free(batcher);
}

void batcher_keep_sites(struct batcher *batcher, void (*keep)(void *context, struct text sites),
			void *context)
{
	batcher->keep_sites = keep;
	batcher->keeper_context = context;
}

void batcher_set_discarding(struct batcher *batcher, bool is_discarding)
{
	batcher->is_discarding = is_discarding;
}

struct text batcher_sites(const struct batcher *batcher)
{
	return buffer_text(&batcher->sites.stored);
}

void batcher_flush(struct batcher *batcher)
{
	batch_pages_flush(&batcher->pages);
}

uint32_t batcher_mode(const struct batcher *batcher)
{
	return batcher->uses_counter ? TRACEMARK_MODE_COUNTER : TRACEMARK_MODE_CLOCK;
}

struct moment batcher_now(const struct batcher *batcher)
{
	return moment_now(batcher->uses_counter);
}

/* ---- Threads ---- */

/* Returns whether a name has changed. */
static bool read_names(struct batch_author *author)
{
	const struct batch_author old = *author;

	read_thread_name(author->tid, author->name);
	read_thread_name(author->pid, author->process_name);
	return strcmp(old.name, author->name) != 0 ||
	       strcmp(old.process_name, author->process_name) != 0;
}

/* Threads mostly take their names at their start. */
static void look_at_thread(struct batcher *batcher, struct ring *ring)
{
	const bool is_settled = ring->looked_at - ring->added_at > SETTLED_LOOK_PERIOD;
	struct batch_author *author = &ring->author;

	if (!ring->has_ended &&
	    batcher->now.ns - ring->looked_at < (is_settled ? SETTLED_LOOK_PERIOD : LOOK_PERIOD))
		return;
	ring->looked_at = batcher->now.ns;
	if (syscall(SYS_tgkill, author->pid, author->tid, 0) != 0 && errno == ESRCH) {
		close_ring(ring);
	} else if (read_names(author)) {
		author->page = 0;
		batch_pages_add(&batcher->pages, author, batcher->before.ns,
				&(struct batch_entry){ .kind = BATCH_THREAD });
	}
}

static struct batch_author main_thread_of(pid_t pid)
{
	struct batch_author author = { .tid = (uint32_t)pid, .pid = (uint32_t)pid };

	read_names(&author);
	return author;
}

static void add_loss(struct batcher *batcher, struct batch_author *author, int64_t since,
		     uint64_t lost)
{
	const int64_t start = MAX(since, batcher->pages.time);
	const struct batch_entry loss = { .kind = BATCH_LOSS,
					  .number = lost,
					  .duration = (uint64_t)MAX(batcher->now.ns - start, 0) };

	batch_pages_add(&batcher->pages, author, start, &loss);
}

/* The thread is waiting for our answer, so it writes to none of them now. */
static void close_surplus_ring(struct batcher *batcher, uint32_t tid)
{
	size_t count = 0;

	for (size_t i = batcher->rings.count; i-- > 0;)
		if (batcher->rings.items[i]->author.tid == tid && ++count >= MOST_RINGS_OF_THREAD)
			close_ring(batcher->rings.items[i]);
}

void batcher_add_loss(struct batcher *batcher, pid_t pid, uint64_t markers)
{
	struct batch_author author = main_thread_of(pid);

	add_loss(batcher, &author, batcher->before.ns, markers);
}

bool batcher_is_filling(const struct batcher *batcher)
{
	for (size_t i = 0; i < batcher->rings.count; i++) {
		const struct ring *ring = batcher->rings.items[i];

		if (READ_ONCE(ring->shared->head) - ring->tail > TRACEMARK_RING_SIZE / 16)
			return true;
	}
	return false;
}

bool batcher_has_rings(const struct batcher *batcher)
{
	return batcher->rings.count;
}

void batcher_add_ring(struct batcher *batcher, pid_t pid, uint32_t own_tid, int fd)
{
	struct tracemark_ring *shared = shared_memory_map(fd, sizeof(*shared));
	struct ring *ring = NULL;

	if (shared && batcher->rings.count < MOST_RINGS &&
	    array_reserve(&batcher->rings, batcher->rings.count + 1, batcher->error))
		ring = allocate(1, sizeof(*ring), batcher->error);
	if (!ring) {
		batcher_add_loss(batcher, pid, 1);
		if (shared)
			shared->is_closed = 1;
		shared_memory_unmap(shared, sizeof(*shared));
		return;
	}
	ring->shared = shared;
	ring->added_at = ring->looked_at = ring->latest = batcher->now.ns;
	ring->author.pid = (uint32_t)pid;
	ring->author.tid = thread_id_outside((uint32_t)pid, own_tid);
	read_names(&ring->author);
	close_surplus_ring(batcher, ring->author.tid);
	batcher->rings.items[batcher->rings.count++] = ring;
}

/* ---- Markers ---- */

static void add_text(struct batcher *batcher, struct batch_author *author, int64_t time,
		     struct text text)
{
	batch_pages_add(&batcher->pages, author, time,
			&(struct batch_entry){ .kind = BATCH_TEXT, .text = text });
}

void batcher_add_earlier(struct batcher *batcher, pid_t pid, struct text lines)
{
	struct batch_author author = main_thread_of(pid);

	for (struct text line; text_take_line(&lines, &line);)
		if (line.length && line.length <= BATCH_LONGEST_TEXT)
			add_text(batcher, &author, batcher->now.ns, line);
}

static void add_zone(struct batcher *batcher, struct batch_author *author, int64_t time,
		     const struct known_site *site, uint64_t number)
{
	const struct batch_entry entry = { BATCH_SITE, site->index, .number = number,
					   .is_plain = batch_site_is_plain(&site->text) };
	char room[BATCH_TEXT_ROOM];

	if (site->index == SITE_NOT_STORED) {
		const struct text text = batch_site_text(&site->text, number, room);

		add_text(batcher, author, time,
			 (struct text){ text.data, MIN(text.length, BATCH_LONGEST_TEXT) });
		return;
	}
	batch_pages_add(&batcher->pages, author, time, &entry);
}

static const uint64_t *next_entry(const struct ring *ring)
{
	return &ring->shared->words[ring->tail % TRACEMARK_RING_SIZE / sizeof(uint64_t)];
}

static bool take_text(struct batcher *batcher, struct ring *ring, int64_t time, uint32_t slot,
		      uint64_t length)
{
	const uint32_t size = TRACEMARK_ENTRY_SIZE + ((uint32_t)length + 7) / 8 * 8;
	char copy[TRACEMARK_MAX_MARKER];
	const struct text text = { copy, (size_t)length };
	struct known_site *site = NULL;
	uint64_t number;

	if (length > sizeof(copy) || size > ring->head - ring->tail)
		return false;
	memcpy(copy, next_entry(ring) + 2, text.length);
	ring->tail += size;
	if (slot < TRACEMARK_SITES) {
		known_site_release(ring->sites[slot]);
		site = ring->sites[slot] = site_table_define(&batcher->sites, text, &number);
	}
	if (batcher->is_discarding)
		ring->discarded++;
	else if (site)
		add_zone(batcher, &ring->author, time, site, number);
	else
		add_text(batcher, &ring->author, time, text);
	return true;
}

/* False if it makes no sense. */
static bool take_entry(struct batcher *batcher, struct ring *ring, int64_t time)
{
	const uint32_t label = (uint16_t)READ_ONCE(next_entry(ring)[0]);
	const uint64_t number = READ_ONCE(next_entry(ring)[1]);

	ring->latest = time;
	if (label & TRACEMARK_HAS_TEXT)
		return take_text(batcher, ring, time, label - TRACEMARK_HAS_TEXT, number);
	if (label >= TRACEMARK_SITES || !ring->sites[label] ||
	    ring->head - ring->tail < TRACEMARK_ENTRY_SIZE)
		return false;
	if (ring->sites[label]->index == SITE_NOT_STORED)
		ring->sites[label] = site_table_promote(&batcher->sites, ring->sites[label]);
	if (batcher->is_discarding)
		ring->discarded++;
	else
		add_zone(batcher, &ring->author, time, ring->sites[label], number);
	ring->tail += TRACEMARK_ENTRY_SIZE;
	return true;
}

/* In ticks. A stamp has only the low 48 bits of its time. */
static int64_t age_of(const struct batcher *batcher, uint64_t stamp)
{
	const uint64_t age = (batcher->now.ticks - (stamp >> TRACEMARK_TIME_SHIFT))
			     << TRACEMARK_TIME_SHIFT;

	return (int64_t)age >> TRACEMARK_TIME_SHIFT;
}

/*
 * Gives the time of the ring's next entry, unless that is for the next drain. One that the last
 * drain did not see was still being written then, so that drain's time is as true as its own.
 */
static bool peek(const struct batcher *batcher, const struct ring *ring, int64_t *time)
{
	int64_t age;

	if (ring->tail == ring->head)
		return false;
	__builtin_prefetch((const char *)next_entry(ring) + PREFETCH_DISTANCE);
	age = age_of(batcher, READ_ONCE(*next_entry(ring)));
	*time = batcher->now.ns - (int64_t)((double)MAX(age, 0) * batcher->ns_per_tick);
	*time = MAX(*time, batcher->before.ns);
	return age >= 0 || age < batcher->latest_age || ring->has_ended;
}

/* A thread drops markers once its ring is full, so the loss follows what the ring holds. */
static void finish_ring(struct batcher *batcher, struct ring *ring)
{
	const bool has_lost = ring->dropped != ring->counted;

	if (ring->discarded)
		add_loss(batcher, &ring->author, batcher->before.ns, ring->discarded);
	ring->discarded = 0;
	ring->owes_loss = has_lost && ring->tail != ring->head && !ring->owes_loss;
	if (has_lost && !ring->owes_loss) {
		add_loss(batcher, &ring->author, ring->latest, ring->dropped - ring->counted);
		ring->counted = ring->dropped;
	}
	__atomic_store_n(&ring->shared->tail, ring->tail, __ATOMIC_RELEASE);
}

/* The thread makes another, in which it defines its sites anew. */
static void give_up_ring(struct batcher *batcher, struct ring *ring)
{
	const uint32_t left = MIN(ring->head - ring->tail, TRACEMARK_RING_SIZE);

	add_loss(batcher, &ring->author, ring->latest, MAX(left / TRACEMARK_ENTRY_SIZE, 1));
	close_ring(ring);
	ring->tail = ring->head;
	ring->counted = ring->dropped;
}

static void read_heads(struct batcher *batcher)
{
	for (size_t i = 0; i < batcher->rings.count; i++) {
		struct ring *ring = batcher->rings.items[i];

		look_at_thread(batcher, ring);
		ring->dropped = READ_ONCE(ring->shared->dropped);
		ring->head = READ_ONCE(ring->shared->head);
		if (ring->head - ring->tail > TRACEMARK_RING_SIZE)
			give_up_ring(batcher, ring);
	}
	batcher->latest_age = (int64_t)(batcher->now.ticks - batcher_now(batcher).ticks);
}

static void merge_rings(struct batcher *batcher)
{
	struct heap_entry *heap = batcher->heap.items;
	size_t count = 0;

	for (size_t i = 0; i < batcher->rings.count; i++) {
		struct ring *ring = batcher->rings.items[i];

		heap[count] = (struct heap_entry){ .tie = i, .item = ring };
		if (peek(batcher, ring, &heap[count].key))
			count++;
		else
			finish_ring(batcher, ring);
	}
	heap_build(heap, count);
	while (count) {
		struct ring *ring = heap[0].item;

		if (!take_entry(batcher, ring, heap[0].key))
			give_up_ring(batcher, ring);
		if (!peek(batcher, ring, &heap[0].key)) {
			finish_ring(batcher, ring);
			heap_pop(heap, &count);
		} else if (count > 1) {
			heap_sink(heap, count, 0);
		}
	}
}

static void remove_ended_rings(struct batcher *batcher)
{
	size_t kept = 0;

	for (size_t i = 0; i < batcher->rings.count; i++) {
		if (batcher->rings.items[i]->has_ended)
			destroy_ring(batcher->rings.items[i]);
		else
			batcher->rings.items[kept++] = batcher->rings.items[i];
	}
	batcher->rings.count = kept;
}

void batcher_drain(struct batcher *batcher, struct moment now)
{
	const int64_t ticks = (int64_t)(now.ticks - batcher->now.ticks);

	if (!array_reserve(&batcher->heap, batcher->rings.count, batcher->error))
		return;
	if (ticks > 0) /* the counter may start anew after a suspend */
		batcher->ns_per_tick = (double)(now.ns - batcher->now.ns) / (double)ticks;
	batcher->before = batcher->now;
	batcher->now = now;
	read_heads(batcher);
	merge_rings(batcher);
	remove_ended_rings(batcher);
	if (now.ns - batcher->pages.start > LONGEST_OPEN_PAGE)
		batcher_flush(batcher);
}

void batcher_stop(struct batcher *batcher)
{
	for (size_t i = 0; i < batcher->rings.count; i++)
		close_ring(batcher->rings.items[i]);
	batcher_drain(batcher, batcher_now(batcher));
	batcher_flush(batcher);
}
