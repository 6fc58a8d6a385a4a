#include "viewer/live/live_index.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/file.h"

/* A track costs each answer about the tracks, so it counts as this many names. */
#define TRACK_WEIGHT 8

static struct live_index *live_of(struct sink *sink)
{
	return container_of(sink, struct live_index, indexer.sink);
}

static struct timeline *timeline_of(const struct live_index *live)
{
	return growing_trace_timeline(live->trace);
}

/* ---- Rows that more than the indexer wants ---- */

/* A file's zones are nested at its end. Here a zone's parents are those that are still open. */
static void nest(struct live_index *live, struct zone *zone)
{
	struct index *index = &live->index;
	struct live_thread *thread = array_at(&live->threads, zone->thread->index, index->error);
	const struct lane *lane;
	const int64_t present = zone->self;
	int64_t *children;

	zone->depth = zone_open_depth(timeline_of(live), zone);
	if (!thread || zone->depth >= MAX_ZONE_DEPTH ||
	    !(children = array_at(&thread->children, zone->depth, index->error)))
		return;
	/* One that states its length may come after its children, which have taken its place. */
	if (zone->states_length &&
	    (lane = index_lane(index, index_thread_track(index, zone->thread), LANE_ZONES,
			       zone->depth)) &&
	    lane->count && lane->end > index_time(index, zone->start)) {
		zone->overlaps = true;
		return;
	}
	zone->self -= MIN(*children, zone->self);
	*children = 0;
	if (zone->depth)
		children[-1] = saturating_add(children[-1], present);
}

static void take_zone(struct sink *sink, const struct zone *finished)
{
	struct live_index *live = live_of(sink);
	struct sink *cutter = &live->frames.cutter.sink;
	struct zone zone = *finished;

	zone.self = zone.end - zone.start - (zone.notes ? zone.notes->time_away : 0);
	if (!zone.overlaps)
		nest(live, &zone);
	live->rows.zone(sink, &zone);
	if (cutter->zone)
		cutter->zone(cutter, finished);
}

static void take_message(struct sink *sink, const struct message *message)
{
	struct sink *cutter = &live_of(sink)->frames.cutter.sink;

	live_of(sink)->rows.message(sink, message);
	if (cutter->message)
		cutter->message(cutter, message);
}

static void take_flip(struct sink *sink, const struct flip *flip)
{
	struct sink *cutter = &live_of(sink)->frames.cutter.sink;

	live_of(sink)->rows.flip(sink, flip);
	if (cutter->flip)
		cutter->flip(cutter, flip);
}

static void take_frame_mark(struct sink *sink, const struct frame_mark *mark)
{
	struct sink *cutter = &live_of(sink)->frames.cutter.sink;

	if (cutter->frame_mark)
		cutter->frame_mark(cutter, mark);
}

static void take_gap(struct sink *sink, const struct gap *gap)
{
	struct live_index *live = live_of(sink);
	struct index *index = &live->index;

	live->rows.gap(sink, gap);
	live->frames.cutter.sink.gap(&live->frames.cutter.sink, gap);
	if (gap->end != NO_TIME && gap->cpu != NO_ID)
		index_add(index, index->tracks.items[0], LANE_UNRECORDED, 0,
			  &(struct item){ .start = index_time(index, gap->start),
					  .end = index_time(index, gap->end) });
}

static void take_marker(struct sink *sink, const struct message *marker)
{
	struct live_index *live = live_of(sink);

	if (!live->is_catching_up)
		earlier_markers_take(&live->history->earlier.markers, marker, live->index.error);
}

static void take_stay(struct sink *sink, const struct stay *stay)
{
	struct live_index *live = live_of(sink);

	live->rows.stay(sink, stay);
	if (stay->end_state == STATE_DEAD && !live->is_catching_up)
		earlier_markers_note_exit(&live->history->earlier.markers, stay->thread->tid,
					  stay->end);
}

/* ---- A slice ---- */

