/* How busy each GPU queue was, over the trace's time. */
#include <math.h>

#include "exporters/html/parts.h"

#define BINS 200
#define MAX_QUEUES 32

struct queue_use {
	const struct name *name, *device;
	uint32_t index;
	double busy[BINS]; /* shares */
};

struct gpu_use {
	struct sink sink;
	int64_t from;
	double bin_length;
	struct queue_use queues[MAX_QUEUES];
	size_t count;
	bool is_full;
};

static struct queue_use *use_of(struct gpu_use *collector, const struct gpu_queue *queue)
{
	for (size_t i = 0; i < collector->count; i++)
		if (collector->queues[i].index == queue->index)
			return &collector->queues[i];
	collector->is_full = collector->count == MAX_QUEUES;
	if (collector->is_full)
		return NULL;
	collector->queues[collector->count] =
		(struct queue_use){ queue->name, queue->device, .index = queue->index };
	return &collector->queues[collector->count++];
}

static void take_job(struct sink *sink, const struct job *job)
{
	struct gpu_use *collector = container_of(sink, struct gpu_use, sink);
	struct queue_use *use =
		job->status == JOB_INCOMPLETE ? NULL : use_of(collector, job->queue);
	double start, end;

	if (!use)
		return;
	start = fmax((double)(job->start - collector->from) / collector->bin_length, 0);
	end = fmin((double)(job->end - collector->from) / collector->bin_length, BINS);
	for (int bin = (int)fmin(start, BINS); bin < end; bin++)
		use->busy[bin] += fmin(end, bin + 1) - fmax(start, bin);
}

void page_open_gpu_use(struct page *page)
{
	const struct document *document = &page->document;
	const int64_t from = json_integer_value(json_object_get(document->root, "from")),
		      to = json_integer_value(json_object_get(document->root, "to"));

	page->gpu_use = arena_allocate(&page->arena, sizeof(*page->gpu_use), document->error);
	if (!page->gpu_use)
		return;
	page->gpu_use->sink.job = take_job;
	page->gpu_use->from = page->origin + from;
	page->gpu_use->bin_length = (double)MAX(to - from, 1) / BINS;
	trace_subscribe(page->request->trace, &page->gpu_use->sink, &page->request->filter);
}

void page_add_gpu_use(struct page *page)
{
	struct document *document = &page->document;
	json_t *rows = document_set(document, document->root, "gpu_use", json_array());
	const struct gpu_use *collector = page->gpu_use;

	for (size_t i = 0; i < collector->count; i++) {
		const struct queue_use *use = &collector->queues[i];
		json_t *row = document_append(document, rows, json_object());
		int64_t percents[BINS];

		for (size_t bin = 0; bin < BINS; bin++)
			percents[bin] = llround(100 * fmin(use->busy[bin], 1));
		document_set(document, row, "queue", document_name(use->name));
		document_set(document, row, "device", document_name(use->device));
		page_append_integers(page, document_set(document, row, "percents", json_array()),
				     percents, BINS);
	}
	if (collector->is_full)
		page_omit(page, "The use over time of GPU queues after the first %d.", MAX_QUEUES);
}
