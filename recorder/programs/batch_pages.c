#include "recorder/programs/batch_pages.h"

#include <stdio.h>

#include "format/dat_layout.h"
#include "format/ring_page.h"

/* The introduction of a thread, and an entry without its text. */
#define ENTRY_ROOM 96

#define BATCH_FORMAT                                                \
	"\tfield:u32 markers;\toffset:8;\tsize:4;\tsigned:0;\n"     \
	"\tfield:u32 plain_span;\toffset:12;\tsize:4;\tsigned:0;\n" \
	"\tfield:u32 size;\toffset:16;\tsize:4;\tsigned:0;\n\n"     \
	"print fmt: \"markers=%u size=%u\", REC->markers, REC->size\n"

bool batch_pages_describe(struct layout *layout, struct error *error)
{
	char *text;

	if (asprintf(&text, EVENT_FORMAT_HEAD "%s", "batch", BATCH_EVENT_ID, BATCH_FORMAT) < 0)
		text = NULL;
	return layout_add_own_format(layout, text, error);
}

bool batch_pages_init(struct batch_pages *pages, const struct layout *layout,
		      struct page_sink *sink, struct error *error)
{
	*pages = (struct batch_pages){ .layout = layout };
	if (!page_pipe_open(&pages->pipe, sink, layout->page_size, "markers", error))
		return false;
	pages->bytes = allocate(1, layout->page_size, error);
	if (pages->bytes)
		pages->end = pages->bytes + layout->page_size;
	return pages->bytes;
}

void batch_pages_finish(struct batch_pages *pages)
{
	page_pipe_close(&pages->pipe);
	free(pages->bytes);
}

/* A page is its time and its length, and one long record: two words, a header and the entries. */
static uint8_t *first_entry(const struct batch_pages *pages)
{
	return pages->bytes + sizeof(uint64_t) + pages->layout->long_size + 2 * sizeof(uint32_t) +
	       sizeof(struct batch_header);
}

static void put_headers(struct batch_pages *pages)
{
	const uint32_t size = (uint32_t)(pages->at - first_entry(pages));
	const uint32_t record_size = (uint32_t)sizeof(struct batch_header) + (size + 3) / 4 * 4;
	const uint32_t words[] = { RING_LONG_EVENT, record_size + (uint32_t)sizeof(uint32_t) };
	const size_t long_size = pages->layout->long_size;
	uint8_t *at = pages->bytes + sizeof(uint64_t) + long_size;

	pages->header.size = size;
	if (pages->is_plain && pages->time - pages->start <= UINT32_MAX)
		pages->header.plain_span = (uint32_t)(pages->time - pages->start);
	ring_page_put_header(pages->bytes, (uint64_t)pages->start,
			     (uint32_t)sizeof(words) + record_size, long_size);
	memcpy(mempcpy(at, words, sizeof(words)), &pages->header, sizeof(pages->header));
}

void batch_pages_flush(struct batch_pages *pages)
{
	if (!pages->at)
		return;
	put_headers(pages);
	memset(pages->at, 0, (size_t)(pages->end - pages->at));
	pages->at = NULL;
	page_pipe_pass(&pages->pipe, BATCH_STREAM(pages->layout->cpus), pages->bytes);
}

static inline uint8_t *put_varint(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	return at;
}

static void turn_page(struct batch_pages *pages, const struct batch_author *author, int64_t time)
{
	batch_pages_flush(pages);
	pages->at = first_entry(pages);
	pages->page++;
	pages->is_plain = true;
	pages->start = pages->time = time;
	pages->header = (struct batch_header){ .id = BATCH_EVENT_ID, .tid = author->tid };
	pages->thread_count = pages->named_pid = 0;
}

static void introduce(struct batch_pages *pages, struct batch_author *author)
{
	const bool names_process = author->pid != author->tid && author->pid != pages->named_pid;
	uint8_t *at = put_varint(pages->at, BATCH_THREAD << BATCH_KIND_SHIFT);

	at = put_varint(put_varint(at, author->tid), author->pid);
	at = (uint8_t *)stpcpy((char *)at, author->name) + 1;
	pages->at = (uint8_t *)stpcpy((char *)at, names_process ? author->process_name : "") + 1;
	pages->named_pid = author->pid;
	pages->current_index = pages->thread_count++;
	author->index = (uint8_t)pages->current_index;
	author->page = pages->page;
	author->bases[0] = author->bases[1] = 0;
}

void batch_pages_add(struct batch_pages *pages, struct batch_author *author, int64_t time,
		     const struct batch_entry *entry)
{
	const bool is_nested =
		entry->number >= TRACEMARK_INNERMOST_ID && entry->number <= UINT32_MAX;
	uint64_t head = (uint64_t)(entry->kind + entry->site) << BATCH_KIND_SHIFT, value;
	uint8_t *at;

	time = MAX(time, pages->time);
	if (!pages->at || (size_t)(pages->end - pages->at) < ENTRY_ROOM + entry->text.length ||
	    pages->thread_count == BATCH_MOST_THREADS)
		turn_page(pages, author, time);
	if (author->page != pages->page)
		introduce(pages, author);
	if (entry->kind == BATCH_THREAD)
		return;

	value = entry->kind == BATCH_TEXT ? entry->text.length : entry->number;
	if (entry->kind == BATCH_SITE) {
		const uint64_t step = entry->number - author->bases[!is_nested];

		author->bases[!is_nested] = entry->number;
		value = step << 1 ^ (0 - (step >> 63));
		head |= is_nested ? 0 : BATCH_SECOND_BASE;
	}
	if (author->index == pages->current_index) {
		at = put_varint(pages->at, head);
	} else {
		at = put_varint(pages->at, head | BATCH_SWITCHES_THREAD);
		*at++ = author->index;
		pages->current_index = author->index;
	}
	at = put_varint(put_varint(at, (uint64_t)(time - pages->time)), value);
	if (entry->kind == BATCH_TEXT)
		at = mempcpy(at, entry->text.data, entry->text.length);
	else if (entry->kind == BATCH_LOSS)
		at = put_varint(at, entry->duration);
	pages->header.markers += entry->kind != BATCH_LOSS;
	pages->is_plain &= entry->is_plain;
	pages->time = time;
	pages->at = at;
}
