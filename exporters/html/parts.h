/*
 * The parts of the page's data; page/data.js describes their shapes. Each keeps to a fixed number
 * of rows, and counts what it leaves out.
 */
#pragma once

#include "analysis/totals/profile.h"
#include "exporters/document.h"
#include "exporters/exporter.h"

struct page {
	const struct export_request *request;
	struct document document;
	int64_t origin; /* times count from here */
	json_t *names;
	struct map name_places;
	struct names functions; /* from stacks, which the trace holds only whole */
	struct arena arena;
	/* These share the pass of the report's tables. */
	struct frames *frames, own_frames;
	struct gpu_use *gpu_use;
	struct profiles profiles;
};

/* Its place in the page's list of names, for what is used often; -1 for NULL. */
int64_t page_name(struct page *page, const struct name *name);
void page_append_integers(struct page *page, json_t *array, const int64_t *values, size_t count);
/* Adds a sentence to the list of what was left out. */
void page_omit(struct page *page, const char *format, ...) PRINTF_LIKE(2);

/* The moments around a late frame. */
struct moment {
	int64_t from, to;
	const struct thread *threads[MAX_VERDICT_THREADS];
	size_t thread_count;
	json_t *frame; /* borrowed; it gets the timeline */
};

void page_add_frames(struct page *page);
/* Takes the worst first, and gives timelines to as many as there is room for. */
void page_add_timelines(struct page *page, const struct moment *moments, size_t count);
void page_open_gpu_use(struct page *page);
void page_add_gpu_use(struct page *page);
void page_add_flames(struct page *page);
