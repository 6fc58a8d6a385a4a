/*
 * Gives a file's records in time order. A buffer is opened when the merge reaches its first
 * record and closed at its last, so about one for each CPU is open. Compressed ones are expanded
 * into memory while they are few, and then into a scratch file.
 */
#pragma once

#include "common/heap.h"
#include "parser/etl/file.h"
#include "parser/etl/record.h"

/* The payload of a record without a type, which stands where a loss begins. */
struct etl_loss_note {
	int64_t end;
	enum etl_loss loss;
};

/* Sees each record once, in its buffer's order, and sets its type. Returns whether to merge it. */
typedef bool etl_filter(void *context, const struct etl_header *header, struct etl_record *record);

struct etl_merge {
	const struct etl_file *file;
	etl_filter *filter;
	void *context;
	struct error error; /* its own, so that it can run on another thread */
	bool out_of_order;  /* more buffers overlapped than memory is allowed for */

	size_t next_buffer;
	ARRAY(struct heap_entry) heap;
	bool lent; /* the heap's first record is with the caller */
	size_t window_size;
	uint64_t memory; /* of all windows */
	ARRAY(uint8_t) compressed, expanded;

	int scratch_fd;
	uint64_t scratch_size;
	ARRAY(uint64_t) free_places; /* in the scratch file, each for one buffer */
};

void etl_merge_init(struct etl_merge *merge, const struct etl_file *file, etl_filter *filter,
		    void *context);
/* The record lasts until the next call. NULL after the last, or on failure. */
const struct etl_record *etl_merge_next(struct etl_merge *merge);
void etl_merge_finish(struct etl_merge *merge);
