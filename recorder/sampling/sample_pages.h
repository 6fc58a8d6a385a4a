/* Writes samples as the events of a second instance, in pages like the kernel's. */
#pragma once

#include "format/layout.h"
#include "format/stack_tables.h"
#include "recorder/pages.h"

struct stored_sample {
	int64_t time;
	uint32_t cpu, tid;
	uint32_t stack;
	uint16_t event;
	bool truncated;
	uint64_t weight;
};

struct sample_pages;

/*
 * The sink gets CPU N's pages as stream `layout->cpus` + N. It borrows its arguments, and reports
 * to `error` for as long as it lives.
 */
struct sample_pages *sample_pages_create(const struct layout *layout, struct page_sink *sink,
					 struct error *error);
void sample_pages_destroy(struct sample_pages *pages);

void sample_pages_add(struct sample_pages *pages, const struct stored_sample *sample);
/* With `lost` 0, the kernel throttled the sampling. */
void sample_pages_add_gap(struct sample_pages *pages, uint32_t cpu, int64_t start, int64_t end,
			  uint64_t lost);
/* Hands over the pages that are partly filled. */
void sample_pages_flush(struct sample_pages *pages);

/* The bytes of a written event that hold its stack's number; empty unless it is a sample. */
struct cursor sample_stack_field(struct cursor event);

/* Adds the two events' formats, for the sample events in the tables. */
bool sample_pages_describe(struct layout *layout, const struct stack_tables *tables,
			   struct error *error);
