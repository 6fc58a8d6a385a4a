#include "parser/dat/survey.h"

#include "common/heap.h"
#include "common/workers.h"
#include "parser/dat/batches.h"

/*
 * Skimming goes by what has been decoded, which must not lag far behind. A round of this size has
 * too few events for the kernel to use a thread id again.
 */
#define ROUND_SIZE (4 * 1024 * 1024)
#define FIRST_ROUND_NS (100 * NS_PER_US)
#define DECODING_SIZE (32 * 1024)

/* What one stream has left to decode. */
struct queue {
	struct chunk records; /* of struct merged */
	size_t at;
	int64_t loaded_until;
	size_t loaded; /* bytes, in the latest round */
	bool ended, is_full;
	struct error error;
};

struct survey {
	struct skim_totals totals[MOST_WORKERS];
	struct dat_file *file;
	struct pass *pass;
	struct stream *streams;
	struct queue *queues;
	size_t count;
	struct workers workers;
	int64_t round_end, round_length;
	struct chunk due;
};

static void append(struct chunk *chunk, const struct merged *head, const void *data,
		   struct error *error)
{
	const size_t size = merged_size(head->size);
	char *at;

	if (!array_reserve(&chunk->bytes, chunk->bytes.count + size, error))
		return;
	at = mempcpy(chunk->bytes.items + chunk->bytes.count, head, sizeof(*head));
	memcpy(at, data, head->size);
	chunk->bytes.count += size;
}

static void load_page(struct survey *survey, struct skim_totals *totals, uint32_t index)
{
	struct stream *stream = &survey->streams[index];
	struct queue *queue = &survey->queues[index];
	struct stream_loss loss;

	queue->ended = !stream_next_page(stream, &loss);
	queue->loaded += stream->extent->page_size;
	if (loss.reason)
		append(&queue->records, &(struct merged){ NO_TIME, sizeof(loss), index }, &loss,
		       &queue->error);
	if (queue->ended)
		return;
	dat_pass_skim(survey->pass, totals, stream);
	for (size_t i = 0; i < stream->records.count; i++) {
		const struct stream_record *record = &stream->records.items[i];

		append(&queue->records,
		       &(struct merged){ record->time, (uint32_t)record->size, index },
		       record->data, &queue->error);
		queue->loaded_until = record->time;
	}
}

static void load_stream(void *context, size_t worker, size_t index)
{
	struct survey *survey = context;
	struct queue *queue = &survey->queues[index];
	struct chunk *records = &queue->records;

	queue->loaded = 0;
	queue->is_full = false;
	if (queue->at)
		memmove(records->bytes.items, records->bytes.items + queue->at,
			records->bytes.count - queue->at);
	records->bytes.count -= queue->at;
	queue->at = 0;
	while (!queue->ended && !queue->error.failed &&
	       (!records->bytes.count || queue->loaded_until < survey->round_end)) {
		queue->is_full = queue->loaded >= ROUND_SIZE ||
				 records->bytes.count > 2 * ROUND_SIZE / survey->count;
		if (queue->is_full)
			break;
		load_page(survey, &survey->totals[worker], (uint32_t)index);
	}
}

/* Rounds end at a time, so that a quiet CPU does not run ahead. Their length follows the pace. */
static void run_round(struct survey *survey, int64_t now)
{
	bool any_full = false;
	size_t loaded = 0;

	dat_pass_take(survey->pass, &survey->due);
	survey->due.bytes.count = 0;
	survey->round_end = now + survey->round_length;
	for (size_t i = 0; i < survey->workers.count; i++)
		skim_totals_prepare(&survey->totals[i], survey->pass);
	if (survey->file->error->failed)
		return;
	workers_run(&survey->workers, survey->count);

	for (size_t i = 0; i < survey->count; i++) {
		error_pass_on(&survey->queues[i].error, survey->file->error);
		loaded += survey->queues[i].loaded;
		any_full |= survey->queues[i].is_full;
	}
	if (any_full || loaded > ROUND_SIZE)
		survey->round_length = MAX(survey->round_length / 2, 1);
	else if (loaded < ROUND_SIZE / 2)
		survey->round_length = MIN(survey->round_length * 2, TIME_LIMIT);
}

static const struct merged *next_of(const struct queue *queue)
{
	return (const void *)(queue->records.bytes.items + queue->at);
}

static void take_next(struct survey *survey, struct queue *queue)
{
	const struct merged *next = next_of(queue);

	append(&survey->due, next, next->data, survey->file->error);
	queue->at += merged_size(next->size);
	if (survey->due.bytes.count >= DECODING_SIZE) {
		dat_pass_take(survey->pass, &survey->due);
		survey->due.bytes.count = 0;
	}
}

/* Takes the losses that come before the queue's next record, and returns whether it has one. */
static bool reach_record(struct survey *survey, struct queue *queue, int64_t now)
{
	while (!survey->file->error->failed) {
		if (queue->at == queue->records.bytes.count && queue->ended)
			break;
		if (queue->at == queue->records.bytes.count)
			run_round(survey, now);
		else if (next_of(queue)->time == NO_TIME)
			take_next(survey, queue);
		else
			return true;
	}
	return false;
}

static void merge_queues(struct survey *survey, struct heap_entry *heap)
{
	size_t count = 0;

	for (size_t i = 0; i < survey->count; i++) {
		struct queue *queue = &survey->queues[i];

		if (reach_record(survey, queue, -TIME_LIMIT))
			heap[count++] = (struct heap_entry){ next_of(queue)->time, i, queue };
	}
	heap_build(heap, count);
	while (count && !survey->file->error->failed) {
		struct queue *queue = heap->item;

		take_next(survey, queue);
		if (reach_record(survey, queue, heap->key)) {
			heap->key = next_of(queue)->time;
			heap_sink(heap, count, 0);
		} else {
			heap_pop(heap, &count);
		}
	}
	dat_pass_take(survey->pass, &survey->due);
}

void dat_survey(struct dat_file *file, struct pass *pass, struct stream *streams)
{
	const size_t count = file->extents.count;
	struct heap_entry *heap = allocate(count, sizeof(*heap), file->error);
	struct survey survey = {
		.file = file,
		.pass = pass,
		.streams = streams,
		.queues = allocate_aligned(count, sizeof(struct queue), file->error),
		.count = count,
		.round_length = FIRST_ROUND_NS,
	};

	if (heap && survey.queues) {
		for (size_t i = 0; i < count; i++)
			streams[i].error = &survey.queues[i].error;
		workers_init(&survey.workers, file->input->size > ROUND_SIZE ? workers_usable() : 1,
			     load_stream, &survey);
		merge_queues(&survey, heap);
		workers_finish(&survey.workers);
		for (size_t i = 0; i < count; i++) {
			batches_count_skipped(&streams[i]);
			streams[i].error = file->error;
			free(survey.queues[i].records.bytes.items);
		}
	}
	for (size_t i = 0; i < MOST_WORKERS; i++)
		skim_totals_finish(&survey.totals[i], pass);
	free(survey.due.bytes.items);
	free(survey.queues);
	free(heap);
}
