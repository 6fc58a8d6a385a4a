#include "recorder/flight/page_ring.h"

#include <malloc.h>
#include <sys/uio.h>

#define PAGES_PER_READ 64
#define LEAST_PAGES_TO_RETURN 64

bool page_ring_cut(struct page_ring *ring, int64_t time, struct error *error)
{
	struct slice *slice = pool_take(&ring->slice_pool, sizeof(*slice), error);

	if (!slice)
		return false;
	*slice = (struct slice){ .start = time };
	*(ring->newest ? &ring->newest->next : &ring->oldest) = slice;
	ring->newest = slice;
	return true;
}

static void drop_oldest_page(struct page_ring *ring)
{
	struct kept_page *page = ring->oldest->first;

	ring->oldest->first = page->next;
	ring->pages--;
	free(page);
}

static void drop_oldest_slice(struct page_ring *ring)
{
	struct slice *slice = ring->oldest;

	while (slice->first)
		drop_oldest_page(ring);
	ring->oldest = slice->next;
	pool_give(&ring->slice_pool, slice);
}

void page_ring_finish(struct page_ring *ring)
{
	while (ring->oldest)
		drop_oldest_slice(ring);
	pool_finish(&ring->slice_pool);
}

void page_ring_forget(struct page_ring *ring, int64_t time)
{
	while (ring->oldest->next && ring->oldest->next->start <= time)
		drop_oldest_slice(ring);
	/* Otherwise the busiest moment so far would set the process's size for good. */
	if (ring->peak_pages - ring->pages > MAX(ring->peak_pages / 16, LEAST_PAGES_TO_RETURN)) {
		malloc_trim(0);
		ring->peak_pages = ring->pages;
	}
}

/* The latest slice is still being filled, and the one before is what a snapshot needs most. */
static void make_room(struct page_ring *ring, size_t pages)
{
	while (ring->pages && ring->pages + pages > ring->most_pages) {
		const struct slice *oldest = ring->oldest;

		if (oldest->first && (!oldest->next || oldest->next == ring->newest))
			drop_oldest_page(ring);
		else
			drop_oldest_slice(ring);
		ring->cramped_until = ring->oldest->start;
	}
}

struct kept_page *page_ring_read(struct page_ring *ring, uint32_t stream, int pipe, size_t *size,
				 struct error *error)
{
	const size_t count = MIN(*size / ring->page_size, PAGES_PER_READ);
	struct iovec parts[PAGES_PER_READ];
	struct slice *slice = ring->newest;
	struct kept_page *first = NULL;

	make_room(ring, count);
	for (size_t i = 0; i < count; i++) {
		struct kept_page *page = malloc(sizeof(*page) + ring->page_size);

		if (!page) {
			error_no_memory(error);
			return NULL;
		}
		*page = (struct kept_page){ .stream = stream };
		*(slice->first ? &slice->last->next : &slice->first) = page;
		slice->last = page;
		ring->pages++;
		ring->peak_pages = MAX(ring->peak_pages, ring->pages);
		parts[i] = (struct iovec){ page->bytes, ring->page_size };
		first = first ? first : page;
	}
	*size -= count * ring->page_size;
	if (count && readv(pipe, parts, (int)count) == (ssize_t)(count * ring->page_size))
		return first;
	error_set_errno(error, "cannot take pages into the ring");
	return NULL;
}

const struct slice *page_ring_slice_at(const struct page_ring *ring, int64_t time)
{
	const struct slice *slice = ring->oldest;

	while (slice->next && slice->next->start <= time)
		slice = slice->next;
	return slice;
}
