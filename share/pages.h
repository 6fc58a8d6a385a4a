/*
 * Packs records into new ring-buffer pages, in scratch files that the .dat writer takes. No byte of
 * an old page reaches them. Everything is in this machine's byte order.
 */
#pragma once

#include "format/page_stream.h"
#include "recorder/programs/batch_pages.h"

struct shared_pages {
	const struct layout *layout;
	struct page_stream *streams; /* STREAMS_PER_CPU for each CPU */
	struct open_page *open;	     /* likewise */
	struct batch_pages batches;
	struct page_sink batch_sink;
	struct error *error;
};

/* The pages must not be moved after this. */
bool shared_pages_init(struct shared_pages *pages, const struct layout *layout,
		       struct error *error);
/* Accepts zeroed pages. */
void shared_pages_finish(struct shared_pages *pages);

size_t shared_pages_longest_record(const struct shared_pages *pages);
void shared_pages_add(struct shared_pages *pages, uint32_t stream, uint64_t time,
		      struct text record);
/* The stream lacks events before `until`. `lost` is their number, or 0 if that is unknown. */
void shared_pages_add_loss(struct shared_pages *pages, uint32_t stream, uint64_t until,
			   uint64_t lost);
void shared_pages_flush(struct shared_pages *pages);

/* `size` is 1, 2, 4 or 8. */
void store_uint(void *at, uint64_t value, size_t size);
