#include "parser/etl/merge.h"

#include "common/file.h"
#include "parser/etl/xpress.h"

#define LEAST_MEMORY_LIMIT (64 * 1024 * 1024)
#define GREATEST_MEMORY_LIMIT (1024 * 1024 * 1024)

/* An open buffer. Its window holds all of a compressed one, and part of a plain one. */
struct etl_stream {
	struct etl_record record;
	const struct etl_buffer *buffer;
	ARRAY(uint8_t) window;
	size_t at;
	uint32_t fetched;  /* of the buffer's used bytes */
	int64_t last_time; /* of any record, merged or not */
	struct etl_loss_note note;
	bool ended;
};

void etl_merge_init(struct etl_merge *merge, const struct etl_file *file, etl_filter *filter,
		    void *context)
{
	const uint64_t two_each = 2 * (uint64_t)file->catalog->facts.cpus * file->buffer_size;

	*merge = (struct etl_merge){
		.file = file,
		.filter = filter,
		.context = context,
		.memory_limit = MIN(MAX(two_each, LEAST_MEMORY_LIMIT), GREATEST_MEMORY_LIMIT),
	};
}

static size_t window_size(const struct etl_buffer *buffer)
{
	return buffer->compressed ? MAX(buffer->used, ETL_MAX_RECORD_SIZE) : ETL_MAX_RECORD_SIZE;
}

static size_t read_file(struct etl_merge *merge, uint8_t *room, size_t size, uint64_t offset)
{
	const ssize_t count = read_at(merge->file->input->fd, room, size, offset);

	if (count < 0)
		error_set_errno(&merge->error, "cannot read it");
	return (size_t)MAX(count, 0);
}

static void expand(struct etl_merge *merge, struct etl_stream *stream)
{
	const struct etl_buffer *buffer = stream->buffer;
	size_t size;

	stream->fetched = buffer->used;
	if (!array_reserve(&merge->compressed, buffer->stored, &merge->error))
		return;
	size = read_file(merge, merge->compressed.items, buffer->stored, buffer->offset);
	size = xpress_expand(cursor_over(merge->compressed.items, size, false),
			     stream->window.items, buffer->used);
	/* What came before the fault may be wrong too, unless the rest is merely absent. */
	if (size < buffer->used && stream->note.loss != ETL_LOSS_CUT) {
		stream->note.loss = ETL_LOSS_DAMAGE;
		size = 0;
	}
	stream->window.count = size;
}

/* Slides the window on, to begin at the next record. Returns whether that brought new bytes. */
static bool fetch(struct etl_merge *merge, struct etl_stream *stream)
{
	const struct etl_buffer *buffer = stream->buffer;
	const size_t kept = stream->window.count - MIN(stream->at, stream->window.count);
	size_t size = MIN(ETL_MAX_RECORD_SIZE - kept, buffer->used - stream->fetched);

	if (size == 0)
		return false;
	memmove(stream->window.items, stream->window.items + stream->window.count - kept, kept);
	size = read_file(merge, stream->window.items + kept, size,
			 buffer->offset + stream->fetched);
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
			if (size && fetch(merge, stream))
				continue;
			return end_stream(stream, bytes.left && !etl_is_filler(&bytes));
		}
		stream->at = at + ((size + 7) & ~(size_t)7);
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

static void free_stream(struct etl_stream *stream)
{
	if (stream)
		free(stream->window.items);
	free(stream);
}

static void close_stream(struct etl_merge *merge, struct etl_stream *stream)
{
	merge->memory -= window_size(stream->buffer);
	free_stream(merge->spare);
	merge->spare = stream;
}

static void open_stream(struct etl_merge *merge, const struct etl_buffer *buffer)
{
	struct etl_stream *stream =
		merge->spare ? merge->spare : allocate(1, sizeof(*stream), &merge->error);

	merge->spare = stream;
	if (!stream || !array_reserve(&stream->window, window_size(buffer), &merge->error) ||
	    !array_reserve(&merge->heap, merge->heap.count + 1, &merge->error))
		return;
	merge->spare = NULL;
	merge->memory += window_size(buffer);
	stream->buffer = buffer;
	stream->window.count = stream->at = stream->fetched = 0;
	stream->last_time = buffer->start;
	stream->note = (struct etl_loss_note){ buffer->next_start, buffer->loss_after };
	stream->ended = false;
	if (buffer->compressed)
		expand(merge, stream);
	if (!advance(merge, stream)) {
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

	if (merge->next_buffer == file->buffers.count || merge->error.failed)
		return false;
	if (merge->heap.count == 0)
		return true;
	if (file->buffers.items[merge->next_buffer].start > merge->heap.items->key)
		return false;
	merge->out_of_order |= merge->memory >= merge->memory_limit;
	return merge->memory < merge->memory_limit;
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
	return merge->lent ? &((struct etl_stream *)merge->heap.items->item)->record : NULL;
}

void etl_merge_finish(struct etl_merge *merge)
{
	for (size_t i = 0; i < merge->heap.count; i++)
		free_stream(merge->heap.items[i].item);
	free_stream(merge->spare);
	free(merge->heap.items);
	free(merge->compressed.items);
}
