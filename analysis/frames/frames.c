/* The first pass: chooses the source, sets the frames aside and summarises their lengths. */
#include "analysis/frames/store.h"
#include "analysis/frames/stored.h"

/* With more idle time than this, a frame says nothing of its set's pace. */
#define MOST_IDLE_WHEN_PACED (50 * NS_PER_MS)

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
		[CAUSE_CPU] = "cpu",
		[CAUSE_PREEMPTED] = "preempted",
		[CAUSE_BLOCKED] = "blocked",
		[CAUSE_SLEEP] = "sleep",
		[CAUSE_IO] = "io",
		[CAUSE_MEMORY] = "memory",
		[CAUSE_GPU] = "gpu",
		[CAUSE_GPU_QUEUE] = "gpu-queue",
		[CAUSE_THROTTLED] = "throttled",
		[CAUSE_INTERRUPTS] = "interrupts",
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
		[BUDGET_ASSUMED] = "assumed",
	};

	return names[origin];
}

static int64_t length_of(const struct frame_span *span)
{
	return MIN(span->end - span->start, TIME_LIMIT);
}

static void store_frame(struct frame_cutter *cutter, const struct frame_span *span)
{
	struct frame_store *store = container_of(cutter, struct frame_store, cutter);
	struct set_facts *set = array_at(&store->sets, span->set->index, store->error);

	if (!set)
		return;
	*(struct frame_span *)spill_claim(&store->spill, sizeof(*span)) = *span;
	set->set = span->set;
	if (span->is_unfinished || span->idle.total > MOST_IDLE_WHEN_PACED)
		return;
	if (!span->lacks_events)
		distribution_add(&set->lengths, length_of(span), store->error);
	else if (!set->lengths.count)
		distribution_add(&set->doubtful, length_of(span), store->error);
}

static void note_open_zone(struct sink *sink, const struct zone *zone)
{
	struct frame_store *store = container_of(sink, struct frame_store, cutter.sink);
	struct open_zone_start *open =
		zone->is_unfinished
			? array_at(&store->open_zones, zone->thread->index, store->error)
			: NULL;

	if (open && (!open->exists || zone->start > open->time))
		*open = (struct open_zone_start){ true, zone->start };
	if (store->cut_at_zone)
		store->cut_at_zone(sink, zone);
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
		distribution_finish(&store->sets.items[i].lengths);
		distribution_finish(&store->sets.items[i].doubtful);
		free(store->sets.items[i].slow_runs.items);
	}
	for (size_t i = 0; i < store->periods.count; i++)
		distribution_finish(&store->periods.items[i]);
	free(store->sets.items);
	free(store->used.items);
	free(store->periods.items);
	free(store->open_zones.items);
	frame_cutter_finish(&store->cutter);
	spill_finish(&store->spill);
	map_finish(&store->judgements);
	names_finish(&store->names);
	free(store);
}

static struct frame_store *create_store(struct trace *trace, struct frame_source source,
					struct error *error)
{
	struct frame_store *store = allocate(1, sizeof(*store), error);
	struct sink *sink;

	if (!store)
		return NULL;
	*store = (struct frame_store){ .trace = trace, .error = error };
	spill_init(&store->spill, error);
	frame_cutter_init(&store->cutter, source, store_frame, error);
	sink = &store->cutter.sink;
	sink->vblank = store_period;
	store->cutter.lossless_until = trace_facts(trace)->lossless_until;
	store->cut_at_zone = sink->zone;
	sink->zone = note_open_zone;
	return store;
}

static void choose_sets(struct frame_store *store)
{
	if (!store->error->failed) {
		frame_store_unfinished(store);
		frame_sets_choose(store);
	}
}

/* Idle time, and whose a flip is, are dear to learn. So that waits until a set needs it. */
static bool subscribe_again_if_on_demand(struct frames *frames)
{
	struct frame_store *store = frames->store;
	struct frame_source source = store->cutter.source;

	if (source.kind == SOURCE_FLIPS)
		return false;
	for (size_t i = 0; i < store->used.count; i++) {
		const struct frame_set *set = store->used.items[i]->set;

		source.finds_idle |= set->is_on_demand;
		if (set->kind == SOURCE_FLIPS)
			source.kind = SOURCE_FLIPS;
	}
	if (!source.finds_idle || !(store = create_store(store->trace, source, store->error)))
		return false;
	store->filter = frames->store->filter;
	store->options = frames->store->options;
	free_store(frames->store);
	frames->store = store;
	trace_subscribe(store->trace, &store->cutter.sink, &KEEP_EVERYTHING);
	return true;
}

struct sink *frames_open(struct frames *frames, struct trace *trace, const struct filter *filter,
			 const struct frame_options *options, struct error *error)
{
	struct frame_source source = options->source;

	source.tries_zones = true;
	*frames = (struct frames){ .source = options->source,
				   .store = create_store(trace, source, error) };
	if (!frames->store)
		return NULL;
	frames->store->filter = *filter;
	frames->store->options = *options;
	return &frames->store->cutter.sink;
}

/* Returns true if the frames have subscribed to another pass. */
static bool end_first_pass(struct frames *frames)
{
	if (stored_frames_load(frames->store))
		return false;
	choose_sets(frames->store);
	return subscribe_again_if_on_demand(frames);
}

