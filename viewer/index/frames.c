/* A track for each set of frames, and the verdicts of the late ones. */
#include <inttypes.h>

#include "viewer/index/index.h"
#include "viewer/index/members.h"

#define MAX_CAUSES 200

struct item index_item_of_frame(struct index *index, const struct frame_span *span, bool is_late)
{
	return (struct item){
		.start = index_time(index, span->start),
		.end = index_time(index, span->end),
		.value = (int64_t)span->index,
		.other = index_other(index, span->thread),
		.flags = (is_late ? ITEM_LATE : 0) | (span->lacks_events ? ITEM_INCOMPLETE : 0) |
			 (span->is_unfinished ? ITEM_UNFINISHED : 0),
	};
}

void indexed_set_note_frame(struct indexed_set *set, const struct item *frame)
{
	set->late += (frame->flags & ITEM_LATE) != 0;
	if (!frame->flags && (set->usual_start == NO_TIME ||
			      llabs(frame->end - frame->start - set->median) <
				      llabs(set->usual_end - set->usual_start - set->median))) {
		set->usual_start = frame->start;
		set->usual_end = frame->end;
	}
}

static void add_frame(void *context, const struct frame *frame)
{
	struct index *index = context;
	struct indexed_set *set = &index->sets.items[frame->summary->place];
	const struct item item = index_item_of_frame(index, &frame->span, frame->late);

	index_add(index, set->track, LANE_FRAMES, 0, &item);
	indexed_set_note_frame(set, &item);
}

struct indexed_set *index_add_set(struct index *index, const struct frame_set *source)
{
	const uint32_t other = index_other(index, source->thread);
	struct track *drawer = other ? index->tracks.items[other] : NULL;
	struct track *track = index_add_track(index, TRACK_FRAMES, index_label(index, source->name),
					      drawer ? drawer->title : 0);
	struct indexed_set *set;

	if (!index_lane(index, track, LANE_FRAMES, 0) ||
	    !index_lane(index, track, LANE_VERDICTS, 0) ||
	    !(set = array_push(&index->sets, index->error)))
		return NULL;
	if (drawer && index->sets.count == 1)
		drawer->kinship = KIN_DRAWS;
	*set = (struct indexed_set){
		.track = track,
		.source = index_label(index, text_of(source_kind_name(source->kind))),
		.usual_start = NO_TIME,
		.usual_end = NO_TIME,
	};
	return set;
}

static void open_set(struct index *index, const struct frame_summary *summary)
{
	struct indexed_set *set = index_add_set(index, summary->set);

	if (!set)
		return;
	set->count = summary->count;
	set->budget = summary->budget;
	set->late_after = summary->late_after;
	set->median = summary->median;
	set->p99 = summary->p99;
	set->worst = summary->worst;
}

bool index_add_frames(struct index *index, struct frames *frames)
{
	for (size_t i = 0; i < frames->summaries.count; i++)
		open_set(index, &frames->summaries.items[i]);
	return !index->error->failed && frames_list(frames, add_frame, index);
}

static void put_verdict(struct index *index, struct buffer *more, const struct frame *frame)
{
	const struct verdict *verdict = frame->verdict;

	put_text_member(more, "culprit", verdict->culprit);
	put_text_member(more, "zone", verdict->zone);
	put_text_member(more, "function", verdict->function);
	put_text_member(more, "caller", verdict->caller);
	put_text_member(more, "activity", text_of(work_kind_name(verdict->work)));
	put_number_member(more, "budget", frame->budget);
	put_text_member(more, "lock", verdict->lock);
	put_open(more, "parts", '{');
	for (enum frame_part part = 0; part < FRAME_PART_COUNT; part++)
		if (frame->parts[part])
			put_number_member(more, frame_part_name(part), frame->parts[part]);
	put_close(more, '}');
	put_open(more, "threads", '[');
	for (size_t i = 0; i < verdict->thread_count; i++)
		put_number(more, index_other(index, verdict->threads[i]));
	put_close(more, ']');
	put_open(more, "path", '[');
	for (size_t i = 0; i < verdict->path_length; i++) {
		const struct path_piece *piece = &verdict->path[i];

		put_open(more, NULL, '[');
		put_number(more, index_other(index, piece->thread));
		put_number(more, piece->start - frame->span.start);
		put_number(more, piece->end - piece->start);
		put_close(more, ']');
	}
	put_close(more, ']');
}

uint32_t index_add_verdict(struct index *index, struct track *track, const struct frame *frame)
{
	struct item item = index_item_of_frame(index, &frame->span, frame->late);
	struct buffer more;

	buffer_init(&more, index->error);
	put_verdict(index, &more, frame);
	item.name = index_label(index, text_of(frame_cause_name(frame->verdict->cause)));
	item.place =
		frame->is_hitch ? index_label_printf(index, "%" PRIx64, frame->verdict->key) : 0;
	item.text = frame->verdict->sentence;
	item.more = buffer_text(&more);
	index_add(index, track, LANE_VERDICTS, 0, &item);
	buffer_finish(&more);
	return item.place;
}

static void add_verdict(void *context, const struct frame *frame)
{
	struct index *index = context;

	if (!frame->verdict)
		return;
	pthread_rwlock_wrlock(&index->lock);
	index_add_verdict(index, index->sets.items[frame->summary->place].track, frame);
	pthread_rwlock_unlock(&index->lock);
}

/* A ranked cause names its worst frame, whose verdict has the key. */
static uint32_t key_of_cause(struct index *index, const struct indexed_set *set,
			     const struct ranked_cause *cause)
{
	struct lane_cursor cursor =
		lane_cursor_open(index_lane(index, set->track, LANE_VERDICTS, 0), &index->file,
				 -TIME_LIMIT, TIME_LIMIT, index->error);
	uint32_t key = 0;

	cursor.shortest = cause->worst_cost;
	while (!key && lane_cursor_next(&cursor))
		if (cursor.item.value == (int64_t)cause->worst_index)
			key = cursor.item.place;
	lane_cursor_close(&cursor);
	return key;
}

static void add_cause(struct index *index, const struct ranked_cause *cause)
{
	struct indexed_set *set = &index->sets.items[cause->summary->place];
	const struct slow_run *run = cause->slow_run;

	set->cause_count++;
	set->cost = saturating_add(set->cost, cause->cost);
	if (set->causes.count < MAX_CAUSES && array_extend(&set->causes, index->error))
		set->causes.items[set->causes.count - 1] = (struct indexed_cause){
			.place = run ? 0 : key_of_cause(index, set, cause),
			.sentence = index_label(index, cause->gist),
			.cause = index_label(index, text_of(frame_cause_name(cause->cause))),
			.count = cause->count,
			.cost = cause->cost,
			.from = run ? index_time(index, run->start) : 0,
			.to = run ? index_time(index, run->end) : 0,
		};
}

bool index_add_verdicts(struct index *index, struct frames *frames)
{
	frames_judge(frames, add_verdict, index);
	pthread_rwlock_wrlock(&index->lock);
	for (size_t i = 0; i < frames->causes.count && !index->error->failed; i++)
		add_cause(index, &frames->causes.items[i]);
	index->has_verdicts = true;
	index->revision++;
	pthread_rwlock_unlock(&index->lock);
	return !index->error->failed;
}
