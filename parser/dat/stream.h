/* The records of one CPU of one buffer instance, read through a small window. */
#pragma once

#include "common/ring_page.h"
#include "parser/dat/container.h"

/* Every record opens with a u16 event id, u8 flags, u8 preempt count and s32 thread id. */
#define RECORD_HEADER_SIZE 8

struct stream {
	/* The current record. */
	struct ring_page page;
	struct cursor record;
	int64_t time;

	const struct dat_extent *extent;
	struct dat_file *file;
	struct timeline *timeline;
	uint64_t offset, end; /* of what is not read yet */
	struct cursor pages;  /* what is left in the window */
	ARRAY(uint8_t) window, packed;
	uint64_t lost; /* as far as its pages have counted */
	bool cut;
};

void stream_init(struct stream *stream, struct dat_file *file, const struct dat_extent *extent,
		 struct timeline *timeline);
void stream_finish(struct stream *stream);

bool stream_recover(struct stream *stream, bool has_record);

/* Steps to the next record and reports any gap on the way. False at the end. */
static inline bool stream_next(struct stream *stream)
{
	const bool has_record = ring_page_next(&stream->page, &stream->record);

	if (!has_record || stream->record.left < RECORD_HEADER_SIZE ||
	    stream->page.time >= (uint64_t)TIME_LIMIT || stream->file->clock_multiplier)
		return stream_recover(stream, has_record);
	stream->time = (int64_t)stream->page.time;
	return true;
}
