/*
 * The latest pages of all streams, in memory. They are kept in slices, each of which begins at a
 * moment when all streams had been drained; so from the start of any slice nothing is missing.
 */
#pragma once

#include "common/memory.h"
#include "recorder/pages.h"

struct kept_page {
	struct kept_page *next; /* in its slice, by arrival */
	uint64_t lost;		/* events before it; for the owner to set */
	uint32_t stream;
	char bytes[];
};

struct slice {
	struct slice *next;
	int64_t start;
	struct kept_page *first, *last;
};

/* Starts zeroed but for its first two members. */
struct page_ring {
	uint32_t page_size;
	size_t most_pages;
	size_t pages, peak_pages;
	int64_t cramped_until; /* what came before this went for lack of room, not for its age */
	struct slice *oldest, *newest;
	struct pool slice_pool;
};

void page_ring_finish(struct page_ring *ring);

/* Begins the next slice. Call it once before any page. */
bool page_ring_cut(struct page_ring *ring, int64_t time, struct error *error);
/* Reads up to `*size` bytes of pages and lessens that. Returns the first of them, or NULL. */
struct kept_page *page_ring_read(struct page_ring *ring, uint32_t stream, int pipe, size_t *size,
				 struct error *error);
/* Drops the slices that end by `time`. */
void page_ring_forget(struct page_ring *ring, int64_t time);

/* The latest slice that begins by `time`, or else the oldest. */
const struct slice *page_ring_slice_at(const struct page_ring *ring, int64_t time);