static void show_open_zone(void *context, const struct zone *open, struct zone_place place)
{
	struct live_index *live = context;
	struct zone zone = *open;

	if (zone.start <= zone.thread->left || zone.start < timeline_of(live)->lossless_since)
		return;
	earlier_zones_take(&live->history->earlier.zones, open, place, live->index.error);
	zone.end = live->time;
	zone.depth = zone_open_depth(timeline_of(live), open);
	indexer_show_open_zone(&live->indexer, &zone);
}

/* A thread is named, or calls exec, after its track is made. */
static void follow_names(struct live_index *live)
{
	struct index *index = &live->index;

	for (size_t i = 0; i < index->track_by_thread.count; i++) {
		const struct thread *thread = index->facts->threads.items[i];
		struct live_thread *shown = array_at(&live->threads, i, index->error);

		if (!shown || !index->track_by_thread.items[i] ||
		    (shown->name == thread->name && shown->process == process_name(thread) &&
		     shown->pid == thread->pid))
			continue;
		shown->name = thread->name;
		shown->process = process_name(thread);
		shown->pid = thread->pid;
		index_describe_thread(index, index->track_by_thread.items[i], thread);
	}
}

static void add_threads(struct live_index *live, int64_t after, int64_t until)
{
	const struct history *history = live->history;

	for (size_t i = history->threads.count; i-- && history->threads.items[i].time > after;) {
		const struct stream_thread *thread = &history->threads.items[i].thread;

		if (history->threads.items[i].time <= until)
			growing_trace_add_thread(live->trace, thread->tid, thread->pid,
						 text_of(thread->name));
	}
}

static void read_slice(struct live_index *live, const struct history_slice *slice)
{
	struct cursor parts = cursor_over(slice->bytes, slice->size, HOST_IS_BIG_ENDIAN);
	struct catalog *catalog = timeline_of(live)->catalog;
	struct index *index = &live->index;
	struct file_mark *mark;
	struct text page;

	add_threads(live, live->time, slice->end);
	if (!catalog->facts.command && slice->command && slice->command <= INT32_MAX)
		catalog->facts.command =
			thread_listed(catalog, (int32_t)slice->command, NO_ID, TEXT(""));
	for (uint32_t stream; history_next_page(live->history, &parts, &stream, &page);)
		growing_trace_add_page(live->trace, stream, page);
	live->time = slice->end;
	growing_trace_advance(live->trace, live->time, buffer_text(&live->history->sites));

	for (size_t i = 0; i < index->lanes.count; i++)
		index->lanes.items[i]->has_open = false;
	zones_visit_open(timeline_of(live), show_open_zone, live);
	live->history->earlier.zones.latest_cut = live->time;
	indexer_show_latest_values(&live->indexer, index_time(index, live->time));
	live_frames_advance(live);
	follow_names(live);
	if ((mark = array_push(&live->marks, index->error)))
		*mark = (struct file_mark){ live->time, index->file.written };
}

void live_index_advance(struct live_index *live)
{
	read_slice(live, &live->history->slices.items[live->history->slices.count - 1]);
}

/* ---- Forgetting ---- */

/* What was written before a time has ended before it. */
static void free_file_before(struct live_index *live, int64_t time)
{
	struct file_mark *marks = live->marks.items;
	size_t old = 0;

	while (old < live->marks.count && marks[old].time < time)
		old++;
	if (!old)
		return;
	if (marks[old - 1].size != marks[MIN(old, live->marks.count - 1)].size)
		fallocate(live->index.file.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
			  (off_t)marks[old - 1].size);
	live->marks.count -= old;
	memmove(marks, marks + old, live->marks.count * sizeof(*marks));
}

static void forget_late_frames(struct live_index *live, int64_t time)
{
	size_t old = 0;

	while (old < live->late.count && live->late.items[old].span.end < time)
		old++;
	live->judged -= MIN(old, live->judged);
	live->late.count -= old;
	if (old)
		memmove(live->late.items, live->late.items + old,
			live->late.count * sizeof(*live->late.items));
}

