/* The frames of a live index, and the figures of those that it still keeps. */
#include "viewer/live/live_index.h"

#define MAX_CAUSES 200
/* A set that has had no frame for this long gives way as the main one. */
#define LONGEST_SILENCE (5 * NS_PER_S)

/* A program that marks its frames also presents them, and those are shown once. */
static bool has_better_kind(const struct running_frames *frames, const struct frame_set *set)
{
	for (size_t i = 0; set->thread && i < frames->sets.count; i++) {
		const struct frame_set *other = frames->sets.items[i].set;

		if (other && other->thread && other->kind < set->kind &&
		    process_key(other->thread) == process_key(set->thread))
			return true;
	}
	return false;
}

/* NULL for a set that is not shown. */
static struct track *track_of(struct live_index *live, const struct frame_set *set)
{
	struct track **track = array_at(&live->set_tracks, set->index, live->index.error);
	const struct indexed_set *added;

	if (track && !*track && !has_better_kind(&live->frames, set) &&
	    (added = index_add_set(&live->index, set)))
		*track = added->track;
	return track ? *track : NULL;
}

static void add_frame(struct live_index *live, const struct running_frame *frame)
{
	const struct running_set *set = &live->frames.sets.items[frame->span.set->index];
	struct track *track = track_of(live, frame->span.set);
	const struct item item = index_item_of_frame(&live->index, &frame->span, frame->late);
	struct late_frame *late;

	index_add(&live->index, track, LANE_FRAMES, 0, &item);
	if (track && frame->late && (late = array_push(&live->late, live->index.error)))
		*late = (struct late_frame){ frame->span, track, .late_after = set->late_after };
}

/* So that a hang shows while it lasts. */
static void show_open_frame(struct live_index *live, const struct running_set *running,
			    struct track *track)
{
	const struct frame_set *set = running->set;
	const struct frame_span span = { set->open_since, live->time, set,
					 set->thread,	  set->count, .is_unfinished = true };
	struct lane *lane = index_lane(&live->index, track, LANE_FRAMES, 0);

	if (!lane || set->open_since == NO_TIME || set->open_since > live->time ||
	    set->open_since < live->frames.cutter.lossless_since ||
	    (set->thread && set->open_since <= set->thread->left))
		return;
	lane->open = index_item_of_frame(&live->index, &span, false);
	lane->has_open = true;
}

void live_frames_advance(struct live_index *live)
{
	struct running_frames *frames = &live->frames;

	running_frames_settle(frames);
	for (size_t i = 0; i < frames->fresh.count; i++)
		add_frame(live, &frames->fresh.items[i]);
	frames->fresh.count = 0;
	for (size_t i = 0; i < live->set_tracks.count; i++)
		if (live->set_tracks.items[i])
			show_open_frame(live, &frames->sets.items[i], live->set_tracks.items[i]);
}

static void count_frames(struct index *index, struct indexed_set *set)
{
	struct lane_cursor cursor =
		lane_cursor_open(index_lane(index, set->track, LANE_FRAMES, 0), &index->file,
				 index->from, index->to, index->error);

	set->count = set->late = 0;
	set->worst = 0;
	set->usual_start = set->usual_end = NO_TIME;
	while (lane_cursor_next(&cursor)) {
		set->count++;
		indexed_set_note_frame(set, &cursor.item);
		if (!(cursor.item.flags & ITEM_INCOMPLETE))
			set->worst = MAX(set->worst, cursor.item.end - cursor.item.start);
	}
	lane_cursor_close(&cursor);
}

static int costliest_first(const void *a, const void *b)
{
	const struct indexed_cause *left = a, *right = b;

	if (left->cost != right->cost)
		return left->cost > right->cost ? -1 : 1;
	return left->place < right->place ? -1 : 1;
}

static void rank_causes(struct live_index *live, struct indexed_set *set)
{
	struct index *index = &live->index;

	set->causes.count = 0;
	set->cost = 0;
	for (size_t i = 0; i < live->judged; i++) {
		const struct late_frame *frame = &live->late.items[i];
		size_t place = 0;

		if (frame->track != set->track || !frame->key ||
		    index_time(index, frame->span.start) > index->to)
			continue;
		while (place < set->causes.count && set->causes.items[place].place != frame->key)
			place++;
		if (place == set->causes.count) {
			if (!array_extend(&set->causes, index->error))
				break;
			set->causes.items[place] = (struct indexed_cause){ .place = frame->key,
									   .sentence = frame->gist,
									   .cause = frame->cause };
		}
		set->causes.items[place].count++;
		set->causes.items[place].cost += frame->cost;
		set->cost += frame->cost;
	}
	array_sort(&set->causes, costliest_first);
	set->cause_count = set->causes.count;
	set->causes.count = MIN(set->causes.count, MAX_CAUSES);
}

/* The page shows the first set. */
static void put_first(struct live_index *live, struct indexed_set *set,
		      const struct frame_set *source)
{
	const struct indexed_set moved = *set;
	const uint32_t drawer = index_other(&live->index, source->thread);

	*set = live->index.sets.items[0];
	live->index.sets.items[0] = moved;
	if (drawer)
		live->index.tracks.items[drawer]->kinship = KIN_DRAWS;
}

void live_frames_sum_up(struct live_index *live)
{
	struct index *index = &live->index;
	const struct running_set *main_set =
		running_frames_main(&live->frames, live->time - LONGEST_SILENCE);

	for (size_t i = 0; i < live->set_tracks.count; i++) {
		const struct running_set *running = &live->frames.sets.items[i];
		struct indexed_set *set = index->sets.items;

		if (!live->set_tracks.items[i])
			continue;
		while (set->track != live->set_tracks.items[i])
			set++;
		set->median = running->median;
		set->budget = running->budget ? running->budget : running->worst;
		set->late_after = running->late_after ? running->late_after : running->worst;
		set->p99 = NO_TIME;
		count_frames(index, set);
		rank_causes(live, set);
		if (running == main_set && index->live_state != LIVE_PAUSED)
			put_first(live, set, running->set);
	}
}
