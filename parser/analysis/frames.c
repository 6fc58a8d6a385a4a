/* The first pass: chooses the source, sets the frames aside and summarises their lengths. */
#include "parser/analysis/frame_budget.h"

const char *frame_part_name(enum frame_part part)
{
	static const char *const names[] = {
		[PART_RUNNING] = "running", [PART_RUNNABLE] = "runnable",
		[PART_BLOCKED] = "blocked", [PART_SLEEP] = "sleep",
		[PART_IO] = "io",	    [PART_GPU] = "gpu",
		[PART_UNKNOWN] = "unknown",
	};

	return names[part];
}

const char *frame_cause_name(enum frame_cause cause)
{
	static const char *const names[] = {
		[CAUSE_CPU] = "cpu",	     [CAUSE_PREEMPTED] = "preempted",
		[CAUSE_BLOCKED] = "blocked", [CAUSE_SLEEP] = "sleep",
		[CAUSE_IO] = "io",	     [CAUSE_MEMORY] = "memory",
		[CAUSE_GPU] = "gpu",	     [CAUSE_GPU_QUEUE] = "gpu-queue",
		[CAUSE_UNKNOWN] = "unknown",
	};

	return names[cause];
}

const char *budget_origin_name(enum budget_origin origin)
{
	static const char *const names[] = {
		[BUDGET_GIVEN] = "given",
		[BUDGET_DISPLAY] = "display",
		[BUDGET_MEDIAN] = "median",
	};

	return names[origin];
}

static void store_frame(struct frame_cutter *cutter, const struct frame_span *span)
{
	struct frame_store *store = container_of(cutter, struct frame_store, cutter);
	struct set_facts *set = array_at(&store->sets, span->set->index, store->error);
	const int64_t length = MIN(span->end - span->start, TIME_LIMIT);
	const bool selected = span->start <= store->filter.to && span->end >= store->filter.from;

	if (!set || !filter_keeps_thread(&store->filter, span->thread))
		return;
	*(struct stored_frame *)stash_claim(&store->stash, sizeof(struct stored_frame)) =
		(struct stored_frame){ *span, selected };
	set->draft.set = span->set;
	set->draft.count += selected;
	set->draft.incomplete += selected && !span->complete;
	if (span->complete && !span->is_unfinished)
		distribution_add(&set->all, length, store->error);
	if (span->complete && !span->is_unfinished && selected)
		distribution_add(&set->draft.durations, length, store->error);
}

static void store_period(struct sink *sink, const struct vblank *vblank)
{
	struct frame_store *store = container_of(sink, struct frame_store, cutter.sink);
	struct distribution *periods =
		array_at(&store->periods, vblank->display->index, store->error);

	if (periods && vblank->period != NO_TIME)
		distribution_add(periods, vblank->period, store->error);
}

static void free_store(struct frame_store *store)
{
	if (!store)
		return;
	for (size_t i = 0; i < store->sets.count; i++) {
		distribution_finish(&store->sets.items[i].all);
		distribution_finish(&store->sets.items[i].draft.durations);
	}
	for (size_t i = 0; i < store->periods.count; i++)
		distribution_finish(&store->periods.items[i]);
	free(store->sets.items);
	free(store->periods.items);
	frame_cutter_finish(&store->cutter);
	stash_finish(&store->stash);
	names_finish(&store->names);
	free(store);
}

static struct frame_store *read_source(struct trace *trace, const struct filter *filter,
				       struct frame_source source, struct error *error)
{
	struct frame_store *store = allocate(1, sizeof(*store), error);

	if (!store)
		return NULL;
	*store = (struct frame_store){ .trace = trace, .filter = *filter, .error = error };
	stash_init(&store->stash, error);
	frame_cutter_init(&store->cutter, source, store_frame, error);
	store->cutter.sink.vblank = store_period;
	trace_read(trace, &store->cutter.sink, &KEEP_EVERYTHING);
	return store;
}

/* SOURCE_KIND_COUNT if there are no frames. */
static enum source_kind best_kind(const struct frame_store *store)
{
	enum source_kind best = SOURCE_KIND_COUNT;

	for (size_t i = 0; store && i < store->sets.count; i++)
		if (store->sets.items[i].draft.count)
			best = MIN(best, store->sets.items[i].draft.set->kind);
	return best;
}

static struct frame_store *read_best_source(struct trace *trace, const struct filter *filter,
					    struct frame_source source, struct error *error)
{
	struct frame_store *store;

