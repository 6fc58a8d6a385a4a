/* Each set's figures, over the frames that the filter selects. */
#include "analysis/frames/store.h"

/* Of one set's frames so far. */
struct changes {
	int64_t last_length, total;
	uint64_t next_index, count;
};

int64_t histogram_bound(const struct frame_summary *summary, size_t bin)
{
	static const double budgets[HISTOGRAM_BINS - 1] = { 0.5, 0.9, 1.1, 1.25, 1.5,
							    2.1, 3.1, 5,   10 };

	return (int64_t)MIN(budgets[bin] * (double)summary->budget, (double)TIME_LIMIT);
}

static void add_frame(struct frame_store *store, const struct frame *frame, struct changes *changes)
{
	const struct frame_span *span = &frame->span;
	const struct set_facts *set = &store->sets.items[span->set->index];
	struct frame_summary *summary = set->summary;
	const int64_t length = MIN(span->end - span->start, TIME_LIMIT);
	struct slow_run *run = frame->slow_run ? slow_run_of(set, span->index) : NULL;
	size_t bin = 0;

	summary->count++;
	summary->unjudged += span->lacks_events;
	summary->unfinished += span->is_unfinished;
	if (span->lacks_events)
		return;
	distribution_add(&summary->durations, length, store->error);
	while (bin < HISTOGRAM_BINS - 1 && length >= histogram_bound(summary, bin))
		bin++;
	summary->histogram[bin]++;
	summary->idle = saturating_add(summary->idle, frame->left_out);
	summary->longest_idle = MAX(summary->longest_idle, frame->left_out);

	summary->lost = saturating_add(summary->lost, frame->cost);
	if (run) {
		const int64_t cost = MAX(length - frame->cost - set->budget, 0);

		run->count++;
		run->cost = saturating_add(run->cost, cost);
		summary->lost = saturating_add(summary->lost, cost);
	}
	if (span->index && span->index == changes->next_index) {
		changes->total =
			saturating_add(changes->total, llabs(length - changes->last_length));
		changes->count++;
	}
	changes->next_index = span->index + 1;
	changes->last_length = length;
}

static void set_figures(struct frame_summary *summary, const struct changes *changes)
{
	struct distribution *durations = &summary->durations;
	const bool any = durations->count;

	summary->median = any ? distribution_percentile(durations, 50) : NO_TIME;
	summary->p95 = any ? distribution_percentile(durations, 95) : NO_TIME;
	summary->p99 = any ? distribution_percentile(durations, 99) : NO_TIME;
	summary->worst = any ? durations->greatest : NO_TIME;
	summary->slowest_percent = any ? distribution_mean_of_greatest(durations, 100) : NO_TIME;
	summary->slowest_permille = any ? distribution_mean_of_greatest(durations, 1000) : NO_TIME;
	summary->mean_change = changes->count ? changes->total / (int64_t)changes->count : NO_TIME;
}

/* Of the processes that the filter keeps, the main ones are those nearest to the command. */
static void open_summaries(struct frames *frames)
{
	struct frame_store *store = frames->store;
	uint32_t nearest = 0;

	for (size_t i = 0; i < store->used.count; i++) {
		struct set_facts *set = store->used.items[i];

		if (filter_keeps_thread(&store->filter, set->set->thread))
			nearest = MAX(nearest, set->nearness);
		set->summary = &frames->summaries.items[i];
		*set->summary = (struct frame_summary){
			.set = set->set,
			.is_main = set->leads_process && set->nearness == nearest,
			.budget = set->budget,
			.budget_origin = set->budget_origin,
			.late_after = set->late_after,
			.slow_runs = set->slow_runs.items,
			.slow_run_count = set->slow_runs.count,
		};
	}
}

static void keep_selected(struct frames *frames, const struct changes *changes)
{
	for (size_t i = 0; i < frames->store->used.count; i++) {
		struct set_facts *set = frames->store->used.items[i];
		const struct frame_summary summary = *set->summary;

		set->summary = NULL;
		if (!summary.count)
			continue;
		set->summary = &frames->summaries.items[frames->summaries.count];
		*set->summary = summary;
		set->summary->place = frames->summaries.count++;
		if (!frames->store->error->failed)
			set_figures(set->summary, &changes[set->set->index]);
	}
}

void frames_summarise(struct frames *frames)
{
	struct frame_store *store = frames->store;
	struct changes *changes = allocate(store->sets.count, sizeof(*changes), store->error);
	struct frame_reader reader = frame_reader_open(store, 0, UINT64_MAX);

	if (changes && array_reserve(&frames->summaries, store->used.count, store->error)) {
		open_summaries(frames);
		for (struct frame frame; frame_reader_next(&reader, &frame);)
			if (reader.selected)
				add_frame(store, &frame, &changes[frame.span.set->index]);
		keep_selected(frames, changes);
	}
	frame_reader_close(&reader);
	free(changes);
}

void summary_add_balance(struct frame_summary *summary, const struct frame *frame,
			 struct error *error)
{
	summary->by_bound[frame->bound]++;
	summary->dropped += frame->is_dropped;
	summary->shown_unevenly += frame->is_shown_unevenly;
	if (frame->gpu_busy != NO_TIME)
		distribution_add(&summary->gpu_busy, frame->gpu_busy, error);
	if (frame->until_displayed != NO_TIME)
		distribution_add(&summary->until_displayed, frame->until_displayed, error);
}
