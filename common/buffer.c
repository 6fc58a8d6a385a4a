#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/digits.h"
#include "common/file.h"
#include "common/memory.h"

#define FLUSH_SIZE (256 * 1024)

void buffer_init(struct buffer *buffer, struct error *error)
{
	buffer_init_fd(buffer, -1, NULL, error);
}

void buffer_init_fd(struct buffer *buffer, int fd, const char *label, struct error *error)
{
	buffer->start = buffer->at = buffer->spill;
	buffer->end = buffer->spill + sizeof(buffer->spill);
	buffer->fd = fd;
	buffer->label = label;
	buffer->error = error;
}

void buffer_finish(struct buffer *buffer)
{
	if (buffer->start != buffer->spill)
		free(buffer->start);
	buffer_init(buffer, buffer->error);
}

bool buffer_flush(struct buffer *buffer)
{
	const struct text held = buffer_text(buffer);

	if (buffer->fd >= 0) {
		if (!buffer->error->failed && !write_all(buffer->fd, held.data, held.length))
			error_set_errno(buffer->error, "cannot write %s", buffer->label);
		buffer_clear(buffer);
	}
	return !buffer->error->failed;
}

bool buffer_grow(struct buffer *buffer, size_t size)
{
	const bool on_heap = buffer->start != buffer->spill;
	const size_t used = buffer_text(buffer).length;
	char *grown = realloc(on_heap ? buffer->start : NULL, size);

	if (!grown) {
		buffer_clear(buffer);
		return error_no_memory(buffer->error);
	}
	if (!on_heap)
		memcpy(grown, buffer->spill, used);
	buffer->start = grown;
	buffer->at = grown + used;
	buffer->end = grown + size;
	return true;
}

void buffer_make_room(struct buffer *buffer)
{
	if (buffer->fd < 0)
		buffer_grow(buffer, 2 * (buffer_text(buffer).length + BUFFER_ROOM));
	else if (buffer->start == buffer->spill)
		buffer_grow(buffer, FLUSH_SIZE);
	else
		buffer_flush(buffer);
}

void buffer_put_slowly(struct buffer *buffer, struct text text)
{
	/* Copying so much would save no system call. */
	if (buffer->fd >= 0 && text.length >= FLUSH_SIZE / 2) {
		if (buffer_flush(buffer) && !write_all(buffer->fd, text.data, text.length))
			error_set_errno(buffer->error, "cannot write %s", buffer->label);
		return;
	}
	while (text.length) {
		char *at = buffer_room(buffer);
		const size_t part = MIN(text.length, (size_t)(buffer->end - at));

		buffer->at = mempcpy(at, text.data, part);
		text = text_skip(text, part);
	}
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	char *at = buffer_room(buffer), *long_text;
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(at, BUFFER_ROOM, format, args);
	va_end(args);
	if (length >= 0 && length < BUFFER_ROOM) {
		buffer->at += length;
		return;
	}

	va_start(args, format);
	length = vasprintf(&long_text, format, args);
	va_end(args);
	if (length < 0) {
		error_no_memory(buffer->error);
		return;
	}
	buffer_put_bytes(buffer, long_text, (size_t)length);
	free(long_text);
}

void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
	buffer->at = print_u64(buffer_room(buffer), value);
}

void buffer_put_i64(struct buffer *buffer, int64_t value)
{
	buffer->at = print_i64(buffer_room(buffer), value);
}
