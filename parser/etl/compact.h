/*
 * Compact context switches. A batch is logged long after its entries happened, and an entry names
 * only the thread that left. So the survey unpacks them into a list for each CPU, with each one's
 * incoming thread, and later passes merge those lists with the records. The lists are chains of
 * small blocks in one scratch file, since there may be thousands of CPUs.
 */
#pragma once

#include "common/heap.h"
#include "parser/etl/decoder.h"

#define THREAD_WAITING 5

/* A switch in Windows' own terms. */
struct etl_switch {
	int64_t time;
	int32_t previous, next;
	uint32_t cpu;
	int8_t previous_priority, next_priority;
	uint8_t state, wait_reason;
};

/* Starts zeroed. */
struct compact_switches {
	ARRAY(struct compact_cpu *) cpus;
	ARRAY(struct heap_entry) heap;
	struct error *error;
	bool has_file;
	int fd;
	uint64_t file_size; /* with the places that are promised to blocks */
};

void compact_add_batch(struct compact_switches *compact, struct etl_pass *pass,
		       const struct etl_record *record);
/* The CPU's next entry, if any, does not follow on its latest. */
void compact_break(struct compact_switches *compact, uint32_t cpu);

/* Begins every pass: ends the lists, and goes to their earliest switch. */
void compact_rewind(struct compact_switches *compact, struct error *error);
/* NULL after the last. */
const struct etl_switch *compact_peek(const struct compact_switches *compact);
void compact_advance(struct compact_switches *compact);
void compact_finish(struct compact_switches *compact);
