/* The rows around late frames. Where a moment has too many, the longest stay. */
#include <inttypes.h>

#include "exporters/html/greatest.h"
#include "exporters/html/parts.h"

#define ROWS_IN_ALL 80000
#define ROWS_IN_ONE 8000
/* These many of the worst are sure of a timeline; the others get what room is left. */
#define SURE_TIMELINES 150
#define ROWS_IN_OTHERS 200
#define ROWS_FOR_A_HEADING 3
/*
 * A program that forgets to end its zones has thousands that reach across all windows. After this
 * many rows that reach across more than a few, the rest go only into their first few.
 */
#define MOST_WIDE_ROWS 256
#define FEW_WINDOWS 16

enum track_kind {
	TRACK_STATES,
	TRACK_ZONES,
	TRACK_OVERLAPS,
	TRACK_QUEUE,
	TRACK_VBLANKS,
	TRACK_FLIPS,
	TRACK_GAPS,
};

struct row {
	int64_t start, end;
	enum track_kind kind;
	uint32_t owner; /* the thread's place in the moment, or the queue's or display's index */
	enum thread_state state;
	const struct name *title, *device; /* of the track */
	const struct name *label;
};

struct window {
	const struct moment *moment;
	int64_t reach; /* the latest end of this window and those before it */
	struct greatest rows;
};

struct collector {
	struct sink sink;
	struct window *windows; /* by their starts */
	size_t count;
	ARRAY(bool) is_shown; /* by thread */
	uint64_t wide_rows;
	struct error *error;
};

static bool find_thread(const struct moment *moment, const struct thread *thread, uint32_t *place)
{
	for (*place = 0; *place < moment->thread_count; ++*place)
		if (moment->threads[*place] == thread)
			return true;
	return false;
}

static void offer_to(struct collector *collector, struct window *window, const struct row *row)
{
	const struct moment *moment = window->moment;
	/* What has no length is worth as much as a row that is easy to see. */
	const int64_t worth = row->kind >= TRACK_VBLANKS
				      ? (moment->to - moment->from) / 100
				      : MIN(row->end, moment->to) - MAX(row->start, moment->from);
	struct row *kept = greatest_offer(&window->rows, worth, collector->error);

	if (kept)
		*kept = *row;
}

