#include "share/pages.h"

#include <unistd.h>

#include "common/file.h"
#include "format/ring_page.h"

#define WORD_SIZE sizeof(uint32_t)
#define LONGEST_SHORT_RECORD ((RING_PADDING - 1) * WORD_SIZE)
/* A long gap takes two words, and so does the header of a long record. */
#define MOST_OVERHEAD (4 * WORD_SIZE)

struct loss {
	bool is_set;
	uint64_t until, count;
};

struct open_page {
	uint8_t *bytes; /* NULL until the stream has a record */
	size_t used;	/* 0 while no page is open */
	uint64_t start, time;
	struct loss before, pending;
};

void store_uint(void *at, uint64_t value, size_t size)
{
	memcpy(at, (const char *)&value + (HOST_IS_BIG_ENDIAN ? sizeof(value) - size : 0), size);
}

static size_t stream_count(const struct shared_pages *pages)
{
	return (size_t)pages->layout->cpus * STREAMS_PER_CPU;
}

static size_t header_size(const struct shared_pages *pages)
{
	return sizeof(uint64_t) + pages->layout->long_size;
}

/* NULL if memory runs out. */
static struct open_page *page_of(struct shared_pages *pages, uint32_t stream)
{
	struct open_page *page = &pages->open[stream];

	if (!page->bytes)
		page->bytes = allocate(1, pages->layout->page_size, pages->error);
	return page->bytes ? page : NULL;
}

static bool write_page(struct shared_pages *pages, uint32_t index)
{
	struct page_stream *stream = &pages->streams[index];
	const size_t size = pages->layout->page_size;

	if (!stream->size && (stream->fd = scratch_open(pages->error)) < 0)
		return false;
	stream->size += size;
	return scratch_write(stream->fd, pages->open[index].bytes, size, stream->size - size,
			     pages->error);
}

static bool take_batch(struct page_sink *sink, uint32_t stream, int pipe, size_t size,
		       struct error *error)
{
	struct shared_pages *pages = container_of(sink, struct shared_pages, batch_sink);
	const struct open_page *page = page_of(pages, stream);

	if (page && read(pipe, page->bytes, size) != (ssize_t)size)
		return error_set_errno(error, "cannot pass on a page of markers");
	return page && write_page(pages, stream);
}

bool shared_pages_init(struct shared_pages *pages, const struct layout *layout, struct error *error)
{
	*pages = (struct shared_pages){ .layout = layout,
					.batch_sink.take = take_batch,
					.error = error };
	pages->streams = allocate(stream_count(pages), sizeof(*pages->streams), error);
	pages->open = allocate(stream_count(pages), sizeof(*pages->open), error);
	return !error->failed &&
	       batch_pages_init(&pages->batches, layout, &pages->batch_sink, error);
}

void shared_pages_finish(struct shared_pages *pages)
{
	for (size_t i = 0; pages->streams && pages->open && i < stream_count(pages); i++) {
		if (pages->streams[i].size)
			close(pages->streams[i].fd);
		free(pages->open[i].bytes);
	}
	free(pages->streams);
	free(pages->open);
	batch_pages_finish(&pages->batches);
}

static void close_page(struct shared_pages *pages, uint32_t stream)
{
	const struct layout *layout = pages->layout;
	struct open_page *page = &pages->open[stream];
	uint32_t commit = page->before.is_set ? RING_PAGE_LOST : 0;

	if (!page->used)
		return;
	commit |= (uint32_t)(page->used - header_size(pages));
	memset(page->bytes + page->used, 0, layout->page_size - page->used);
	if (page->before.count && page->used + layout->long_size <= layout->page_size) {
		commit |= RING_PAGE_LOST_COUNTED;
		store_uint(page->bytes + page->used, page->before.count, layout->long_size);
	}
	ring_page_put_header(page->bytes, page->start, commit, layout->long_size);
	page->used = 0;
	write_page(pages, stream);
}

static void turn_page(struct shared_pages *pages, uint32_t stream, uint64_t time, bool follows_loss)
{
	struct open_page *page = &pages->open[stream];

	close_page(pages, stream);
	page->used = header_size(pages);
	page->start = page->time = time;
	page->before = follows_loss ? page->pending : (struct loss){ 0 };
	if (follows_loss)
		page->pending = (struct loss){ 0 };
}

static void put_word(struct open_page *page, uint64_t word)
{
	store_uint(page->bytes + page->used, word, WORD_SIZE);
	page->used += WORD_SIZE;
}

static void put_header(struct open_page *page, uint64_t kind, uint64_t delta)
{
	delta &= RING_PAGE_LENGTH_MASK;
	put_word(page, HOST_IS_BIG_ENDIAN ? kind << RING_DELTA_BITS | delta : delta << 5 | kind);
}

size_t shared_pages_longest_record(const struct shared_pages *pages)
{
	return pages->layout->page_size - header_size(pages) - 2 * WORD_SIZE;
}

void shared_pages_add(struct shared_pages *pages, uint32_t stream, uint64_t time,
		      struct text record)
{
	const size_t size = (record.length + WORD_SIZE - 1) / WORD_SIZE * WORD_SIZE;
	struct open_page *page = page_of(pages, stream);
	bool follows_loss;

	if (!page)
		return;
	follows_loss = page->pending.is_set && time >= page->pending.until;
	if (!page->used || follows_loss || (time - page->time) >> (RING_DELTA_BITS + 32) ||
	    page->used + MOST_OVERHEAD + size + (page->before.count ? sizeof(uint64_t) : 0) >
		    pages->layout->page_size)
		turn_page(pages, stream, time, follows_loss);
	if ((time - page->time) >> RING_DELTA_BITS) {
		put_header(page, RING_TIME_EXTEND, time - page->time);
		put_word(page, (time - page->time) >> RING_DELTA_BITS);
		page->time = time;
	}
	put_header(page, size > LONGEST_SHORT_RECORD ? RING_LONG_EVENT : size / WORD_SIZE,
		   time - page->time);
	if (size > LONGEST_SHORT_RECORD)
		put_word(page, size + WORD_SIZE);
	memset(mempcpy(page->bytes + page->used, record.data, record.length), 0,
	       size - record.length);
	page->used += size;
	page->time = time;
}

void shared_pages_add_loss(struct shared_pages *pages, uint32_t stream, uint64_t until,
			   uint64_t lost)
{
	struct loss *loss = &pages->open[stream].pending;

	*loss = (struct loss){ true, MAX(until, loss->until), loss->count + lost };
}

/* A loss that no record follows gets an empty page. */
void shared_pages_flush(struct shared_pages *pages)
{
	for (uint32_t stream = 0; stream < stream_count(pages); stream++) {
		if (pages->open[stream].pending.is_set && page_of(pages, stream))
			turn_page(pages, stream, pages->open[stream].time, true);
		close_page(pages, stream);
	}
	batch_pages_flush(&pages->batches);
}
