/* A track for each set of frames. The late ones are named after their cause, and have its verdict.
 */
#include <inttypes.h>

#include "exporters/perfetto/writer.h"

static uint32_t set_uuid(struct writer *writer, const struct frame *frame)
{
	const struct frame_set *set = frame->span.set;
	const struct name *process = set->thread ? process_name(set->thread) : NULL;
	struct track *track = track_find(writer, TRACK_OF_FRAMES, set->index, 0);

	if (track && !track->name.data) {
		if (set->kind == SOURCE_FLIPS)
			buffer_put(&writer->label, TEXT("display "));
		buffer_put(&writer->label, set->name);
		if (process && set->kind != SOURCE_FLIPS)
			buffer_printf(&writer->label, " of %s", process->data);
		if (set->surface > 1)
			buffer_printf(&writer->label, ", window %" PRIu32, set->surface);
		track_describe(writer, track, group_uuid(writer, GROUP_FRAMES),
			       (int32_t)frame->summary->place);
	}
	return track_uuid(writer, track);
}

static void draft_verdict(struct writer *writer, const struct verdict *verdict)
{
	uint64_t share;

	draft_text(writer, "verdict", verdict->sentence);
	draft_text(writer, "cause", text_of(frame_cause_name(verdict->cause)));
	draft_text(writer, "activity", text_of(work_kind_name(verdict->work)));
	draft_text(writer, "culprit", verdict->culprit);
	draft_text(writer, "zone", verdict->zone);
	draft_text(writer, "function", verdict->function);
	draft_text(writer, "caller", verdict->caller);
	draft_text(writer, "lock", verdict->lock);
	memcpy(&share, &verdict->function_share, sizeof(share));
	if (verdict->function.length)
		draft_number(writer, "function_share", ANNOTATION_DOUBLE, share);
}

void put_judged_frame(void *context, const struct frame *frame)
{
	struct writer *writer = context;
	const uint32_t uuid = set_uuid(writer, frame);
	char words[32];

	if (frame->verdict)
		stpcpy(stpcpy(words, "late: "), frame_cause_name(frame->verdict->cause));
	else
		stpcpy(words, frame->late		 ? "late"
			      : frame->span.lacks_events ? "events missing"
							 : "frame");
	proto_text(&writer->draft, EVENT_CATEGORY, TEXT("frame"));
	proto_text(&writer->draft, EVENT_NAME, text_of(words));
	if (frame->verdict)
		draft_verdict(writer, frame->verdict);
	draft_number(writer, "index", ANNOTATION_UNSIGNED, frame->span.index);
	draft_number(writer, "budget_ns", ANNOTATION_SIGNED, (uint64_t)frame->budget);
	for (enum frame_part part = 0; part < FRAME_PART_COUNT; part++) {
		stpcpy(stpcpy(words, frame_part_name(part)), "_ns");
		if (frame->parts[part])
			draft_number(writer, words, ANNOTATION_SIGNED,
				     (uint64_t)frame->parts[part]);
	}
	if (!frame_is_complete(&frame->span))
		draft_number(writer, "complete", ANNOTATION_BOOL, false);
	put_drafted_slice(writer, frame->span.start, frame->span.end, uuid);
}
