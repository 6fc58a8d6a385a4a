/* Merges all of a file's streams in time order, as the producer of a pipeline. */
#pragma once

#include "common/pipeline.h"
#include "parser/dat/stream.h"

/* What chunks are made of. With a time of NO_TIME, the data is a struct stream_loss. */
struct merged {
	int64_t time;
	uint32_t size;
	uint32_t extent;
	uint8_t data[];
};

static inline size_t merged_size(size_t data_size)
{
	return sizeof(struct merged) + ((data_size + 7) & ~(size_t)7);
}

struct merge {
	struct error error;
	struct stream *streams; /* one for each extent */
	size_t count;
	/* A tournament: the children of node N are 2N and 2N + 1, and the streams are the leaves.
	 */
	struct contender *tree;
	size_t leaves;
	const struct stream_record **next; /* of each stream */
	bool started;
	/* If set, most records whose event id has its bit in `unused_ids` are left out. */
	bool drops_unused;
	uint64_t unused_ids[(UINT16_MAX + 1) / 64];
} __attribute__((aligned(64)));

void merge_init(struct merge *merge, const struct dat_file *file);
bool merge_produce(void *context, struct chunk *chunk);
void merge_finish(struct merge *merge);
