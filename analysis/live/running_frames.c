#include "analysis/live/running_frames.h"

#include "analysis/frames/store.h"

#define LEAST_FRAMES 8

static void take_frame(struct frame_cutter *cutter, const struct frame_span *span)
{
	struct running_frames *frames = container_of(cutter, struct running_frames, cutter);
	struct running_set *set = array_at(&frames->sets, span->set->index, cutter->error);
	const int64_t length = MIN(span->end - span->start, TIME_LIMIT);

	if (!set || !array_extend(&frames->fresh, cutter->error))
		return;
	frames->fresh.items[frames->fresh.count - 1] = (struct running_frame){ .span = *span };
	set->set = span->set;
	if (!frame_is_complete(span))
		return;
	set->recent[set->count++ % RECENT_FRAMES] = length;
	set->worst = MAX(set->worst, length);
	set->has_new = true;
}

void running_frames_init(struct running_frames *frames, const struct frame_options *options,
			 struct error *error)
{
	*frames = (struct running_frames){ .given_budget = options->budget };
	frame_cutter_init(&frames->cutter, options->source, take_frame, error);
	/* A desktop at rest does not flip, so flips count only if they are asked for. */
	if (options->source.kind != SOURCE_FLIPS)
		frames->cutter.sink.flip = NULL;
}

void running_frames_finish(struct running_frames *frames)
{
	frame_cutter_finish(&frames->cutter);
	free(frames->sets.items);
	free(frames->fresh.items);
}

/* By the rules for a whole trace, as if it held only the recent frames and no display. */
static void set_pace(const struct running_frames *frames, struct running_set *set)
{
	struct frame_store store = { .options.budget = frames->given_budget };
	struct set_facts facts = { .set = set->set };

	for (size_t i = 0; i < MIN(set->count, RECENT_FRAMES); i++)
		distribution_add(&facts.lengths, set->recent[i], frames->cutter.error);
	if (!frames->cutter.error->failed) {
		frame_budget_set(&store, &facts);
		set->median = distribution_percentile(&facts.lengths, 50);
		set->budget = facts.budget;
		set->late_after = facts.late_after;
	}
	distribution_finish(&facts.lengths);
	set->has_new = false;
}

void running_frames_settle(struct running_frames *frames)
{
	for (size_t i = 0; i < frames->fresh.count; i++) {
		struct running_frame *frame = &frames->fresh.items[i];
		struct running_set *set = &frames->sets.items[frame->span.set->index];

		if (set->has_new && (frames->given_budget || set->count >= LEAST_FRAMES))
			set_pace(frames, set);
		frame->late = set->late_after && frame_is_complete(&frame->span) &&
			      frame->span.end - frame->span.start > set->late_after;
		set->late += frame->late;
	}
}

static bool is_better(const struct running_set *set, const struct running_set *other)
{
	const int rank = frame_set_rank(set->set), other_rank = frame_set_rank(other->set);

	return rank != other_rank ? rank < other_rank : set->count > other->count;
}

const struct running_set *running_frames_main(const struct running_frames *frames, int64_t time)
{
	const struct running_set *best = NULL;

	for (size_t i = 0; i < frames->sets.count; i++) {
		const struct running_set *set = &frames->sets.items[i];

		if (set->set && set->set->last_end >= time && (!best || is_better(set, best)))
			best = set;
	}
	return best;
}
