#include "analysis/frames/verdicts/recurrence.h"

#define MAX_HITCHES 4096
#define LEAST_HITCHES 4

/* A run of late frames with one culprit. */
struct hitch {
	int64_t time;
	uint64_t last_index;
	enum frame_cause cause;
	struct text culprit;
};

static int compare_culprits(const struct hitch *left, const struct hitch *right)
{
	const int order = memcmp(left->culprit.data, right->culprit.data,
				 MIN(left->culprit.length, right->culprit.length));

	if (left->cause != right->cause)
		return left->cause < right->cause ? -1 : 1;
	return order ? order
		     : (left->culprit.length > right->culprit.length) -
			       (left->culprit.length < right->culprit.length);
}

static int compare_hitches(const void *a, const void *b)
{
	const struct hitch *left = a, *right = b;
	const int order = compare_culprits(left, right);

	return order ? order : (left->time > right->time) - (left->time < right->time);
}

void hitches_add(struct hitches *hitches, const struct frame *frame, struct error *error)
{
	const struct hitch hitch = { frame->span.start, frame->span.index, frame->verdict->cause,
				     frame->verdict->culprit };
	const size_t count = hitches->hitches.count;
	struct hitch *last = count ? &hitches->hitches.items[count - 1] : NULL;

	if (last && last->last_index + 1 == hitch.last_index && !compare_culprits(last, &hitch))
		last->last_index++;
	else if (count < MAX_HITCHES && (last = array_push(&hitches->hitches, error)))
		*last = hitch;
}

/* The mean of the intervals near their median, if three in four are; else 0. */
static int64_t steady_interval(const struct hitch *hitches, size_t count, int64_t budget,
			       struct error *error)
{
	struct distribution intervals = { 0 };
	int64_t median, tolerance, total = 0, near = 0;

	if (count < LEAST_HITCHES)
		return 0;
	for (size_t i = 1; i < count; i++)
		distribution_add(&intervals, hitches[i].time - hitches[i - 1].time, error);
	median = error->failed ? 0 : distribution_percentile(&intervals, 50);
	distribution_finish(&intervals);

	/* A timer's hitch lands in whichever frame is under way. */
	tolerance = MAX(median / 30, MIN(budget + budget / 4, median / 8));
	for (size_t i = 1; i < count; i++) {
		const int64_t interval = hitches[i].time - hitches[i - 1].time;

		if (llabs(interval - median) <= tolerance) {
			total += interval;
			near++;
		}
	}
	return near && 4 * (size_t)near >= 3 * (count - 1) ? total / near : 0;
}

static void add_recurrence(struct frame_summary *summary, struct recurrence recurrence,
			   struct error *error)
{
	if (recurrence.period && array_extend(&summary->recurrences, error))
		summary->recurrences.items[summary->recurrences.count - 1] = recurrence;
}

void hitches_finish(struct hitches *hitches, struct frame_summary *summary, struct error *error)
{
	const struct hitch *all = hitches->hitches.items;
	const size_t count = hitches->hitches.count;
	const int64_t overall = steady_interval(all, count, summary->budget, error);

	array_sort(&hitches->hitches, compare_hitches);
	for (size_t first = 0, last = 0; first < count; first = last) {
		while (last < count && !compare_culprits(&all[first], &all[last]))
			last++;
		add_recurrence(summary,
			       (struct recurrence){ steady_interval(all + first, last - first,
								    summary->budget, error),
						    last - first, all[first].cause,
						    all[first].culprit },
			       error);
	}
	if (!summary->recurrences.count)
		add_recurrence(summary,
			       (struct recurrence){ overall, count, CAUSE_COUNT, TEXT("") }, error);
	free(hitches->hitches.items);
}