	source.tries_zones = true;
	store = read_source(trace, filter, source, error);
	if (source.kind != SOURCE_AUTO || best_kind(store) != SOURCE_FLIPS || error->failed)
		return store;
	/* Only when they are asked for do flips learn whom they wake, which is dear. */
	free_store(store);
	source.kind = SOURCE_FLIPS;
	return read_source(trace, filter, source, error);
}

static bool is_main_set(const struct frame_set *set)
{
	return set->kind == SOURCE_MARKS && text_equals(set->name, TEXT(MAIN_FRAME_SET));
}

static int compare_summaries(const void *a, const void *b)
{
	const struct frame_summary *left = a, *right = b;

	if (is_main_set(left->set) != is_main_set(right->set))
		return is_main_set(left->set) ? -1 : 1;
	if (left->count != right->count)
		return left->count > right->count ? -1 : 1;
	return left->set->index < right->set->index ? -1 : 1;
}

static void set_percentiles(struct frame_summary *summary)
{
	struct distribution *durations = &summary->durations;
	const bool any = durations->count;

	summary->median = any ? distribution_percentile(durations, 50) : NO_TIME;
	summary->p95 = any ? distribution_percentile(durations, 95) : NO_TIME;
	summary->p99 = any ? distribution_percentile(durations, 99) : NO_TIME;
	summary->worst = any ? durations->greatest : NO_TIME;
	summary->slowest_percent = any ? distribution_mean_of_greatest(durations, 1) : NO_TIME;
}

bool frames_find(struct frames *frames, struct trace *trace, const struct filter *filter,
		 const struct frame_options *options, struct error *error)
{
	struct frame_store *store = read_best_source(trace, filter, options->source, error);
	enum source_kind kind;

	if (store && options->takes_unfinished)
		frame_cutter_flush(&store->cutter, trace_facts(trace)->end);
	kind = best_kind(store);
	*frames = (struct frames){ .source = options->source, .store = store };
	if (error->failed || kind == SOURCE_KIND_COUNT)
		return !error->failed;
	frames->source.kind = kind;

	for (size_t i = 0; i < store->sets.count; i++) {
		struct frame_summary *draft = &store->sets.items[i].draft;

		if (!draft->count || draft->set->kind != kind)
			continue;
		if (!array_extend(&frames->summaries, error))
			return false;
		frames->summaries.items[frames->summaries.count - 1] = *draft;
		*draft = (struct frame_summary){ 0 };
	}
	array_sort(&frames->summaries, compare_summaries);
	for (size_t i = 0; i < frames->summaries.count; i++) {
		struct frame_summary *summary = &frames->summaries.items[i];
		struct set_facts *set = &store->sets.items[summary->set->index];

		summary->place = i;
		set->summary = summary;
		set_percentiles(summary);
		frame_budget_set(store, set, options->budget);
	}
	return true;
}

struct frame_reader frame_reader_open(struct frame_store *store, uint64_t from, uint64_t to)
{
	return (struct frame_reader){
		.store = store,
		.stash = { &store->stash, from, .end = MIN(to, stash_size(&store->stash)) },
		.position = from,
	};
}

bool frame_reader_next(struct frame_reader *reader, struct frame *frame)
{
	const struct frame_store *store = reader->store;
	const struct stored_frame *stored;

	while (!store->error->failed && (stored = stash_take(&reader->stash, sizeof(*stored)))) {
		const struct frame_summary *summary =
			store->sets.items[stored->span.set->index].summary;
		const int64_t length = stored->span.end - stored->span.start;

		reader->position += sizeof(*stored);
		if (summary) {
			*frame = (struct frame){ stored->span, summary,
						 .parts[PART_UNKNOWN] = length,
						 .late = length > summary->late_after };
			/* Whose flips they are is learnt only after the first. */
			if (!frame->span.thread)
				frame->span.thread = summary->set->thread;
			reader->selected = stored->selected;
			return true;
		}
	}
	return false;
}

void frame_reader_close(struct frame_reader *reader)
{
	free(reader->stash.window);
}

bool frames_list(struct frames *frames, frame_visit *visit, void *context)
{
	struct frame_reader reader = frame_reader_open(frames->store, 0, UINT64_MAX);

	for (struct frame frame; frame_reader_next(&reader, &frame);)
		if (reader.selected)
			visit(context, &frame);
	frame_reader_close(&reader);
	return !frames->store->error->failed;
}

void frames_finish(struct frames *frames)
{
	for (size_t i = 0; i < frames->summaries.count; i++) {
		distribution_finish(&frames->summaries.items[i].durations);
		free(frames->summaries.items[i].recurrences.items);
	}
	free(frames->summaries.items);
	free_store(frames->store);
}
