#include "parser/dat/merge.h"

#define ENDED INT64_MAX
#define USUAL_PAGE_SIZE 4096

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

/* Makes room for a record, and for copying a short one by a fixed size. */
static bool reserve(struct merge *merge, struct chunk *chunk, size_t size)
{
	return array_reserve(&chunk->bytes,
			     MAX(chunk->bytes.count, PIPELINE_CHUNK_SIZE) + merged_size(size) +
				     RECORD_SLACK,
			     &merge->error);
}

static ALWAYS_INLINE size_t put(char *at, size_t stream, int64_t time, const void *data,
				size_t size, size_t size_to_copy)
{
	struct merged *merged = (void *)at;

	merged->time = time;
	merged->size = (uint32_t)size;
	merged->extent = (uint32_t)stream;
	memcpy(merged->data, data, size_to_copy);
	return merged_size(size);
}

static void append(struct merge *merge, struct chunk *chunk, size_t stream, int64_t time,
		   const void *data, size_t size)
{
	if (reserve(merge, chunk, size))
		chunk->bytes.count += put(chunk->bytes.items + chunk->bytes.count, stream, time,
					  data, size, size);
}

/* The page's first and last record stay, since they place the losses around it. */
static void drop_unused(const struct merge *merge, struct stream *stream)
{
	const bool big_endian = stream->file->bytes.big_endian;
	struct stream_record *records = stream->records.items;
	const size_t last = stream->records.count - 1;
	size_t kept = 1;

	for (size_t i = 1; i < last; i++) {
		const struct cursor header =
			cursor_over(records[i].data, RECORD_HEADER_SIZE, big_endian);
		const uint64_t id = cursor_peek(&header, 0, 2);

		records[kept] = records[i];
		kept += ~merge->unused_ids[id / 64] >> id % 64 & 1;
	}
	if (last)
		records[kept++] = records[last];
	stream->records.count = kept;
}

/* Returns the time of the stream's next record. */
static int64_t turn_page(struct merge *merge, struct chunk *chunk, size_t stream)
{
	struct stream_loss loss;
	const bool more = stream_next_page(&merge->streams[stream], &loss);

	if (loss.reason)
		append(merge, chunk, stream, NO_TIME, &loss, sizeof(loss));
	if (more && merge->drops_unused)
		drop_unused(merge, &merge->streams[stream]);
	merge->next[stream] = merge->streams[stream].records.items;
	return more ? loss.end : ENDED;
}

/* Which CPU comes next cannot be predicted, so this has no branches. Ties go to the lower stream.
 */
static ALWAYS_INLINE struct contender replay(struct contender *tree, size_t leaves,
					     struct contender winner)
{

	for (size_t node = leaves + winner.stream; node > 1; node /= 2) {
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

static inline bool is_last(const struct stream *stream, const struct stream_record *record)
{
	return record + 1 == stream->records.items + stream->records.count;
}

/* The inner loop, free of calls. It stops at a record that is long or its page's last. */
static struct contender merge_plainly(struct merge *merge, struct chunk *chunk,
				      struct contender first)
{
	char *const start = chunk->bytes.items, *at = start + chunk->bytes.count;
	const struct stream_record **const next = merge->next;
	const struct stream *const streams = merge->streams;
	struct contender *const tree = merge->tree;
	const size_t leaves = merge->leaves;

	while (at < start + PIPELINE_CHUNK_SIZE) {
		const struct stream_record *record = next[first.stream];

		if (record->size > RECORD_SLACK || is_last(&streams[first.stream], record))
			break;
		next[first.stream] = record + 1;
		at += put(at, first.stream, first.time, record->data, record->size, RECORD_SLACK);
		/* With hundreds of CPUs, the hardware cannot follow each one's records. */
		__builtin_prefetch(record[1].data);
		__builtin_prefetch(record[1].data + RECORD_SLACK - 1);
		__builtin_prefetch(record + 3);
		first.time = record[1].time;
		first = replay(tree, leaves, first);
	}
	chunk->bytes.count = (size_t)(at - start);
	return first;
}

bool merge_produce(void *context, struct chunk *chunk)
{
	struct merge *merge = context;
	struct contender first;

	if (merge->error.failed || !reserve(merge, chunk, USUAL_PAGE_SIZE))
		return false;
	first = merge->tree[1];
	for (size_t i = 0; !merge->started && i < merge->count; i++)
		first = replay(merge->tree, merge->leaves,
			       (struct contender){ turn_page(merge, chunk, i), i });
	merge->started = true;

	while (first.time != ENDED && chunk->bytes.count < PIPELINE_CHUNK_SIZE &&
	       !merge->error.failed) {
		const struct stream_record *record;
		const struct stream *stream;

		first = merge_plainly(merge, chunk, first);
		stream = &merge->streams[first.stream];
		record = merge->next[first.stream]++;
		append(merge, chunk, first.stream, first.time, record->data, record->size);
		first.time = is_last(stream, record) ? turn_page(merge, chunk, first.stream)
						     : record[1].time;
		first = replay(merge->tree, merge->leaves, first);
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
