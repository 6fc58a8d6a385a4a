#include "common/spill_buffer.h"

#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"

#define WINDOW_SIZE (64 * 1024)

void spill_init(struct spill_buffer *spill, struct error *error)
{
	buffer_init(&spill->buffer, error);
	spill->fd = -1;
	spill->written = 0;
}

void spill_flush(struct spill_buffer *spill)
{
	const struct text held = buffer_text(&spill->buffer);
	struct error *error = spill->buffer.error;

	if (spill->fd < 0 && !error->failed)
		spill->fd = scratch_open(error);
	if (!error->failed && !write_all(spill->fd, held.data, held.length))
		error_set_errno(error, "cannot write a scratch file (TMPDIR names their folder)");
	spill->written += held.length;
	buffer_clear(&spill->buffer);
}

void spill_finish(struct spill_buffer *spill)
{
	buffer_finish(&spill->buffer);
	close_if_open(spill->fd);
	spill->fd = -1;
}

bool spill_read(struct spill_buffer *spill, void *data, size_t size, uint64_t offset)
{
	struct error *error = spill->buffer.error;

	if (spill->written && offset + size > spill->written)
		spill_flush(spill);
	if (error->failed)
		return false;
	if (!spill->written)
		memcpy(data, spill->buffer.start + offset, size);
	else if (read_at(spill->fd, data, size, offset) != (ssize_t)size)
		return error_set_errno(error, "cannot read a scratch file");
	return true;
}

bool spill_refill(struct spill_reader *reader, size_t wanted)
{
	struct spill_buffer *spill = reader->spill;
	struct error *error = spill->buffer.error;
	const size_t kept = reader->filled - reader->at;
	size_t size;

	if (error->failed || wanted - kept > reader->end - reader->offset)
		return false;
	if (wanted > reader->capacity &&
	    !array_grow(&reader->window, &reader->capacity, MAX(wanted, WINDOW_SIZE), 1, error))
		return false;

	memmove(reader->window, reader->window + reader->at, kept);
	size = (size_t)MIN(reader->capacity - kept, reader->end - reader->offset);
	if (!spill_read(spill, reader->window + kept, size, reader->offset))
		return false;
	reader->offset += size;
	reader->at = 0;
	reader->filled = kept + size;
	return true;
}

bool spill_refill_backwards(struct spill_reader *reader, size_t size)
{
	const size_t most = MAX(WINDOW_SIZE / size, 1) * size;
	const size_t part = (size_t)MIN(most, reader->end - reader->offset);

	if (part == 0 ||
	    (!reader->window && !array_grow(&reader->window, &reader->capacity, most, 1,
					    reader->spill->buffer.error)) ||
	    !spill_read(reader->spill, reader->window, part, reader->end - part))
		return false;
	reader->end -= part;
	reader->filled = part;
	return true;
}
