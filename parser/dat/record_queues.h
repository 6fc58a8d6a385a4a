/* Records that come one CPU's page at a time, and wait to be taken in time order. */
#pragma once

#include "common/heap.h"
#include "parser/dat/merge.h"

struct record_queue {
	ARRAY(char) bytes; /* `struct merged` records, whose extent is the queue's number */
	size_t taken;
	int64_t latest;
};

/* Starts zeroed. */
struct record_queues {
	struct record_queue *queues;
	struct heap_entry *heap;
	uint32_t count;
	ARRAY(char) slice; /* that was taken last */
	struct error *error;
};

bool record_queues_init(struct record_queues *queues, uint32_t count, struct error *error);
void record_queues_finish(struct record_queues *queues);

/* Drops a record whose time is impossible. */
void record_queues_add(struct record_queues *queues, uint32_t number, uint64_t time,
		       const void *data, size_t size);
/* The queue's source has been read up to `time`, so that a loss would begin there. */
void record_queues_reach(struct record_queues *queues, uint32_t number, uint64_t time);
/* Events were lost from there until `time`. */
void record_queues_add_loss(struct record_queues *queues, uint32_t number, uint64_t time,
			    uint64_t lost);
/* Removes and merges the records up to `time`. They last until the next call. */
struct chunk record_queues_take(struct record_queues *queues, int64_t time);
