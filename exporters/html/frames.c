/* The page's frame sets, their plots, and the worst of the late frames. */
#include <inttypes.h>

#include "common/units.h"
#include "exporters/html/greatest.h"
#include "exporters/html/parts.h"

#define MAX_SETS 6
#define POINTS_IN_MAIN_PLOT 16000
#define POINTS_IN_OTHER_PLOTS 2000
#define MAX_LATE_FRAMES 2000

/* A point stands for `stride` frames in a row. */
struct plot {
	json_t *points;
	uint64_t stride, pending;
	int64_t start, longest;
};

struct builder {
	struct page *page;
	struct plot plots[MAX_SETS];
	struct greatest late; /* of moments, which own their frames */
};

static void end_point(struct builder *builder, struct plot *plot)
{
	const int64_t point[] = { (plot->start - builder->page->origin) / NS_PER_US,
				  (plot->longest + NS_PER_US / 2) / NS_PER_US };

	if (plot->pending)
		page_append_integers(builder->page, plot->points, point, ARRAY_SIZE(point));
	plot->pending = 0;
	plot->longest = 0;
}

static void plot_frame(struct builder *builder, const struct frame *frame)
{
	struct plot *plot = &builder->plots[frame->summary->place];

	if (!plot->pending++)
		plot->start = frame->span.start;
	if (!frame->span.lacks_events)
		plot->longest = MAX(plot->longest, frame->span.end - frame->span.start);
	if (plot->pending == plot->stride)
		end_point(builder, plot);
}

static json_t *describe_late(struct page *page, const struct frame *frame)
{
	struct document *document = &page->document;
	const struct frame_span *span = &frame->span;
	const struct verdict *verdict = frame->verdict;
	json_t *object = json_object();

	document_set(document, object, "set", json_integer((json_int_t)frame->summary->place));
	document_set(document, object, "index", json_integer((json_int_t)span->index));
	document_set(document, object, "start", json_integer(span->start - page->origin));
	document_set(document, object, "length", json_integer(span->end - span->start));
	document_set(document, object, "is_unfinished", json_boolean(span->is_unfinished));
	document_set(document, object, "cause", json_string(frame_cause_name(verdict->cause)));
	document_set(document, object, "culprit", document_text(verdict->culprit));
	document_set(document, object, "sentence", document_text(verdict->sentence));
	page_append_integers(page, document_set(document, object, "parts", json_array()),
			     frame->parts, FRAME_PART_COUNT);
	return object;
}

static void keep_late(struct builder *builder, const struct frame *frame)
{
	const int64_t length = frame->span.end - frame->span.start;
	const int64_t margin = MAX(MIN(frame->summary->budget, length), length / 5);
	struct moment *moment = greatest_offer(&builder->late, length - frame->summary->budget,
					       builder->page->document.error);

	if (!moment)
		return;
	json_decref(moment->frame);
	*moment = (struct moment){
		.from = frame->span.start - margin,
		.to = frame->span.end + margin / 2,
		.thread_count = frame->verdict->thread_count,
		.frame = describe_late(builder->page, frame),
	};
	memcpy(moment->threads, frame->verdict->threads, sizeof(moment->threads));
}

static void take_frame(void *context, const struct frame *frame)
{
	if (frame->summary->place >= MAX_SETS)
		return;
	plot_frame(context, frame);
	if (frame->verdict)
		keep_late(context, frame);
}

