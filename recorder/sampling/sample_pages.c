#include "recorder/sampling/sample_pages.h"

#include "format/dat_layout.h"
#include "format/ring_page.h"
#include "recorder/page_pipe.h"

/* Far above the kernel's ids, yet within KernelShark's signed 16 bits. */
#define SAMPLE_ID 32000
#define GAP_ID 32001

struct common_fields {
	uint16_t id;
	uint8_t flags, preempt_count;
	uint32_t tid;
};

struct sample_record {
	struct common_fields common;
	uint64_t weight;
	uint32_t stack;
	uint16_t event, truncated;
};
_Static_assert(sizeof(struct sample_record) == 24, "the format below gives these offsets");

struct gap_record {
	struct common_fields common;
	uint64_t duration, lost;
};
_Static_assert(sizeof(struct gap_record) == 24, "the format below gives these offsets");

#define SAMPLE_FORMAT                                                 \
	"\tfield:u64 weight;\toffset:8;\tsize:8;\tsigned:0;\n"        \
	"\tfield:u32 stack;\toffset:16;\tsize:4;\tsigned:0;\n"        \
	"\tfield:u16 event;\toffset:20;\tsize:2;\tsigned:0;\n"        \
	"\tfield:u16 truncated;\toffset:22;\tsize:2;\tsigned:0;\n\n"  \
	"print fmt: \"weight=%llu stack=%u truncated=%u event=%s\", " \
	"REC->weight, REC->stack, REC->truncated, __print_symbolic(REC->event"

#define GAP_FORMAT                                               \
	"\tfield:u64 duration;\toffset:8;\tsize:8;\tsigned:0;\n" \
	"\tfield:u64 lost;\toffset:16;\tsize:8;\tsigned:0;\n\n"  \
	"print fmt: \"duration=%llu lost=%llu\", REC->duration, REC->lost\n"

struct open_page {
	uint8_t *bytes; /* NULL until the CPU has a record */
	size_t used;	/* 0 if there is no record in it */
	uint64_t start; /* of its first record */
	uint64_t time;	/* of the CPU's latest record */
};

struct sample_pages {
	const struct layout *layout;
	struct error *error;
	struct page_pipe pipe;
	struct open_page cpus[];
};

struct sample_pages *sample_pages_create(const struct layout *layout, struct page_sink *sink,
					 struct error *error)
{
	struct sample_pages *pages =
		allocate(1, sizeof(*pages) + layout->cpus * sizeof(pages->cpus[0]), error);

	if (!pages)
		return NULL;
	*pages = (struct sample_pages){ .layout = layout, .error = error };
	if (page_pipe_open(&pages->pipe, sink, layout->page_size, "samples", error))
		return pages;
	free(pages);
	return NULL;
}

void sample_pages_destroy(struct sample_pages *pages)
{
	if (!pages)
		return;
	for (uint32_t cpu = 0; cpu < pages->layout->cpus; cpu++)
		free(pages->cpus[cpu].bytes);
	page_pipe_close(&pages->pipe);
	free(pages);
}

static size_t header_size(const struct layout *layout)
{
	return sizeof(uint64_t) + layout->long_size;
}

static void hand_over(struct sample_pages *pages, uint32_t cpu)
{
	const struct layout *layout = pages->layout;
	struct open_page *page = &pages->cpus[cpu];

	if (!page->used)
		return;
	ring_page_put_header(page->bytes, page->start, (uint32_t)(page->used - header_size(layout)),
			     layout->long_size);
	memset(page->bytes + page->used, 0, layout->page_size - page->used);
	page->used = 0;
	page_pipe_pass(&pages->pipe, layout->cpus + cpu, page->bytes);
}

void sample_pages_flush(struct sample_pages *pages)
{
	for (uint32_t cpu = 0; cpu < pages->layout->cpus; cpu++)
		hand_over(pages, cpu);
}

static void put_bytes(struct open_page *page, const void *bytes, size_t size)
{
	memcpy(page->bytes + page->used, bytes, size);
	page->used += size;
}

static void put_record_header(struct open_page *page, uint32_t kind, uint64_t delta)
{
	const uint32_t low = (uint32_t)delta & RING_PAGE_LENGTH_MASK;
	const uint32_t word = HOST_IS_BIG_ENDIAN ? kind << RING_DELTA_BITS | low : low << 5 | kind;

	put_bytes(page, &word, sizeof(word));
}

static void add_record(struct sample_pages *pages, uint32_t cpu, int64_t when, const void *record,
		       size_t size)
{
	const struct layout *layout = pages->layout;
	struct open_page *page = &pages->cpus[cpu];
	const uint64_t time = MAX((uint64_t)when, page->time);
	uint64_t delta = time - page->time;

	if (!page->bytes && !(page->bytes = allocate(1, layout->page_size, pages->error)))
		return;
	if (page->used + 3 * sizeof(uint32_t) + size > layout->page_size)
		hand_over(pages, cpu);
	if (!page->used) {
		page->start = time;
		page->used = header_size(layout);
		delta = 0;
	} else if (delta >> RING_DELTA_BITS) {
		put_record_header(page, RING_TIME_EXTEND, delta);
		put_bytes(page, &(uint32_t){ (uint32_t)(delta >> RING_DELTA_BITS) },
			  sizeof(uint32_t));
		delta = 0;
	}
	put_record_header(page, (uint32_t)size / 4, delta);
	put_bytes(page, record, size);
	page->time = time;
}

void sample_pages_add(struct sample_pages *pages, const struct stored_sample *sample)
{
	const struct sample_record record = { { .id = SAMPLE_ID, .tid = sample->tid },
					      sample->weight,
					      sample->stack,
					      sample->event,
					      sample->truncated };

	add_record(pages, sample->cpu, sample->time, &record, sizeof(record));
}

void sample_pages_add_gap(struct sample_pages *pages, uint32_t cpu, int64_t start, int64_t end,
			  uint64_t lost)
{
	const struct gap_record record = { { .id = GAP_ID }, (uint64_t)MAX(end - start, 0), lost };

	add_record(pages, cpu, end, &record, sizeof(record));
}

struct cursor sample_stack_field(struct cursor event)
{
	struct cursor field = cursor_at(event, offsetof(struct sample_record, stack));

	return cursor_slice(&field, cursor_u16(&event) == SAMPLE_ID ? sizeof(uint32_t) : 0);
}

static void add_format(struct layout *layout, struct buffer *text)
{
	layout_add_own_format(layout, strndup(text->start, buffer_text(text).length), text->error);
	buffer_clear(text);
}

bool sample_pages_describe(struct layout *layout, const struct stack_tables *tables,
			   struct error *error)
{
	struct buffer text;

	buffer_init(&text, error);
	buffer_printf(&text, EVENT_FORMAT_HEAD "%s", "sample", SAMPLE_ID, SAMPLE_FORMAT);
	for (size_t i = 0; i < tables->events.count; i++)
		buffer_printf(&text, ", { %zu, \"%.*s\" }", i,
			      TEXT_ARGS(stack_tables_text(tables, tables->events.items[i].name)));
	buffer_put(&text, TEXT(")\n"));
	add_format(layout, &text);
	buffer_printf(&text, EVENT_FORMAT_HEAD "%s", "sample_gap", GAP_ID, GAP_FORMAT);
	add_format(layout, &text);
	buffer_finish(&text);
	return !error->failed;
}
