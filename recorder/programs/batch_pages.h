/* Packs batched markers, given in time order, into pages like the kernel's. */
#pragma once

#include "format/batch.h"
#include "format/layout.h"
#include "recorder/page_pipe.h"
#include "recorder/threads.h"

/* A thread that has markers. Starts zeroed but for its ids and names. */
struct batch_author {
	uint32_t tid, pid;
	char name[THREAD_NAME_SIZE], process_name[THREAD_NAME_SIZE];
	uint64_t page; /* the latest that introduced it; set it to 0 after a change of name */
	uint8_t index; /* in that page */
	uint64_t bases[2];
};

/* Starts zeroed. */
struct batch_pages {
	const struct layout *layout;
	struct page_pipe pipe;
	uint8_t *bytes, *at, *end; /* `at` is NULL while no page is open */
	uint64_t page;		   /* counts from 1 */
	int64_t start, time;	   /* of the open page's first entry, and of the latest of all */
	struct batch_header header;
	bool is_plain;
	uint32_t thread_count, current_index, named_pid;
};

/* Adds the format of the batches' records. */
bool batch_pages_describe(struct layout *layout, struct error *error);

/* Borrows its arguments, and reports to `error` for as long as it lives. */
bool batch_pages_init(struct batch_pages *pages, const struct layout *layout,
		      struct page_sink *sink, struct error *error);
void batch_pages_finish(struct batch_pages *pages);

/* An entry of kind BATCH_THREAD only states the author's names. */
void batch_pages_add(struct batch_pages *pages, struct batch_author *author, int64_t time,
		     const struct batch_entry *entry);
/* Hands over the open page. */
void batch_pages_flush(struct batch_pages *pages);