static void start_set(struct builder *builder, json_t *set, const struct frame_summary *summary)
{
	const uint64_t most = summary->place ? POINTS_IN_OTHER_PLOTS : POINTS_IN_MAIN_PLOT;
	struct document *document = &builder->page->document;
	struct plot *plot = &builder->plots[summary->place];

	plot->stride = (summary->count + most - 1) / most;
	plot->points = document_set(document, set, "points", json_array());
	document_set(document, set, "stride", json_integer((json_int_t)plot->stride));
	document_set(document, set, "name", document_text(summary->set->name));
	document_set(document, set, "source", json_string(source_kind_name(summary->set->kind)));
	document_set(
		document, set, "process",
		document_name(summary->set->thread ? process_name(summary->set->thread) : NULL));
	document_set(document, set, "surface", json_integer(summary->set->surface));
	document_set(document, set, "count", json_integer((json_int_t)summary->count));
	document_set(document, set, "unjudged", json_integer((json_int_t)summary->unjudged));
	document_set(document, set, "budget", json_integer(summary->budget));
	document_set(document, set, "budget_origin",
		     json_string(budget_origin_name(summary->budget_origin)));
	document_set(document, set, "late_after", json_integer(summary->late_after));
	document_set(document, set, "median", document_time(summary->median));
	document_set(document, set, "p95", document_time(summary->p95));
	document_set(document, set, "p99", document_time(summary->p99));
	document_set(document, set, "worst", document_time(summary->worst));
	document_set(document, set, "slowest_percent", document_time(summary->slowest_percent));
	if (plot->stride > 1)
		page_omit(builder->page,
			  "Single frames of set %zu: its plot shows the longest of each %" PRIu64
			  " in a row.",
			  summary->place + 1, plot->stride);
}

static void finish_set(struct builder *builder, json_t *set, const struct frame_summary *summary)
{
	struct document *document = &builder->page->document;
	json_t *causes = document_set(document, set, "late_by_cause", json_object());
	json_t *recurrences = document_set(document, set, "recurrences", json_array());

	end_point(builder, &builder->plots[summary->place]);
	document_set(document, set, "late", json_integer((json_int_t)summary->late));
	for (enum frame_cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (summary->late_by_cause[cause])
			document_set(document, causes, frame_cause_name(cause),
				     json_integer((json_int_t)summary->late_by_cause[cause]));
	for (size_t i = 0; i < summary->recurrences.count; i++) {
		const struct recurrence *recurrence = &summary->recurrences.items[i];
		json_t *row = document_append(document, recurrences, json_object());

		document_set(document, row, "period", json_integer(recurrence->period));
		document_set(document, row, "count", json_integer((json_int_t)recurrence->count));
		document_set(document, row, "culprit", document_text(recurrence->culprit));
	}
}

static void add_late(struct builder *builder)
{
	struct page *page = builder->page;
	struct greatest *late = &builder->late;
	json_t *rows = document_set(&page->document, page->document.root, "late", json_array());
	const size_t count = late->kept.count;
	struct moment *moments =
		count ? allocate(count, sizeof(*moments), page->document.error) : NULL;

	greatest_sort(late);
	for (size_t i = 0; i < count; i++) {
		const struct moment *moment = late->kept.items[i].item;

		document_append(&page->document, rows, moment->frame);
		if (moments)
			moments[i] = *moment;
	}
	if (late->offered > late->kept.count)
		page_omit(page,
			  "%" PRIu64 " late frames after the worst %d; tracemark frames lists all.",
			  late->offered - late->kept.count, MAX_LATE_FRAMES);
	if (count && !page->document.error->failed)
		page_add_timelines(page, moments, count);
	free(moments);
}

void page_add_frames(struct page *page)
{
	struct document *document = &page->document;
	struct builder builder = {
		.page = page,
		.late = { .most = MAX_LATE_FRAMES, .item_size = sizeof(struct moment) },
	};
	json_t *sets = document_set(document, document->root, "sets", json_array());
	struct frames *frames = page->frames;

	if (frames) {
		const struct frame_summary *summaries = frames->summaries.items;
		const size_t count = MIN(frames->summaries.count, MAX_SETS);

		document_set(document, document->root, "has_frames", json_boolean(frames->exist));
		for (size_t i = 0; i < count; i++)
			start_set(&builder, document_append(document, sets, json_object()),
				  &summaries[i]);
		if (count && frames_judge(frames, take_frame, &builder))
			for (size_t i = 0; i < count; i++)
				finish_set(&builder, json_array_get(sets, i), &summaries[i]);
		if (frames->summaries.count > count)
			page_omit(page, "%zu sets of frames after the first %d.",
				  frames->summaries.count - count, MAX_SETS);
	}
	add_late(&builder);
	greatest_finish(&builder.late);
}