/* The first window that may reach `time`. */
static size_t first_window(const struct collector *collector, int64_t time)
{
	size_t low = 0, high = collector->count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (collector->windows[middle].reach < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A row with a thread goes only to the moments that involve it. */
static void offer(struct sink *sink, struct row row, const struct thread *thread)
{
	struct collector *collector = container_of(sink, struct collector, sink);
	struct window *const end = collector->windows + collector->count;
	size_t taken = 0;

	if (thread && !(thread->index < collector->is_shown.count &&
			collector->is_shown.items[thread->index]))
		return;
	for (struct window *window = collector->windows + first_window(collector, row.start);
	     window != end && window->moment->from <= row.end; window++) {
		if (window->moment->to < row.start)
			continue;
		if (row.kind != TRACK_STATES && thread && window->moment->from > row.start &&
		    ++taken == FEW_WINDOWS && ++collector->wide_rows > MOST_WIDE_ROWS)
			return;
		if (!thread || find_thread(window->moment, thread, &row.owner))
			offer_to(collector, window, &row);
	}
}

static void take_zone(struct sink *sink, const struct zone *zone)
{
	offer(sink,
	      (struct row){ zone->start, zone->end, zone->overlaps ? TRACK_OVERLAPS : TRACK_ZONES,
			    .label = zone->name },
	      zone->thread);
}

static void take_stretch(struct sink *sink, const struct stretch *stretch)
{
	const bool has_waker = stretch->waker && stretch->waker->tid;

	if (stretch->state != STATE_UNKNOWN && stretch->state != STATE_DEAD)
		offer(sink,
		      (struct row){ stretch->start, stretch->end, TRACK_STATES,
				    .state = stretch->state,
				    .label = has_waker ? stretch->waker->name : NULL },
		      stretch->thread);
}

static void take_job(struct sink *sink, const struct job *job)
{
	if (job->status != JOB_INCOMPLETE)
		offer(sink,
		      (struct row){ job->start, job->end, TRACK_QUEUE, job->queue->index,
				    .title = job->queue->name, .device = job->queue->device,
				    .label = job->owner ? job->owner->name : NULL },
		      NULL);
}

static void take_vblank(struct sink *sink, const struct vblank *vblank)
{
	offer(sink,
	      (struct row){ vblank->time, vblank->time, TRACK_VBLANKS, vblank->display->index,
			    .title = vblank->display->name },
	      NULL);
}

static void take_flip(struct sink *sink, const struct flip *flip)
{
	offer(sink,
	      (struct row){ flip->time, flip->time, TRACK_FLIPS, flip->display->index,
			    .title = flip->display->name },
	      NULL);
}

static void take_gap(struct sink *sink, const struct gap *gap)
{
	if (gap->end != NO_TIME && !gap_is_of_samples(gap))
		offer(sink, (struct row){ gap->start, gap->end, .kind = TRACK_GAPS }, NULL);
}

/* Each thread's tracks come together, and before all others. */
static uint64_t track_order(const struct row *row)
{
	return row->kind < TRACK_QUEUE ? (uint64_t)row->owner * TRACK_QUEUE + row->kind
				       : (uint64_t)row->kind << 32 | row->owner;
}

/* A parent comes before its children. */
static int compare_rows(const void *a, const void *b)
{
	const struct heap_entry *first = a, *second = b;
	const struct row *left = first->item, *right = second->item;

	if (track_order(left) != track_order(right))
		return track_order(left) < track_order(right) ? -1 : 1;
	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	if (left->end != right->end)
		return left->end > right->end ? -1 : 1;
	return first->tie < second->tie ? -1 : 1;
}

static json_t *start_track(struct page *page, json_t *tracks, const struct moment *moment,
			   const struct row *row)
{
	static const char *const kinds[] = {
		[TRACK_STATES] = "states",     [TRACK_ZONES] = "zones",
		[TRACK_OVERLAPS] = "overlaps", [TRACK_QUEUE] = "queue",
		[TRACK_VBLANKS] = "vblanks",   [TRACK_FLIPS] = "flips",
		[TRACK_GAPS] = "gaps",
	};
	const struct thread *thread = row->kind < TRACK_QUEUE ? moment->threads[row->owner] : NULL;
	struct document *document = &page->document;
	json_t *track = document_append(document, tracks, json_object());

	document_set(document, track, "kind", json_string(kinds[row->kind]));
	document_set(document, track, "name",
		     json_integer(page_name(page, thread ? thread->name : row->title)));
	if (thread)
		document_set(document, track, "tid", json_integer(thread->tid));
	if (row->device)
		document_set(document, track, "device", json_integer(page_name(page, row->device)));
	return document_set(document, track, "rows", json_array());
}

/* Returns the room that it took, in rows. */
static size_t add_timeline(struct page *page, struct window *window)
{
	const struct moment *moment = window->moment;
	struct document *document = &page->document;
	json_t *timeline = document_set(document, moment->frame, "timeline", json_object());
	json_t *tracks = document_set(document, timeline, "tracks", json_array()), *rows = NULL;
	const struct row *previous = NULL;

	document_set(document, timeline, "from", json_integer(moment->from - page->origin));
	document_set(document, timeline, "length", json_integer(moment->to - moment->from));
	document_set(document, timeline, "omitted",
		     json_integer((json_int_t)(window->rows.offered - window->rows.kept.count)));
	array_sort(&window->rows.kept, compare_rows);
	for (size_t i = 0; i < window->rows.kept.count; i++) {
		const struct row *row = window->rows.kept.items[i].item;
		const int64_t values[] = { row->start - moment->from, row->end - row->start,
					   page_name(page, row->label), row->state };

		if (!previous || track_order(previous) != track_order(row))
			rows = start_track(page, tracks, moment, row);
		page_append_integers(page, rows, values, row->kind == TRACK_STATES ? 4 : 3);
		previous = row;
	}
	return window->rows.kept.count + ROWS_FOR_A_HEADING * (json_array_size(tracks) + 1);
}

static int compare_starts(const void *a, const void *b)
{
	const struct window *left = a, *right = b;

	return (left->moment->from > right->moment->from) -
	       (left->moment->from < right->moment->from);
}

static int compare_ranks(const void *a, const void *b)
{
	const struct window *left = a, *right = b;

	return (left->moment > right->moment) - (left->moment < right->moment);
}

static void open_windows(struct window *windows, const struct moment *moments, size_t count)
{
	const size_t share = MIN(ROWS_IN_ALL / MIN(count, SURE_TIMELINES), ROWS_IN_ONE);
	int64_t reach = INT64_MIN;

	for (size_t i = 0; i < count; i++)
		windows[i] = (struct window){
			.moment = &moments[i],
			.rows = { .most = i < SURE_TIMELINES ? share : ROWS_IN_OTHERS,
				  .item_size = sizeof(struct row) },
		};
	qsort(windows, count, sizeof(*windows), compare_starts);
	for (size_t i = 0; i < count; i++)
		windows[i].reach = reach = MAX(reach, windows[i].moment->to);
}

static void close_windows(struct page *page, struct window *windows, size_t count)
{
	size_t used = 0, added = 0;
	uint64_t omitted = 0;

	qsort(windows, count, sizeof(*windows), compare_ranks);
	for (struct window *window = windows; window < windows + count; window++) {
		if (used < ROWS_IN_ALL || added < SURE_TIMELINES) {
			used += add_timeline(page, window);
			omitted += window->rows.offered - window->rows.kept.count;
			added++;
		}
		greatest_finish(&window->rows);
	}
	if (added < count)
		page_omit(page, "The timelines of %zu late frames after the worst %zu.",
			  count - added, added);
	if (omitted)
		page_omit(page, "The %" PRIu64 " shortest items of crowded timelines.", omitted);
}

static void show_threads(struct collector *collector, const struct moment *moment)
{
	for (size_t i = 0; i < moment->thread_count; i++) {
		bool *is_shown =
			array_at(&collector->is_shown, moment->threads[i]->index, collector->error);

		if (is_shown)
			*is_shown = true;
	}
}

void page_add_timelines(struct page *page, const struct moment *moments, size_t count)
{
	struct error *error = page->document.error;
	struct collector collector = {
		.sink = { .zone = take_zone,
			  .stretch = take_stretch,
			  .job = take_job,
			  .vblank = take_vblank,
			  .flip = take_flip,
			  .gap = take_gap },
		.windows = allocate(count, sizeof(struct window), error),
		.count = count,
		.error = error,
	};

	if (!collector.windows)
		return;
	open_windows(collector.windows, moments, count);
	for (size_t i = 0; i < count; i++)
		show_threads(&collector, &moments[i]);
	trace_read(page->request->trace, &collector.sink, &KEEP_EVERYTHING);
	close_windows(page, collector.windows, count);
	if (collector.wide_rows > MOST_WIDE_ROWS)
		page_omit(page,
			  "%" PRIu64
			  " zones that last across many late frames, except at their start.",
			  collector.wide_rows - MOST_WIDE_ROWS);
	free(collector.is_shown.items);
	free(collector.windows);
}
