/* A row of our own export, as an item. */
#pragma once

#include "parser/perfetto/reader.h"

#define MAX_ROW_THREADS 2

/* `detail` is its kind, and `extra` the type of its event. */
struct row_item {
	struct item item;
	int64_t event_time;
	uint64_t track;
	int32_t tids[MAX_ROW_THREADS]; /* of the format's threads, in their order; or NO_ID */
	struct row row;		       /* without its threads, and what its notes' text points to */
	char text[];
};

/* `extra` is the order. */
struct edge_order_item {
	struct item item;
	int32_t tid;
};

static inline void *row_member(struct row *row, size_t offset)
{
	return (char *)row + offset;
}
