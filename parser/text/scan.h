/* Cuts a text file into lines and columns, as the producer of a pipeline. */
#pragma once

#include "common/pipeline.h"
#include "parser/input.h"
#include "parser/text/line.h"

/* No line is longer, and a chunk holds this much of the file. */
#define SCAN_TEXT_SIZE (128 * 1024)

struct scanned_line {
	bool is_event;
	union {
		struct line event;
		struct text other;
	};
};

/* A chunk is the text, and then its lines, which point into it. */
static inline const struct scanned_line *scanned_lines(const struct chunk *chunk, size_t *count)
{
	*count = chunk->bytes.count / sizeof(struct scanned_line);
	return *count ? (const void *)(chunk->bytes.items + SCAN_TEXT_SIZE) : NULL;
}

/* Starts zeroed but for its input. */
struct scan {
	const struct input *input;
	uint64_t offset;
	struct error error;
	bool in_long_line;
} __attribute__((aligned(64)));

bool scan_produce(void *context, struct chunk *chunk);
