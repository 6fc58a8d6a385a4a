/* Bytes set aside to be read back: in memory while they are few, then in a scratch file. */
#pragma once

#include "common/buffer.h"

#define STASH_MEMORY_SIZE (256 * 1024)

struct stash {
	struct buffer buffer; /* holds what the file does not have yet */
	int fd;
	uint64_t written;
};

void stash_init(struct stash *stash, struct error *error);
void stash_spill(struct stash *stash);
void stash_finish(struct stash *stash);

static inline void stash_put(struct stash *stash, const void *data, size_t size)
{
	buffer_put_bytes(&stash->buffer, data, size);
	if (buffer_text(&stash->buffer).length >= STASH_MEMORY_SIZE)
		stash_spill(stash);
}

/* Room to build a record in place: up to BUFFER_ROOM bytes, aligned if all sizes are multiples
 * of 8. */
static inline void *stash_claim(struct stash *stash, size_t size)
{
	char *room;

	if (buffer_text(&stash->buffer).length >= STASH_MEMORY_SIZE)
		stash_spill(stash);
	room = buffer_room(&stash->buffer);
	stash->buffer.at = room + size;
	return room;
}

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

bool stash_refill(struct stash_reader *reader, size_t wanted);

/* The next bytes, aligned if all sizes are multiples of 8, until the next call; or NULL. */
static inline const void *stash_take(struct stash_reader *reader, size_t size)
{
	if (size > reader->filled - reader->at && !stash_refill(reader, size))
		return NULL;
	reader->at += size;
	return reader->window + reader->at - size;
}
