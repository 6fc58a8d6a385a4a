#include "parser/dat/walk.h"

#include "parser/dat/pass.h"
#include "parser/dat/snapshot_parts.h"

struct walk {
	struct dat_file *file;
	struct dat_walker *walker;
	struct timeline timeline;
	struct pass *pass;
	bool is_past_cut, is_over;
};

static void show_record(struct walk *walk, const struct merged *merged)
{
	struct dat_file *file = walk->file;
	struct dat_record record = {
		.time = merged->time,
		.extent = &file->extents.items[merged->extent],
		.bytes = cursor_over(merged->data, merged->size, file->bytes.big_endian),
	};

	record.id = (uint16_t)cursor_peek(&record.bytes, 0, 2);
	record.format = formats_get(&file->formats, record.id, file->long_size, file->error);
	record.thread = thread_of(file->catalog, (int32_t)cursor_peek(&record.bytes, 4, 4));
	walk->walker->record(walk->walker, &record);
}

/* `single` holds one record, so that a thread id means what it meant at that record. */
static void take_record(struct walk *walk, const struct chunk *single)
{
	const struct merged *merged = (const void *)single->bytes.items;
	struct dat_walker *walker = walk->walker;
	struct stream_loss loss;

	if (merged->time != NO_TIME && merged->time >= walker->from && !walk->is_past_cut) {
		walk->is_past_cut = true;
		if (walker->cut)
			walker->cut(walker, &walk->timeline);
	}
	walk->is_over = merged->time > walker->to;
	if (walk->is_over)
		return;
	dat_pass_take(walk->pass, single);
	if (merged->time != NO_TIME && walker->record) {
		show_record(walk, merged);
	} else if (merged->time == NO_TIME && walker->loss) {
		memcpy(&loss, merged->data, sizeof(loss));
		walker->loss(walker, &walk->file->extents.items[merged->extent], &loss);
	}
}

static bool goes_on(const struct walk *walk)
{
	return !walk->is_over && !walk->file->error->failed;
}

static void take_chunk(struct walk *walk, const struct chunk *chunk)
{
	struct chunk single = { 0 };

	for (size_t at = 0; at < chunk->bytes.count && goes_on(walk); at += single.bytes.count) {
		const struct merged *merged = (const void *)(chunk->bytes.items + at);

		single.bytes.items = chunk->bytes.items + at;
		single.bytes.count = merged_size(merged->size);
		take_record(walk, &single);
	}
}

bool dat_walk(struct dat_file *file, struct dat_walker *walker)
{
	struct progress *progress = file->input->progress;
	struct walk walk = { .file = file, .walker = walker };
	struct pipeline pipeline;
	struct merge merge;

	if (progress)
		progress->pass++;
	progress_begin(progress, file->input->size);
	timeline_init(&walk.timeline, file->catalog, &walker->sink, &KEEP_EVERYTHING);
	walk.pass = file->error->failed ? NULL : dat_pass_create(file, &walk.timeline);
	if (walk.pass) {
		resume_earlier_zones(&walk.timeline);
		merge_init(&merge, file);
		pipeline_start(&pipeline, merge_produce, &merge, false);
		for (const struct chunk *chunk;
		     goes_on(&walk) && (chunk = pipeline_next(&pipeline));)
			take_chunk(&walk, chunk);
		pipeline_finish(&pipeline);
		error_pass_on(&merge.error, file->error);
		merge_finish(&merge);
		dat_pass_destroy(walk.pass);
	}
	timeline_finish(&walk.timeline);
	progress_end(progress);
	return !file->error->failed;
}
