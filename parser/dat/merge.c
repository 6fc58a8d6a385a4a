#include "parser/dat/merge.h"

#define ENDED INT64_MAX

struct contender {
	int64_t time;
	size_t stream;
};

void merge_init(struct merge *merge, const struct dat_file *file)
{
	*merge = (struct merge){ .leaves = 1 };
	while (merge->leaves < file->extents.count)
		merge->leaves *= 2;
	merge->streams = allocate(file->extents.count, sizeof(*merge->streams), &merge->error);
	merge->next =
		allocate(file->extents.count, sizeof(const struct stream_record *), &merge->error);
	merge->tree = allocate(2 * merge->leaves, sizeof(*merge->tree), &merge->error);
	if (merge->error.failed)
		return;
	for (; merge->count < file->extents.count; merge->count++)
		stream_init(&merge->streams[merge->count], file, &file->extents.items[merge->count],
			    &merge->error);
	for (size_t i = 0; i < 2 * merge->leaves; i++)
		merge->tree[i].time = ENDED;
}

static ALWAYS_INLINE uint8_t *append(struct merge *merge, struct batch *batch, size_t stream,
				     int64_t time, size_t size)
{
	struct merged *merged;

	if (!array_reserve(&batch->bytes, batch->bytes.count + merged_size(size) + RECORD_SLACK,
			   &merge->error))
		return NULL;
	merged = (void *)(batch->bytes.items + batch->bytes.count);
	merged->time = time;
	merged->size = (uint32_t)size;
	merged->extent = (uint32_t)stream;
	batch->bytes.count += merged_size(size);
	return merged->data;
}

/* Returns the time of the stream's next record. */
static int64_t turn_page(struct merge *merge, struct batch *batch, size_t stream)
{
	struct stream_loss loss;
	const bool more = stream_next_page(&merge->streams[stream], &loss);
	uint8_t *data = loss.reason ? append(merge, batch, stream, NO_TIME, sizeof(loss)) : NULL;

	if (data)
		memcpy(data, &loss, sizeof(loss));
	if (more && merge->skim)
		merge->skim(merge->skim_context, &merge->streams[stream]);
	merge->next[stream] = merge->streams[stream].records.items;
	return more ? loss.end : ENDED;
}

/* Which CPU comes next cannot be predicted, so this has no branches. Ties go to the lower stream.
 */
static ALWAYS_INLINE struct contender replay(struct merge *merge, struct contender winner)
{
	struct contender *tree = merge->tree;

	for (size_t node = merge->leaves + winner.stream; node > 1; node /= 2) {
		const struct contender rival = tree[node ^ 1];
		const uint64_t lose =
			0 - (uint64_t)(rival.time - (int64_t)(node & 1) < winner.time);

		tree[node].time = winner.time;
		tree[node].stream = winner.stream;
		winner.time = MIN(rival.time, winner.time);
		winner.stream ^= (winner.stream ^ rival.stream) & (size_t)lose;
	}
	return winner;
}

bool merge_produce(void *context, struct batch *batch)
{
	struct merge *merge = context;
	/* Skimming goes by what has been decoded, which must not lag far behind. */
	const size_t batch_size = merge->skim ? 1024 : PIPELINE_BATCH_SIZE;
	struct contender first;

	if (merge->error.failed)
		return false;
	first = merge->tree[1];
	for (size_t i = 0; !merge->started && i < merge->count; i++)
		first = replay(merge, (struct contender){ turn_page(merge, batch, i), i });
	merge->started = true;

	while (first.time != ENDED && batch->bytes.count < batch_size) {
		const struct stream *stream = &merge->streams[first.stream];
		const struct stream_record *record = merge->next[first.stream]++;
		const uint8_t *source = record->data;
		const size_t size = record->size;
		uint8_t *data = append(merge, batch, first.stream, first.time, size);

		if (!data)
			return false;
		__builtin_prefetch(source + 4 * RECORD_SLACK);
		memcpy(data, source, RECORD_SLACK);
		if (__builtin_expect(size > RECORD_SLACK, 0))
			memcpy(data, source, size);
		first.time = ++record < stream->records.items + stream->records.count
				     ? record->time
				     : turn_page(merge, batch, first.stream);
		first = replay(merge, first);
	}
	merge->tree[1] = first;
	return first.time != ENDED && !merge->error.failed;
}

void merge_finish(struct merge *merge)
{
	for (size_t i = 0; i < merge->count; i++)
		stream_finish(&merge->streams[i]);
	free(merge->streams);
	free(merge->next);
	free(merge->tree);
}
