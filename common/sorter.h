/* Sorts any number of records in bounded memory. Equal keys keep their order. */
#pragma once

#include "common/memory.h"
#include "common/spill_buffer.h"

struct sorter {
	size_t memory_limit;
	struct buffer records; /* of the run being collected */
	ARRAY(struct sorter_entry) entries;
	struct spill_buffer spill; /* the finished runs, each in order */
	ARRAY(uint64_t) run_ends;
};

/* The record is aligned to 8 bytes, and lasts for the call. */
typedef void sorter_visit(void *context, const void *record, size_t size);

void sorter_init(struct sorter *sorter, size_t memory_limit, struct error *error);
/* Orders by `key`, then `tie`. */
void sorter_add(struct sorter *sorter, int64_t key, uint64_t tie, const void *record, size_t size);
/* Visits every record in order, once. Stops early if the error gets set. */
void sorter_drain(struct sorter *sorter, sorter_visit *visit, void *context);
void sorter_finish(struct sorter *sorter);