void live_index_show(struct live_index *live)
{
	const int64_t from = live->history->slices.items[0].start;
	struct index *index = &live->index;

	index->from = index_time(index, from);
	index->to = index_time(index, live->time);
	index->lost_events = index->facts->lost_events;
	for (size_t i = 0; i < index->tracks.count; i++)
		index->tracks.items[i]->is_forgotten = index->tracks.items[i]->kind != TRACK_FRAMES;
	for (size_t i = 0; i < index->lanes.count; i++) {
		struct lane *lane = index->lanes.items[i];

		lane_forget(lane, index->from);
		if (lane->has_open || (lane->count && lane->end >= index->from))
			index->tracks.items[lane->track]->is_forgotten = false;
	}
	free_file_before(live, from);
	forget_late_frames(live, from);
	live_frames_sum_up(live);
}

size_t live_index_size(const struct live_index *live)
{
	return growing_trace_size(live->trace) + live->index.labels.count +
	       live->frames.cutter.sets.count + TRACK_WEIGHT * live->index.tracks.count;
}

/* ---- Life ---- */

/* With the zones and names from before the oldest slice. */
static struct growing_trace *open_trace(struct live_index *live, struct error *error)
{
	const struct history *history = live->history;
	const int fd = memfd_create("front", MFD_CLOEXEC);
	struct growing_trace *trace = NULL;
	void *front = MAP_FAILED;
	off_t size = 0;

	if (fd >= 0 && history_write(history, 0, -1, fd, "the headers", error) &&
	    (size = lseek(fd, 0, SEEK_END)) > 0)
		front = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (front == MAP_FAILED) {
		error_set_errno(error, "cannot copy the stream's headers");
	} else {
		trace = growing_trace_open((struct text){ front, (size_t)size },
					   (struct growing_options){ .sink = &live->indexer.sink },
					   error);
		munmap(front, (size_t)size);
	}
	close_if_open(fd);
	return trace;
}

static void take_over_sink(struct live_index *live)
{
	struct sink *sink = &live->indexer.sink;

	live->rows = *sink;
	sink->zone = take_zone;
	sink->message = take_message;
	sink->flip = take_flip;
	sink->frame_mark = take_frame_mark;
	sink->gap = take_gap;
	sink->marker = take_marker;
	sink->stay = take_stay;
	sink->needs_nesting = false;
	sink->death = NULL;
}

void live_index_init(struct live_index *live, struct history *history,
		     const struct frame_options *options, const char *title)
{
	static const struct trace_facts none;
	struct index *index = &live->index;

	*live = (struct live_index){ .history = history, .options = options, .time = NO_TIME };
	index_init(index, &none, &KEEP_EVERYTHING, title, history->error);
	index->origin = history->start;
	index->cpus = history->layout.cpus;
	index->has_verdicts = true;
	indexer_init(&live->indexer, index);
	running_frames_init(&live->frames, options, index->error);
	take_over_sink(live);
	if (index->error->failed || !(live->trace = open_trace(live, index->error)))
		return;
	index->facts = &timeline_of(live)->catalog->facts;

	/* The zones that the trace resumes have new starts. */
	earlier_zones_finish(&history->earlier.zones);
	history->earlier.zones = (struct earlier_zones){ 0 };
	live->is_catching_up = true;
	for (size_t i = 0; i < history->slices.count && !index->error->failed; i++)
		read_slice(live, &history->slices.items[i]);
	live->is_catching_up = false;
}

void live_index_finish(struct live_index *live)
{
	growing_trace_close(live->trace);
	running_frames_finish(&live->frames);
	indexer_finish(&live->indexer);
	index_finish(&live->index);
	for (size_t i = 0; i < live->threads.count; i++)
		free(live->threads.items[i].children.items);
	free(live->threads.items);
	free(live->set_tracks.items);
	free(live->late.items);
	free(live->marks.items);
}
