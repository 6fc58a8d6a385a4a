/* Bytes set aside to be read back: in memory while they are few, then in a scratch file. */
#pragma once

#include "common/buffer.h"

#define SPILL_MEMORY_SIZE (256 * 1024)

struct spill_buffer {
	struct buffer buffer; /* holds what the file does not have yet */
	int fd;
	uint64_t written;
};

void spill_init(struct spill_buffer *spill, struct error *error);
void spill_flush(struct spill_buffer *spill);
void spill_finish(struct spill_buffer *spill);

static inline void spill_put(struct spill_buffer *spill, const void *data, size_t size)
{
	buffer_put_bytes(&spill->buffer, data, size);
	if (buffer_text(&spill->buffer).length >= SPILL_MEMORY_SIZE)
		spill_flush(spill);
}

/* Room to build a record in place: up to BUFFER_ROOM bytes, aligned if all sizes are multiples
 * of 8. */
static inline void *spill_claim(struct spill_buffer *spill, size_t size)
{
	char *room;

	if (buffer_text(&spill->buffer).length >= SPILL_MEMORY_SIZE)
		spill_flush(spill);
	room = buffer_room(&spill->buffer);
	spill->buffer.at = room + size;
	return room;
}

static inline uint64_t spill_size(const struct spill_buffer *spill)
{
	return spill->written + buffer_text(&spill->buffer).length;
}

/* Copies out bytes that it has. False once the error is set. */
bool spill_read(struct spill_buffer *spill, void *data, size_t size, uint64_t offset);

/* Reads part of a spill buffer. Set the first three members; free() the window. */
struct spill_reader {
	struct spill_buffer *spill;
	uint64_t offset, end;
	char *window;
	size_t capacity, at, filled;
};

bool spill_refill(struct spill_reader *reader, size_t wanted);

/* The next bytes, aligned if all sizes are multiples of 8, until the next call; or NULL. */
static inline const void *spill_take(struct spill_reader *reader, size_t size)
{
	if (size > reader->filled - reader->at && !spill_refill(reader, size))
		return NULL;
	reader->at += size;
	return reader->window + reader->at - size;
}

bool spill_refill_backwards(struct spill_reader *reader, size_t size);

/* Like spill_take(), from the end towards the start. All takes must be of one size. */
static inline const void *spill_take_last(struct spill_reader *reader, size_t size)
{
	if (!reader->filled && !spill_refill_backwards(reader, size))
		return NULL;
	reader->filled -= size;
	return reader->window + reader->filled;
}
