#include "analysis/frames/store.h"

/* For a set that shows no pace of its own, beside no display. */
#define ASSUMED_BUDGET (NS_PER_S / 60)
#define MOST_REFRESHES_A_FRAME 4
/* Eight times the distance from the median to a quartile is 5.4 standard deviations. */
#define JITTER_QUARTILES 8
#define LEAST_EXCESS NS_PER_MS

/* How many refreshes `length` is, to within 3%; or 0. */
static int64_t refreshes_in(int64_t length, int64_t period)
{
	const int64_t count = period ? (length + period / 2) / period : 0;

	return count <= MOST_REFRESHES_A_FRAME && llabs(length - count * period) <= length / 33
		       ? count
		       : 0;
}

/* 0 for a display whose refresh rate varies. */
static int64_t steady_period(struct distribution *periods)
{
	const int64_t median = periods->count ? distribution_percentile(periods, 50) : 0;

	if (!median || distribution_percentile(periods, 90) - distribution_percentile(periods, 10) >
			       median / 20)
		return 0;
	return median;
}

/* The longest period that frames of that length follow, or 0. Any will do for a length of 0. */
static int64_t followed_period(struct frame_store *store, int64_t median)
{
	int64_t best = 0;

	for (size_t i = 0; i < store->periods.count; i++) {
		const int64_t period = steady_period(&store->periods.items[i]);

		if (period > best && (!median || refreshes_in(median, period)))
			best = period;
	}
	return best;
}

/* Hitches widen one side, and the short frames that catch up after them the other. */
static int64_t jitter_of(int64_t low, int64_t median, int64_t high)
{
	return JITTER_QUARTILES * MIN(MIN(high - median, median - low), median / 8);
}

static int64_t late_after_median(int64_t median, int64_t jitter)
{
	return median + MAX(MAX(jitter, median / 4), LEAST_EXCESS);
}

void slow_run_set_pace(struct slow_run *run, struct distribution *lengths)
{
	const int64_t low = distribution_percentile(lengths, 25),
		      high = distribution_percentile(lengths, 75);

	run->median = distribution_percentile(lengths, 50);
	run->late_after = late_after_median(run->median, jitter_of(low, run->median, high));
	run->usual_from = low - low / 50;
	run->usual_to = high + high / 50;
}

void frame_budget_set(struct frame_store *store, struct set_facts *set)
{
	const int64_t given = store->options.budget, cap = store->options.late_beyond;
	struct distribution *lengths = set->lengths.count ? &set->lengths : &set->doubtful;
	const int64_t low = lengths->count ? distribution_percentile(lengths, 25) : 0,
		      median = lengths->count ? distribution_percentile(lengths, 50) : 0,
		      high = lengths->count ? distribution_percentile(lengths, 75) : 0;
	const int64_t jitter = jitter_of(low, median, high);
	const int64_t period = set->set->has_pauses ? 0 : followed_period(store, median);

	if (given) {
		set->budget_origin = BUDGET_GIVEN;
		set->budget = set->late_after = given;
		/* A program that is paced at the budget has half its frames just over it. */
		if (llabs(median - given) <= given / 20)
			set->late_after += MIN(MAX(jitter, given / 10), given / 2);
	} else if (set->set->deadline) {
		set->budget_origin = BUDGET_DISPLAY;
		set->budget = set->late_after = set->set->deadline;
	} else if (period) {
		const int64_t refreshes = refreshes_in(low, period);

		set->budget_origin = BUDGET_DISPLAY;
		set->budget = period * MAX(refreshes ? refreshes : refreshes_in(median, period), 1);
		set->late_after = set->budget + MAX(period / 2, MIN(jitter, median / 2));
	} else if (lengths->count) {
		set->budget_origin = BUDGET_MEDIAN;
		set->budget = MAX(median, 1);
		set->late_after = late_after_median(median, jitter);
	} else {
		set->budget_origin = BUDGET_ASSUMED;
		set->budget = ASSUMED_BUDGET;
		set->late_after = ASSUMED_BUDGET + ASSUMED_BUDGET / 2;
	}
	if (cap) {
		set->late_after = MIN(set->late_after, cap);
		set->budget = MIN(set->budget, cap);
	}

	set->usual_from = low - low / 50;
	set->usual_to = median + median / 50;
	/* Where most frames are late, those that are not show what the program can do. */
	if (median > set->late_after && distribution_percentile(lengths, 10) <= set->late_after) {
		set->usual_from = distribution_percentile(lengths, 5) / 50 * 49;
		set->usual_to = set->late_after;
	}
}
