#include "parser/dat/stream.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/file.h"

/* All windows together, so that they stay in the cache; but each holds at least a page. */
#define WINDOWS_SIZE (8 * 1024 * 1024)
#define MAX_WINDOW_SIZE (64 * 1024)
/* trace-cmd packs ten pages into a chunk. This leaves room, yet bounds the memory. */
#define MAX_CHUNKS_SIZE (1024 * 1024 * 1024)

void stream_init(struct stream *stream, struct dat_file *file, const struct dat_extent *extent,
		 struct timeline *timeline)
{
	const uint64_t file_size = file->input->size;

	*stream = (struct stream){
		.time = NO_TIME, .extent = extent, .file = file, .timeline = timeline
	};
	stream->offset = MIN(extent->offset, file_size);
	stream->end = stream->offset + MIN(extent->size, file_size - stream->offset);
	stream->cut = stream->end - stream->offset < extent->size;
	if (extent->compressed)
		stream->offset = MIN(stream->offset + 4, stream->end);
}

void stream_finish(struct stream *stream)
{
	free(stream->window.items);
	free(stream->packed.items);
}

static bool read_bytes(struct stream *stream, void *bytes, size_t size)
{
	const ssize_t count = read_at(stream->file->input->fd, bytes, size, stream->offset);

	stream->offset += size;
	if (count < 0)
		return error_set_errno(stream->file->error, "cannot read the trace");
	return (size_t)count == size ||
	       error_set(stream->file->error, "the trace shrank while it was read");
}

static size_t read_plain(struct stream *stream)
{
	const size_t page_size = stream->extent->page_size;
	const size_t share = MIN(WINDOWS_SIZE / stream->file->extents.count, MAX_WINDOW_SIZE);
	const size_t size =
		(size_t)MIN(MAX(share / page_size, 1) * page_size, stream->end - stream->offset);

	if (array_reserve(&stream->window, size, stream->file->error) &&
	    read_bytes(stream, stream->window.items, size))
		return size;
	return 0;
}

/* Returns 0 for a damaged chunk. */
static size_t read_chunk(struct stream *stream)
{
	struct dat_file *file = stream->file;
	uint8_t header[8];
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
	if (array_reserve(&stream->packed, packed_size, file->error) &&
	    array_reserve(&stream->window, size, file->error) &&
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

static void note_damage(struct stream *stream, struct gap *gap)
{
	if (stream->cut && stream->offset == stream->end && !stream->pages.left)
		return;
	gap->reason = "damaged";
	catalog_warn(stream->file->catalog,
		     "some pages are damaged, and what they held is skipped");
}

static bool next_page(struct stream *stream, struct gap *gap)
{
	while (stream->pages.left == 0) {
		size_t size;

		if (stream->offset == stream->end || stream->file->error->failed)
			return false;
		size = stream->extent->compressed ? read_chunk(stream) : read_plain(stream);
		stream->pages =
			cursor_over(stream->window.items, size, stream->file->bytes.big_endian);
		if (size == 0)
			note_damage(stream, gap);
	}
	stream->page = open_page(stream);
	if (stream->page.follows_loss && !stream->page.records.overrun) {
		const uint64_t lost = MIN(stream->page.lost, UINT64_C(1) << 40);

		gap->reason = gap->reason ? gap->reason : "overrun";
		gap->lost += lost;
		stream->lost += lost;
	}
	return true;
}

/* The current record's time in nanoseconds, or NO_TIME if it is absurd. */
static int64_t record_time(const struct stream *stream)
{
	const uint64_t multiplier = stream->file->clock_multiplier,
		       shift = stream->file->clock_shift;
	uint64_t time = stream->page.time;

	if (multiplier)
		time = ((time >> 32) * multiplier << (32 - shift)) +
		       ((time & UINT32_MAX) * multiplier >> shift);
	return time < (uint64_t)TIME_LIMIT ? (int64_t)time : NO_TIME;
}

/* stream_next() for all but the plainest case. */
bool stream_recover(struct stream *stream, bool has_record)
{
	struct gap gap = { .start = stream->time, .cpu = (int32_t)stream->extent->cpu };
	bool more = true;

	while (more && !(has_record && stream->record.left >= RECORD_HEADER_SIZE &&
			 record_time(stream) != NO_TIME)) {
		if (has_record || stream->page.records.overrun)
			note_damage(stream, &gap);
		stream->page = (struct ring_page){ 0 };
		more = next_page(stream, &gap);
		has_record = ring_page_next(&stream->page, &stream->record);
	}
	if (!more && stream->cut) {
		gap.reason = "cut";
		catalog_warn(stream->file->catalog,
			     "the file is cut short, and its last events are missing");
	}
	gap.end = stream->time = more ? record_time(stream) : TIME_LIMIT;
	if (gap.reason)
		timeline_gap(stream->timeline, gap);
	return more;
}
