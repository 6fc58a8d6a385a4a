/* Slices that may overlap are sorted, and each goes on the first lane of its track where it nests.
 */
#include "exporters/perfetto/writer.h"

/* So many are tried first, and then one more in turn, so that no input takes quadratic time. */
#define LANES_TO_TRY 16

/* Its fields follow it. */
struct slice {
	int64_t start, end;
	struct track *track;
};

void place_drafted_slice(struct writer *writer, int64_t start, int64_t end, struct track *track)
{
	const struct slice slice = { start, MAX(start, end), track };

	buffer_put_bytes(&writer->label, &slice, sizeof(slice));
	buffer_put(&writer->label, buffer_text(&writer->draft));
	if (track && !writer->error->failed)
		sorter_add(&writer->unplaced_slices, start, ~(uint64_t)(slice.end - start),
			   writer->label.start, buffer_text(&writer->label).length);
	buffer_clear(&writer->label);
	buffer_clear(&writer->draft);
}

static void end_slices(struct writer *writer, struct lane *lane, int64_t time)
{
	/* On a thread's own track, the category keeps an end from being read as a nested zone's. */
	char fields[16], *end = fields;

	if (lane->is_borrowed)
		end = print_number(fields, EVENT_CATEGORY_IID, ROW_ZONE);
	while (lane->ends.count && lane->ends.items[lane->ends.count - 1] <= time)
		put_event(writer, lane->ends.items[--lane->ends.count], TYPE_SLICE_END, lane->uuid,
			  text_between(fields, end));
}

static bool nests_on(struct writer *writer, struct lane *lane, const struct slice *slice)
{
	end_slices(writer, lane, slice->start);
	return !lane->ends.count || lane->ends.items[lane->ends.count - 1] >= slice->end;
}

static struct lane *lane_for(struct writer *writer, const struct slice *slice)
{
	struct track *track = slice->track;
	struct lane *lanes = track->lanes.items;

	for (size_t i = 0; i < MIN(track->lanes.count, LANES_TO_TRY); i++)
		if (nests_on(writer, &lanes[i], slice))
			return &lanes[i];
	if (track->lanes.count > LANES_TO_TRY) {
		track->next_to_try = (track->next_to_try + 1) % track->lanes.count;
		if (nests_on(writer, &lanes[track->next_to_try], slice))
			return &lanes[track->next_to_try];
	}
	return track_add_lane(writer, track, TEXT(""));
}

static void place(void *context, const void *record, size_t size)
{
	const struct slice *slice = record;
	struct writer *writer = context;
	struct lane *lane = lane_for(writer, slice);

	if (!lane || !array_extend(&lane->ends, writer->error))
		return;
	lane->ends.items[lane->ends.count - 1] = slice->end;
	put_event(writer, slice->start, TYPE_SLICE_BEGIN, lane->uuid,
		  (struct text){ (const char *)(slice + 1), size - sizeof(*slice) });
}

void lanes_flush(struct writer *writer)
{
	struct track *track;

	sorter_drain(&writer->unplaced_slices, place, writer);
	for (size_t at = 0; (track = map_next(&writer->tracks, &at));)
		for (size_t i = 0; i < track->lanes.count; i++)
			end_slices(writer, &track->lanes.items[i], INT64_MAX);
}