static bool settle_chosen_sets(struct frames *frames)
{
	struct frame_store *store = frames->store;
	struct error *error = store->error;

	if (error->failed)
		return false;
	for (size_t i = 0; i < store->used.count; i++) {
		frames->exist |= store->used.items[i]->set->count > 0;
		if (!store->used.items[i]->has_stored_budget)
			frame_budget_set(store, store->used.items[i]);
	}
	/* Whoever sets the bound wants every frame beyond it. */
	if (!store->options.late_beyond)
		frame_find_slow_runs(store);
	frames_summarise(frames);
	return !error->failed;
}

bool frames_settle_twins(struct frames *frames, struct frames *twin)
{
	const bool reads_again = end_first_pass(frames);
	const bool twin_reads_again = twin && end_first_pass(twin);

	if (reads_again || twin_reads_again)
		trace_read_subscribed(frames->store->trace);
	if (reads_again)
		choose_sets(frames->store);
	if (twin_reads_again)
		choose_sets(twin->store);
	return settle_chosen_sets(frames) && (!twin || settle_chosen_sets(twin));
}

bool frames_settle(struct frames *frames)
{
	return frames_settle_twins(frames, NULL);
}

bool frames_find(struct frames *frames, struct trace *trace, const struct filter *filter,
		 const struct frame_options *options, struct error *error)
{
	struct sink *sink = frames_open(frames, trace, filter, options, error);

	return sink && trace_read(trace, sink, &KEEP_EVERYTHING) && frames_settle(frames);
}

struct frame_reader frame_reader_open(struct frame_store *store, uint64_t from, uint64_t to)
{
	return (struct frame_reader){
		.store = store,
		.spill = { &store->spill, from, .end = MIN(to, spill_size(&store->spill)) },
		.position = from,
	};
}

/* Keeps the work before or after the idle time, whichever is longer, and at least one budget. */
static void leave_out_idle(struct frame_span *span, int64_t budget)
{
	const int64_t before = span->idle.from - span->start, after = span->end - span->idle.until;

	if (after > before) {
		span->start = span->end - MAX(after, budget);
	} else {
		span->end = span->start + MAX(before, budget);
		span->is_unfinished = false;
	}
}

static void set_lateness(struct frame *frame, const struct set_facts *set)
{
	const struct slow_run *run = slow_run_of(set, frame->span.index);
	const int64_t length = frame->span.lacks_events ? 0 : length_of(&frame->span);
	const int64_t pace = run ? run->median : set->budget;
	const bool is_given = set->budget_origin == BUDGET_GIVEN;

	frame->slow_run = run;
	frame->is_hitch = length > MAX(run ? run->late_after : 0, set->late_after);
	frame->late = is_given ? length > set->late_after : frame->is_hitch;
	frame->budget = is_given ? set->budget : pace;
	frame->cost = frame->is_hitch ? length - pace : 0;
}

static bool fired_trigger(const struct trace_facts *facts, const struct frame_span *span)
{
	for (size_t i = 0; i < facts->triggers.count; i++)
		if (facts->triggers.items[i].kind == TRIGGER_FRAME &&
		    facts->triggers.items[i].start == span->start)
			return true;
	return false;
}

/* A frame that never ended counts only once it is known to be too long. */
static bool is_past_bound(const struct frame_store *store, const struct frame *frame)
{
	const int64_t bound = store->options.unfinished_beyond;

	return frame->late || (bound && length_of(&frame->span) > bound) ||
	       fired_trigger(trace_facts(store->trace), &frame->span);
}

bool frame_reader_next(struct frame_reader *reader, struct frame *frame)
{
	const struct frame_store *store = reader->store;
	struct frame_span *span = &frame->span;
	const struct frame_span *stored;

	while (!store->error->failed && (stored = spill_take(&reader->spill, sizeof(*stored)))) {
		const struct set_facts *set = &store->sets.items[stored->set->index];

		reader->position += sizeof(*stored);
		if (!set->is_used)
			continue;
		*frame = (struct frame){ .span = *stored,
					 .summary = set->summary,
					 .gpu_busy = NO_TIME,
					 .until_displayed = NO_TIME };
		if (!span->lacks_events && length_of(span) > set->late_after &&
		    span->idle.total >= set->budget)
			leave_out_idle(span, set->budget);
		frame->left_out = stored->is_unfinished ? 0 : length_of(stored) - length_of(span);
		frame->parts[PART_UNKNOWN] = span->end - span->start;
		set_lateness(frame, set);
		if (stored->is_unfinished && !is_past_bound(store, frame))
			continue;
		/* Whose flips they are is learnt only after the first. */
		if (!span->thread)
			span->thread = span->set->thread;
		reader->selected = span->start <= store->filter.to &&
				   span->end >= store->filter.from &&
				   filter_keeps_thread(&store->filter, span->thread);
		return true;
	}
	return false;
}

void frame_reader_close(struct frame_reader *reader)
{
	free(reader->spill.window);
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
	frames_end_judging(frames);
	for (size_t i = 0; i < frames->summaries.count; i++) {
		distribution_finish(&frames->summaries.items[i].durations);
		distribution_finish(&frames->summaries.items[i].gpu_busy);
		distribution_finish(&frames->summaries.items[i].until_displayed);
		free(frames->summaries.items[i].recurrences.items);
	}
	free(frames->summaries.items);
	free(frames->causes.items);
	free(frames->comparison.items);
	free_store(frames->store);
}
