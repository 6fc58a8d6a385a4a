#include "parser/etl/merge.h"

#include <unistd.h>

#include "common/file.h"
#include "parser/etl/xpress.h"

#define MIB (UINT64_C(1024) * 1024)
#define WINDOWS_MEMORY (8 * MIB) /* shared out among the CPUs */
#define LEAST_WINDOW_SIZE 2048
#define WHOLE_BUFFERS_MEMORY (24 * MIB)
/* Past either of these, a buffer waits for others to close. */
#define MEMORY_LIMIT (64 * MIB)
#define SCRATCH_LIMIT (8192 * MIB)

/* An open buffer. Its window holds all of it, or slides over its bytes in a file. */
struct etl_stream {
	struct etl_record record;
	const struct etl_buffer *buffer;
	ARRAY(uint8_t) window;
	size_t at;
	int fd;
	uint64_t offset;
	uint32_t size, fetched;
	int64_t last_time; /* of any record, merged or not */
	struct etl_loss_note note;
	bool ended;
};

static size_t padded(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

void etl_merge_init(struct etl_merge *merge, const struct etl_file *file, etl_filter *filter,
		    void *context)
{
	const uint64_t share = WINDOWS_MEMORY / MAX(file->catalog->facts.cpus, 1);

	*merge = (struct etl_merge){
		.file = file,
		.filter = filter,
		.context = context,
		.window_size = padded(MIN(MAX(share, LEAST_WINDOW_SIZE), ETL_MAX_RECORD_SIZE)),
		.scratch_fd = -1,
	};
}

static bool widen_window(struct etl_merge *merge, struct etl_stream *stream, size_t size)
{
	const size_t before = stream->window.capacity;

	if (!array_reserve(&stream->window, padded(size), &merge->error))
		return false;
	merge->memory += stream->window.capacity - before;
	return true;
}

static size_t read_file(struct etl_merge *merge, int fd, uint8_t *room, size_t size,
			uint64_t offset)
{
	const ssize_t count = read_at(fd, room, size, offset);

	input_count_read(merge->file->input, size);

	if (count < 0)
		error_set_errno(&merge->error, "cannot read it");
	return (size_t)MAX(count, 0);
}

/* Returns how many bytes of `room` are good. */
static uint32_t expand(struct etl_merge *merge, struct etl_stream *stream, uint8_t *room)
{
	const struct etl_buffer *buffer = stream->buffer;
	size_t size;

	if (!array_reserve(&merge->compressed, buffer->stored, &merge->error))
		return 0;
	size = read_file(merge, stream->fd, merge->compressed.items, buffer->stored,
			 buffer->offset);
	size = xpress_expand(cursor_over(merge->compressed.items, size, false), room, buffer->used);
	/* What came before the fault may be wrong too, unless the rest is merely absent. */
	if (size < buffer->used && stream->note.loss != ETL_LOSS_CUT) {
		stream->note.loss = ETL_LOSS_DAMAGE;
		return 0;
	}
	return (uint32_t)size;
}

static bool expand_to_window(struct etl_merge *merge, struct etl_stream *stream)
{
	if (!widen_window(merge, stream, stream->buffer->used))
		return false;
	stream->window.count = stream->fetched = stream->size =
		expand(merge, stream, stream->window.items);
	return true;
}

static bool expand_to_scratch(struct etl_merge *merge, struct etl_stream *stream)
{
	if (merge->scratch_fd < 0 && (merge->scratch_fd = scratch_open(&merge->error)) < 0)
		return false;
	if (!array_reserve(&merge->expanded, stream->buffer->used, &merge->error))
		return false;
	stream->size = expand(merge, stream, merge->expanded.items);
	stream->fd = merge->scratch_fd;
	if (merge->free_places.count) {
		stream->offset = merge->free_places.items[--merge->free_places.count];
	} else {
		stream->offset = merge->scratch_size;
		merge->scratch_size += merge->file->buffer_size;
	}
	return scratch_write(stream->fd, merge->expanded.items, stream->size, stream->offset,
			     &merge->error) &&
	       widen_window(merge, stream, merge->window_size);
}

static bool prepare_window(struct etl_merge *merge, struct etl_stream *stream)
{
	const struct etl_buffer *buffer = stream->buffer;

	if (!buffer->compressed)
		return widen_window(merge, stream, MIN(merge->window_size, buffer->used));
	if (buffer->used <= merge->window_size ||
	    merge->memory + buffer->used <= WHOLE_BUFFERS_MEMORY)
		return expand_to_window(merge, stream);
	return expand_to_scratch(merge, stream);
}

/* Slides the window on, to begin at a record of `wanted` bytes. Returns whether more came. */
static bool fetch(struct etl_merge *merge, struct etl_stream *stream, size_t wanted)
{
	const size_t kept = stream->window.count - MIN(stream->at, stream->window.count);
	size_t size;

	if (stream->fetched == stream->size || !widen_window(merge, stream, wanted))
		return false;
	/* Records begin at multiples of 8, so a window must not end between those. */
	size = MIN((stream->window.capacity & ~(size_t)7) - kept, stream->size - stream->fetched);
	memmove(stream->window.items, stream->window.items + stream->window.count - kept, kept);
	size = read_file(merge, stream->fd, stream->window.items + kept, size,
			 stream->offset + stream->fetched);
	stream->fetched += (uint32_t)size;
	stream->window.count = kept + size;
	stream->at = 0;
	return size;
}

/* Makes a note of any loss the stream's last record. Returns whether there is one. */
static bool end_stream(struct etl_stream *stream, bool damaged)
{
	stream->ended = true;
	if (damaged && stream->note.loss != ETL_LOSS_CUT)
		stream->note.loss = ETL_LOSS_DAMAGE;
	stream->record = (struct etl_record){ .time = stream->last_time,
					      .payload = (const uint8_t *)&stream->note,
					      .size = sizeof(stream->note),
					      .cpu = stream->buffer->cpu };
	return stream->note.loss;
}

/* Moves to the next record that passes the filter. Returns false if there is none. */
static inline bool advance(struct etl_merge *merge, struct etl_stream *stream)
{
	struct etl_record *record = &stream->record;
	struct etl_header header;

	while (!stream->ended) {
		const size_t at = MIN(stream->at, stream->window.count);
		const struct cursor bytes =
			cursor_over(stream->window.items + at, stream->window.count - at, false);
		const size_t size = etl_record_parse(bytes, &header, record);

		if (size == 0 || size > bytes.left) {
			if (size && fetch(merge, stream, size))
				continue;
			return end_stream(stream, bytes.left && !etl_is_filler(&bytes));
		}
		stream->at = at + padded(size);
		record->cpu = stream->buffer->cpu;
		record->time =
			header.has_time ? etl_time(merge->file, header.ticks) : stream->last_time;
		if (record->time == NO_TIME)
			return end_stream(stream, true);
		stream->last_time = record->time;
		if (merge->filter(merge->context, &header, record))
			return true;
	}
	return false;
}

static void close_stream(struct etl_merge *merge, struct etl_stream *stream)
{
	if (stream->fd == merge->scratch_fd && array_extend(&merge->free_places, &merge->error))
		merge->free_places.items[merge->free_places.count - 1] = stream->offset;
	merge->memory -= stream->window.capacity;
	free(stream->window.items);
	free(stream);
}

static void open_stream(struct etl_merge *merge, const struct etl_buffer *buffer)
{
	struct etl_stream *stream = allocate(1, sizeof(*stream), &merge->error);

	if (!stream)
		return;
	*stream = (struct etl_stream){
		.buffer = buffer,
		.fd = merge->file->input->fd,
		.offset = buffer->offset,
		.size = buffer->used,
		.last_time = buffer->start,
		.note = { buffer->next_start, buffer->loss_after },
	};
	if (!array_reserve(&merge->heap, merge->heap.count + 1, &merge->error) ||
	    !prepare_window(merge, stream) || !advance(merge, stream)) {
		close_stream(merge, stream);
		return;
	}
	merge->heap.items[merge->heap.count++] =
		(struct heap_entry){ stream->record.time, buffer->offset, stream };
	heap_build(merge->heap.items, merge->heap.count);
}

static inline bool next_buffer_is_due(struct etl_merge *merge)
{
	const struct etl_file *file = merge->file;
	bool is_full;

	if (merge->next_buffer == file->buffers.count || merge->error.failed)
		return false;
	if (merge->heap.count == 0)
		return true;
	if (file->buffers.items[merge->next_buffer].start > merge->heap.items->key)
		return false;
	is_full = merge->memory >= MEMORY_LIMIT ||
		  (merge->scratch_size >= SCRATCH_LIMIT && merge->free_places.count == 0);
	merge->out_of_order |= is_full;
	return !is_full;
}

const struct etl_record *etl_merge_next(struct etl_merge *merge)
{
	if (merge->lent) {
		struct etl_stream *stream = merge->heap.items->item;

		if (advance(merge, stream)) {
			merge->heap.items->key = stream->record.time;
			heap_sink(merge->heap.items, merge->heap.count, 0);
		} else {
			heap_pop(merge->heap.items, &merge->heap.count);
			close_stream(merge, stream);
		}
	}
	while (next_buffer_is_due(merge))
		open_stream(merge, &merge->file->buffers.items[merge->next_buffer++]);
	merge->lent = merge->heap.count && !merge->error.failed;
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a closed stream has left the heap */
	return merge->lent ? &((struct etl_stream *)merge->heap.items->item)->record : NULL;
}

void etl_merge_finish(struct etl_merge *merge)
{
	for (size_t i = 0; i < merge->heap.count; i++)
		close_stream(merge, merge->heap.items[i].item);
	close_if_open(merge->scratch_fd);
	free(merge->heap.items);
	free(merge->compressed.items);
	free(merge->expanded.items);
	free(merge->free_places.items);
}
