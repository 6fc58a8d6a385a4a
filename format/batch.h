/*
 * Batched markers in a file: the records that hold them, and the table of sites that they refer to.
 * A site is a zone's marker text with its number cut out. See docs/format.md.
 */
#pragma once

#include "common/cursor.h"
#include "common/memory.h"
#include "format/marker_text.h"

#define BATCH_INSTANCE "batches"
#define BATCH_EVENT_ID 32002
/* In the record that the parser makes of each batched zone. */
#define BATCHED_SITE_OFFSET 8
#define BATCHED_NUMBER_OFFSET 16
#define BATCH_MOST_THREADS 256
#define BATCH_LONGEST_TEXT TRACEMARK_MAX_MARKER
/* Room for the text of any site with any number. */
#define BATCH_TEXT_ROOM (BATCH_LONGEST_TEXT + 32)

/* A ring-buffer record, which `size` bytes of entries follow. */
struct batch_header {
	uint16_t id, unused;
	uint32_t tid;
	uint32_t markers;
	uint32_t plain_span; /* to the last entry's time, if all are of plain sites; else 0 */
	uint32_t size;
};

/* An entry opens with a varint: its kind, shifted past two flags. */
enum batch_kind {
	BATCH_THREAD,
	BATCH_TEXT,
	BATCH_LOSS,
	BATCH_SITE, /* and above: the site's index is added */
};

#define BATCH_KIND_SHIFT 2
#define BATCH_SWITCHES_THREAD 1
/* Each thread has two numbers that the next is a difference from, since ids come in two ranges. */
#define BATCH_SECOND_BASE 2

struct batch_thread {
	uint32_t tid, pid;
	struct text name, process_name; /* may be empty */
	uint64_t bases[2];
};

struct batch_entry {
	enum batch_kind kind;
	uint32_t site;
	uint64_t number;   /* for a site, or the markers lost */
	uint64_t duration; /* of a loss */
	struct text text;
	bool is_plain; /* its site is; only a writer is told */
};

struct batch_reader {
	struct cursor entries; /* `overrun` means damage */
	uint64_t time;	       /* of the latest entry */
	uint32_t markers, plain_span;
	struct batch_thread *thread;
	size_t thread_count;
	struct batch_thread threads[BATCH_MOST_THREADS];
};

static ALWAYS_INLINE uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t byte, value;

	if (__builtin_expect(cursor->left && *cursor->at < 0x80, 1))
		return cursor_u8(cursor);
	byte = cursor_u8(cursor);
	value = byte & 0x7f;
	for (unsigned shift = 7; byte >= 0x80 && shift < 64; shift += 7) {
		byte = cursor_u8(cursor);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* False if the record is no batch. */
bool batch_open(struct batch_reader *reader, struct cursor record, uint64_t time);
/* For batch_next(). */
void batch_read_thread(struct batch_reader *reader);

/* False at the end and at damage. The entry belongs to the reader's `thread` and `time`. */
static ALWAYS_INLINE bool batch_next(struct batch_reader *reader, struct batch_entry *entry)
{
	struct cursor at = reader->entries; /* a copy stays in registers */
	const uint64_t head = cursor_varint(&at), kind = head >> BATCH_KIND_SHIFT;

	if (!reader->entries.left)
		return false;
	entry->kind = (enum batch_kind)MIN(kind, BATCH_SITE);
	if (kind == BATCH_THREAD) {
		batch_read_thread(reader);
		return !reader->entries.overrun;
	}
	if (head & BATCH_SWITCHES_THREAD) {
		const uint8_t index = cursor_u8(&at);

		reader->thread = index < reader->thread_count ? &reader->threads[index] : NULL;
	}
	if (!reader->thread) {
		reader->entries.overrun = true;
		return false;
	}
	reader->time += cursor_varint(&at);
	entry->number = cursor_varint(&at);
	if (kind >= BATCH_SITE) {
		uint64_t *base = &reader->thread->bases[(head & BATCH_SECOND_BASE) != 0];

		entry->site = (uint32_t)MIN(kind - BATCH_SITE, UINT32_MAX);
		entry->number = *base += entry->number >> 1 ^ (0 - (entry->number & 1));
	} else if (kind == BATCH_TEXT) {
		entry->text = cursor_text(&at, entry->number);
	} else {
		entry->duration = cursor_varint(&at);
	}
	reader->entries.at = at.at;
	reader->entries.left = at.left;
	reader->entries.overrun = at.overrun;
	return !at.overrun;
}

struct batch_site {
	struct text before, after; /* the number */
};

/* Whether its number is an id, and no length, so that its markers tell of no time but their own. */
static inline bool batch_site_is_plain(const struct batch_site *site)
{
	return site->before.length && text_end(site->before)[-1] == '=';
}

/* The table among the parts of a private option; empty if there is none. */
struct cursor batch_site_table(struct cursor parts);
/* Reads the next of the table. False at its end, and at a cut. */
bool batch_site_next(struct cursor *table, struct batch_site *site);
/* The marker's text, made in `room`, of BATCH_TEXT_ROOM bytes. */
struct text batch_site_text(const struct batch_site *site, uint64_t number, char *room);
