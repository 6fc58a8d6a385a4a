/* The records of one CPU of one buffer instance, read through a small window. */
#pragma once

#include "format/ring_page.h"
#include "parser/dat/container.h"

/* Every record opens with a u16 event id, u8 flags, u8 preempt count and s32 thread id. */
#define RECORD_HEADER_SIZE 8
/* This much may be read past a record's end, so that short ones can be copied by a fixed size. */
#define RECORD_SLACK 96

struct stream_record {
	int64_t time;
	const uint8_t *data;
	size_t size;
};

enum loss_reason {
	LOSS_NONE,
	LOSS_OVERRUN,
	LOSS_DAMAGE,
	LOSS_CUT,
};

/* What is missing between two pages' records. */
struct stream_loss {
	int64_t start, end;
	uint64_t lost;
	enum loss_reason reason;
};

struct stream {
	ARRAY(struct stream_record) records; /* of the current page */
	uint64_t lost;			     /* as far as its pages have counted */
	struct cpu_pace pace;		     /* in the survey */
	uint64_t skipped_zones;		     /* of batches, which the survey only counts */

	const struct dat_file *file;
	const struct dat_extent *extent;
	struct error *error;
	uint64_t offset, end; /* of what is not read yet */
	struct cursor pages;  /* what is left in the window */
	ARRAY(uint8_t) window, packed, unpacked;
	bool cut, damage_follows, has_marked_loss;
};

void stream_init(struct stream *stream, const struct dat_file *file,
		 const struct dat_extent *extent, struct error *error);
/* Loads the next page that has records. False at the end, where there may be a loss too. */
bool stream_next_page(struct stream *stream, struct stream_loss *loss);
void stream_finish(struct stream *stream);
