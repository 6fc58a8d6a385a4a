#include "parser/dat/stream.h"

#include <inttypes.h>
#include <stdlib.h>

#include "parser/dat/batches.h"

/* All windows together, so that they stay in the cache; but each holds at least a page. */
#define WINDOWS_SIZE (2 * 1024 * 1024)
#define MAX_WINDOW_SIZE (64 * 1024)
/* trace-cmd packs ten pages into a chunk. This leaves room, yet bounds the memory. */
#define MAX_CHUNKS_SIZE (1024 * 1024 * 1024)
#define CHUNK_COUNT_SIZE 4

/*
 * Compressed data opens with a count of its chunks. The size in the file's index includes that
 * count from trace-cmd 3.2 on, and nothing says which version wrote it. So the stream may run that
 * much past its size, and it ends where no more than that is left after a chunk.
 */
static void end_after_last_chunk(struct stream *stream)
{
	if (stream->end - stream->offset <= CHUNK_COUNT_SIZE)
		stream->offset = stream->end;
}

void stream_init(struct stream *stream, const struct dat_file *file,
		 const struct dat_extent *extent, struct error *error)
{
	const uint64_t file_size = file->input->size;

	*stream = (struct stream){ .file = file, .extent = extent, .error = error };
	stream->offset = MIN(extent->offset, file_size);
	stream->end = stream->offset + MIN(extent->size, file_size - stream->offset);
	stream->cut = stream->end - stream->offset < extent->size;
	if (extent->compressed) {
		stream->end = MIN(stream->end + CHUNK_COUNT_SIZE, file_size);
		stream->offset = MIN(stream->offset + CHUNK_COUNT_SIZE, stream->end);
		end_after_last_chunk(stream);
	}
}

void stream_finish(struct stream *stream)
{
	free(stream->records.items);
	free(stream->window.items);
	free(stream->packed.items);
	free(stream->unpacked.items);
}

static bool read_bytes(struct stream *stream, void *bytes, size_t size)
{
	const ssize_t count = input_read(stream->file->input, bytes, size, stream->offset);

	stream->offset += size;
	if (count < 0)
		return error_set_errno(stream->error, "cannot read the trace");
	return (size_t)count == size ||
	       error_set(stream->error, "the trace shrank while it was read");
}

static size_t read_plain(struct stream *stream)
{
	const size_t page_size = stream->extent->page_size;
	const size_t share = MIN(WINDOWS_SIZE / stream->file->extents.count, MAX_WINDOW_SIZE);
	const size_t size =
		(size_t)MIN(MAX(share / page_size, 1) * page_size, stream->end - stream->offset);

	if (array_reserve(&stream->window, (size_t)size + RECORD_SLACK, stream->error) &&
	    read_bytes(stream, stream->window.items, size))
		return size;
	return 0;
}

/* Returns 0 for a damaged chunk. */
static size_t read_chunk(struct stream *stream)
{
	const struct dat_file *file = stream->file;
	uint8_t header[8] = { 0 };
	struct cursor sizes = cursor_over(header, sizeof(header), file->bytes.big_endian);
	uint32_t packed_size = UINT32_MAX, size = 0;

	if (stream->end - stream->offset >= sizeof(header) &&
	    read_bytes(stream, header, sizeof(header))) {
		packed_size = cursor_u32(&sizes);
		size = cursor_u32(&sizes);
	}
	if (packed_size > stream->end - stream->offset || size == 0 ||
	    size > MAX_CHUNKS_SIZE / MAX(file->extents.count, 16)) {
		stream->offset = stream->end;
		return 0;
	}
	if (array_reserve(&stream->packed, packed_size, stream->error) &&
	    array_reserve(&stream->window, (size_t)size + RECORD_SLACK, stream->error) &&
	    read_bytes(stream, stream->packed.items, packed_size) &&
	    decompress(file->compression,
		       (struct text){ (const char *)stream->packed.items, packed_size },
		       stream->window.items, size))
		return size;
	return 0;
}

/* A page that the file's end cuts still gives its whole records. */
static struct ring_page open_page(struct stream *stream)
{
	const size_t size = MIN(stream->extent->page_size, stream->pages.left),
		     long_size = stream->file->long_size;
	const struct cursor bytes = cursor_slice(&stream->pages, size);
	struct ring_page page = ring_page_open(bytes, long_size);

	if (page.records.overrun && size < stream->extent->page_size) {
		page.records = cursor_at(bytes, 8 + long_size);
		stream->cut = true;
	}
	return page;
}

static void convert_times(struct stream *stream)
{
	struct stream_record *records = stream->records.items;

	for (size_t i = 0; i < stream->records.count; i++)
		records[i].time =
			dat_clock_time(&stream->file->clock, stream->extent->cpu, records[i].time);
}

/* Lists the page's records up to any damage, and returns whether there was none. */
static bool list_records(struct stream *stream, struct ring_page page)
{
	struct stream_record *record;
	struct cursor payload;
	bool whole = true;

	if (!array_reserve(&stream->records, page.records.left / (4 + RECORD_HEADER_SIZE) + 1,
			   stream->error))
		return false;
	for (record = stream->records.items; ring_page_next(&page, &payload); record++) {
		whole = page.time < (uint64_t)TIME_LIMIT && payload.left >= RECORD_HEADER_SIZE;
		if (!whole)
			break;
		*record = (struct stream_record){ (int64_t)page.time, payload.at, payload.left };
	}
	stream->records.count = (size_t)(record - stream->records.items);
	if (stream->extent->cpu == NO_CPU)
		whole &= batches_unpack(stream);
	if (dat_clock_changes_times(&stream->file->clock))
		convert_times(stream);
	return whole && !page.records.overrun;
}

/* Returns whether what was read is undamaged. */
static bool load_page(struct stream *stream, struct stream_loss *loss)
{
	struct ring_page page;

	if (stream->pages.left == 0) {
		const size_t size =
			stream->extent->compressed ? read_chunk(stream) : read_plain(stream);

		if (stream->extent->compressed)
			end_after_last_chunk(stream);
		stream->pages =
			cursor_over(stream->window.items, size, stream->file->bytes.big_endian);
		if (size == 0)
			return false;
	}
	page = open_page(stream);
	if (page.follows_loss && !page.records.overrun) {
		const uint64_t lost = MIN(page.lost, UINT64_C(1) << 40);

		loss->reason = MAX(loss->reason, LOSS_OVERRUN);
		loss->lost += lost;
		stream->lost += lost;
		stream->has_marked_loss = true;
	}
	return list_records(stream, page);
}

bool stream_next_page(struct stream *stream, struct stream_loss *loss)
{
	const size_t count = stream->records.count;

	*loss = (struct stream_loss){ .start = count ? stream->records.items[count - 1].time
						     : NO_TIME,
				      .end = TIME_LIMIT };
	for (stream->records.count = 0; stream->records.count == 0;
	     stream->damage_follows = !load_page(stream, loss)) {
		if (stream->damage_follows && !stream->error->failed)
			loss->reason = LOSS_DAMAGE;
		if (stream->error->failed ||
		    (stream->offset == stream->end && !stream->pages.left)) {
			if (stream->cut)
				loss->reason = LOSS_CUT;
			return false;
		}
	}
	loss->end = stream->records.items[0].time;
	return true;
}
