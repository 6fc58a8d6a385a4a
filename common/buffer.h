/*
 * The output buffer. With a descriptor it flushes when full; without, it grows. A failure goes
 * to its error and later output is dropped, so writers check once, at the end.
 */
#pragma once

#include "common/error.h"
#include "common/text.h"

/* The most that buffer_room() can be asked for. */
#define BUFFER_ROOM 256

struct buffer {
	char *start, *at, *end;
	int fd;		   /* or -1 */
	const char *label; /* names the descriptor in errors */
	struct error *error;
	char spill[BUFFER_ROOM]; /* takes the output while there is no memory */
};

/* A buffer must not be moved after these. It never closes its descriptor. */
void buffer_init(struct buffer *buffer, struct error *error);
void buffer_init_fd(struct buffer *buffer, int fd, const char *label, struct error *error);
/* Frees the memory without flushing. Accepts a zeroed buffer. */
void buffer_finish(struct buffer *buffer);
/* Returns false if the error is set, for whatever reason. */
bool buffer_flush(struct buffer *buffer);

bool buffer_grow(struct buffer *buffer, size_t size);
void buffer_make_room(struct buffer *buffer);
void buffer_put_slowly(struct buffer *buffer, struct text text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* Where BUFFER_ROOM bytes may be written, with common/digits.h; then set `at` to their end. */
static inline char *buffer_room(struct buffer *buffer)
{
	if (__builtin_expect(buffer->end - buffer->at < BUFFER_ROOM, 0))
		buffer_make_room(buffer);
	return buffer->at;
}

/* The same for more bytes, in a buffer with no descriptor. False if memory runs out. */
static inline bool buffer_reserve(struct buffer *buffer, size_t size)
{
	return __builtin_expect((size_t)(buffer->end - buffer->at) >= size, 1) ||
	       buffer_grow(buffer, 2 * (size_t)(buffer->at - buffer->start) + 2 * size);
}

static inline void buffer_put(struct buffer *buffer, struct text text)
{
	if (__builtin_expect(text.length > (size_t)(buffer->end - buffer->at), 0)) {
		buffer_put_slowly(buffer, text);
		return;
	}
	memcpy(buffer->at, text.data, text.length);
	buffer->at += text.length;
}

static inline void buffer_put_char(struct buffer *buffer, char c)
{
	buffer_put(buffer, (struct text){ &c, 1 });
}

static inline void buffer_put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
	buffer_put(buffer, (struct text){ bytes, size });
}

void buffer_put_u64(struct buffer *buffer, uint64_t value);
void buffer_put_i64(struct buffer *buffer, int64_t value);

/* What the buffer holds, until the next write. */
static inline struct text buffer_text(const struct buffer *buffer)
{
	return text_between(buffer->start, buffer->at);
}

static inline void buffer_clear(struct buffer *buffer)
{
	buffer->at = buffer->start;
}
