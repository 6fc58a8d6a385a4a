/* The .dat input format: opens a file, and runs a pass over its merged records. */
#include <stdlib.h>

#include "format/dat_layout.h"
#include "parser/dat/batches.h"
#include "parser/dat/machine_counters.h"
#include "parser/dat/recorded_facts.h"
#include "parser/dat/snapshot_parts.h"
#include "parser/dat/survey.h"
#include "parser/timeline/timeline.h"
#include "parser/timeline/unrecorded.h"

/* Only the statistics tell of a buffer that stopped when full, and of some copies of one that
 * wrapped. */
static void find_missing_edges(struct catalog *catalog, const struct dat_loss *loss,
			       const struct stream *stream)
{
	if (loss->dropped && stream->pace.records)
		unrecorded_add_end(catalog, loss->cpu, stream->pace.last);
	if (stream->has_marked_loss || !stream->pace.records)
		return;
	if (loss->overrun)
		unrecorded_add_start(catalog, loss->cpu, stream->pace.first);
	else if (loss->read > stream->pace.records && !catalog->private_parts.left)
		unrecorded_suspect_start(catalog, loss->cpu, &stream->pace);
}

/* A full page has no room to count what was lost before it, and dropped events leave no mark. */
static void report_unplaced_losses(const struct dat_file *file, const struct stream *streams,
				   struct timeline *timeline)
{
	struct map by_place = { 0 };

	for (size_t i = 0; i < file->extents.count; i++) {
		struct dat_extent *extent = &file->extents.items[i];

		map_put(&by_place, file->buffers.items[extent->buffer]->index, extent->cpu, extent,
			file->error);
	}
	for (size_t i = 0; i < file->losses.count; i++) {
		const struct dat_loss *loss = &file->losses.items[i];
		const struct dat_extent *extent =
			map_get(&by_place, loss->buffer->index, loss->cpu);
		const uint64_t placed = extent ? streams[extent - file->extents.items].lost : 0;

		if (extent && file->catalog->surveying)
			find_missing_edges(file->catalog, loss,
					   &streams[extent - file->extents.items]);
		if (loss->overrun > placed)
			timeline_gap(timeline, (struct gap){ NO_TIME, NO_TIME, (int32_t)loss->cpu,
							     loss->overrun - placed, "overrun" });
		if (loss->dropped)
			timeline_gap(timeline, (struct gap){ NO_TIME, NO_TIME, (int32_t)loss->cpu,
							     loss->dropped, "dropped" });
	}
	map_finish(&by_place);
}

static void decode_merged(struct dat_file *file, struct pass *pass, struct merge *merge)
{
	struct pipeline pipeline;

	dat_pass_find_unused(pass, merge);
	pipeline_start(&pipeline, merge_produce, merge, true);
	for (const struct chunk *chunk; !file->error->failed && (chunk = pipeline_next(&pipeline));)
		dat_pass_take(pass, chunk);
	pipeline_finish(&pipeline);
}

static void dat_read(void *reader, struct timeline *timeline)
{
	struct dat_file *file = reader;
	struct pass *pass = dat_pass_create(file, timeline);
	struct merge merge;

	if (!pass)
		return;
	merge_init(&merge, file);
	error_pass_on(&merge.error, file->error);
	if (file->catalog->surveying) {
		read_snapshot_parts(timeline);
		if (!file->error->failed)
			dat_survey(file, pass, merge.streams);
	} else {
		resume_earlier_zones(timeline);
		read_machine_counters(timeline);
		decode_merged(file, pass, &merge);
	}
	error_pass_on(&merge.error, file->error);
	if (file->has_lost_index)
		timeline_gap(timeline, (struct gap){ NO_TIME, NO_TIME, NO_ID, 0, "cut" });
	if (!file->error->failed)
		report_unplaced_losses(file, merge.streams, timeline);
	merge_finish(&merge);
	dat_pass_destroy(pass);
	if (file->catalog->surveying)
		read_recorded_facts(file->catalog);
}

static bool dat_recognise(struct cursor bytes)
{
	return text_equals(cursor_text(&bytes, strlen(DAT_MAGIC)), TEXT(DAT_MAGIC));
}

static void dat_close(void *reader)
{
	dat_file_finish(reader);
	free(reader);
}

static void *dat_open(const struct input *input, struct catalog *catalog)
{
	struct dat_file *file = allocate(1, sizeof(*file), catalog->error);

	if (!file)
		return NULL;
	*file = (struct dat_file){ .input = input, .catalog = catalog, .error = catalog->error };
	if (dat_file_load(file)) {
		batches_prepare(file);
		return file;
	}
	dat_close(file);
	return NULL;
}

const struct input_format dat_format = {
	.name = "dat",
	.recognise = dat_recognise,
	.open = dat_open,
	.read = dat_read,
	.close = dat_close,
};
