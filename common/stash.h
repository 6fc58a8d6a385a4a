/* Bytes set aside to be read back: in memory while they are few, then in a scratch file. */
#pragma once

#include "common/buffer.h"

struct stash {
	struct buffer buffer; /* holds what the file does not have yet */
	int fd;
	uint64_t written;
};

void stash_init(struct stash *stash, struct error *error);
void stash_put(struct stash *stash, const void *data, size_t size);
void stash_finish(struct stash *stash);

static inline uint64_t stash_size(const struct stash *stash)
{
	return stash->written + buffer_text(&stash->buffer).length;
}

/* Reads part of a stash. Set the first three members; free() the window. */
struct stash_reader {
	struct stash *stash;
	uint64_t offset, end;
	char *window;
	size_t capacity, at, filled;
};

/* The next bytes, aligned if all sizes are multiples of 8, until the next call; or NULL. */
const void *stash_take(struct stash_reader *reader, size_t size);
