/* Finds the runs of seconds in which every frame is slow, as in a heavier scene. */
#include "analysis/frames/store.h"

#define SHORTEST_RUN (2 * NS_PER_S)
#define FEWEST_FRAMES 20
/* This many frames in a row that are not slow end a run. */
#define FRAMES_THAT_END 3

/* The slow frames of one set so far. Starts zeroed. */
struct draft {
	struct slow_run run;
	struct distribution lengths;
	uint64_t late;
};

static void close_draft(struct frame_store *store, struct set_facts *set, struct draft *draft)
{
	struct slow_run *run = &draft->run;
	const uint64_t slow = draft->lengths.count, all = run->last - run->first + 1;

	if (slow >= FEWEST_FRAMES && 5 * slow >= 4 * all && 3 * draft->late >= all &&
	    !store->error->failed) {
		slow_run_set_pace(run, &draft->lengths);
		run->index = store->slow_run_count;
		if (run->median >= SHORTEST_RUN / (int64_t)slow &&
		    array_extend(&set->slow_runs, store->error)) {
			set->slow_runs.items[set->slow_runs.count - 1] = *run;
			store->slow_run_count++;
		}
	}
	distribution_finish(&draft->lengths);
	*draft = (struct draft){ 0 };
}

static void add_frame(struct frame_store *store, struct draft *draft, const struct frame *frame)
{
	const struct frame_span *span = &frame->span;
	struct set_facts *set = &store->sets.items[span->set->index];
	const int64_t length = span->end - span->start;

	if (set->has_stored_budget)
		return;
	/* A scene near the bound has frames on both sides of it, so slow begins below late. */
	if (!frame_is_complete(span) || length <= set->budget + (set->late_after - set->budget) / 2)
		return;
	if (draft->lengths.count && span->index - draft->run.last > FRAMES_THAT_END)
		close_draft(store, set, draft);
	if (!draft->lengths.count)
		draft->run = (struct slow_run){ .start = span->start, .first = span->index };
	draft->run.end = span->end;
	draft->run.last = span->index;
	draft->late += length > set->late_after;
	distribution_add(&draft->lengths, MIN(length, TIME_LIMIT), store->error);
}

void frame_find_slow_runs(struct frame_store *store)
{
	struct draft *drafts = allocate(store->sets.count, sizeof(*drafts), store->error);
	struct frame_reader reader = frame_reader_open(store, 0, UINT64_MAX);

	for (struct frame frame; drafts && frame_reader_next(&reader, &frame);)
		add_frame(store, &drafts[frame.span.set->index], &frame);
	for (size_t i = 0; drafts && i < store->sets.count; i++)
		close_draft(store, &store->sets.items[i], &drafts[i]);
	frame_reader_close(&reader);
	free(drafts);
}

struct slow_run *slow_run_of(const struct set_facts *set, uint64_t index)
{
	size_t low = 0, high = set->slow_runs.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		struct slow_run *run = &set->slow_runs.items[middle];

		if (index < run->first)
			high = middle;
		else if (index > run->last)
			low = middle + 1;
		else
			return run;
	}
	return NULL;
}
