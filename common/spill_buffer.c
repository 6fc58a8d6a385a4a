#include "common/spill_buffer.h"

#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"

#define WINDOW_SIZE (64 * 1024)

void stash_init(struct stash *stash, struct error *error)
{
	buffer_init(&stash->buffer, error);
	stash->fd = -1;
	stash->written = 0;
}

void stash_spill(struct stash *stash)
{
	const struct text held = buffer_text(&stash->buffer);
	struct error *error = stash->buffer.error;

	if (stash->fd < 0 && !error->failed)
		stash->fd = scratch_open(error);
	if (!error->failed && !write_all(stash->fd, held.data, held.length))
		error_set_errno(error, "cannot write a scratch file (TMPDIR names their folder)");
	stash->written += held.length;
	buffer_clear(&stash->buffer);
}

void stash_finish(struct stash *stash)
{
	buffer_finish(&stash->buffer);
	close_if_open(stash->fd);
	stash->fd = -1;
}

bool stash_refill(struct stash_reader *reader, size_t wanted)
{
	struct stash *stash = reader->stash;
	struct error *error = stash->buffer.error;
	const size_t kept = reader->filled - reader->at;
	size_t size;

	if (stash->written && reader->end > stash->written)
		stash_spill(stash);
	if (error->failed || wanted - kept > reader->end - reader->offset)
		return false;
	if (wanted > reader->capacity &&
	    !array_grow(&reader->window, &reader->capacity, MAX(wanted, WINDOW_SIZE), 1, error))
		return false;

	memmove(reader->window, reader->window + reader->at, kept);
	size = (size_t)MIN(reader->capacity - kept, reader->end - reader->offset);
	if (!stash->written)
		memcpy(reader->window + kept, stash->buffer.start + reader->offset, size);
	else if (read_at(stash->fd, reader->window + kept, size, reader->offset) != (ssize_t)size)
		return error_set_errno(error, "cannot read a scratch file");
	reader->offset += size;
	reader->at = 0;
	reader->filled = kept + size;
	return true;
}
