#include "analysis/frames/verdicts/blame.h"

/* A sleep that is less than this share of a usual frame's budget does not pace it. */
#define LEAST_PACING_SHARE 50

const struct thread *reason_culprit(const struct reason *reason)
{
	const enum frame_cause cause = reason_cause(reason);

	if (cause == CAUSE_BLOCKED)
		return reason->chain[reason->length - 1];
	return cause == CAUSE_IO ? NULL : reason->rival;
}

static bool is_pacing(const struct share *place, int64_t budget)
{
	return reason_is_idle(&place->reason) && (place->reason.activity == AWAITING_DISPLAY ||
						  place->usual >= budget / LEAST_PACING_SHARE);
}

/*
 * A frame that misses its slot by a little waits for the next one, so the wait that paces it
 * grows by up to a whole budget. That is an effect, if other growth used up the usual slack.
 */
static void excuse_pacing(struct breakdown *breakdown, int64_t budget)
{
	int64_t other_growth = 0;

	for (size_t i = 0; i < breakdown->shares.count; i++) {
		const struct share *place = breakdown->shares.items[i];

		if (place->kind == SHARE_PLACE && !is_pacing(place, budget))
			other_growth += place->growth;
	}
	for (size_t i = 0; i < breakdown->shares.count; i++) {
		struct share *place = breakdown->shares.items[i];
		/* A display takes its picture some time before the refresh. */
		const int64_t slack = place->reason.activity == AWAITING_DISPLAY
					      ? place->usual / 2
					      : place->usual / 10 * 9;

		if (place->kind == SHARE_PLACE && is_pacing(place, budget) &&
		    other_growth >= MAX(slack, budget / LEAST_PACING_SHARE))
			place->growth = MAX(place->growth - budget, 0);
	}
}

/*
 * On a busy machine, a zone that does more also waits for the CPU more: with one rival, for as long
 * again. So where its own growth would have made the frame late, that much preemption is an effect.
 */
static void excuse_exposure(struct breakdown *breakdown, int64_t margin)
{
	const struct share *worst = NULL;

	for (size_t i = 0; i < breakdown->shares.count; i++) {
		const struct share *place = breakdown->shares.items[i];

		if (place->kind == SHARE_PLACE &&
		    (place->cause == CAUSE_CPU || place->cause == CAUSE_IO) &&
		    place->growth > (worst ? worst->growth : margin))
			worst = place;
	}
	for (size_t i = 0; worst && i < breakdown->shares.count; i++) {
		struct share *place = breakdown->shares.items[i];

		if (place->kind == SHARE_PLACE && place->cause == CAUSE_PREEMPTED &&
		    place->reason.zone == worst->reason.zone)
			place->excused = MIN(place->growth, worst->growth);
	}
}

static void set_growth(struct breakdown *breakdown)
{
	for (size_t i = 0; i < breakdown->shares.count; i++) {
		struct share *share = breakdown->shares.items[i];

		share->growth = MAX(share->amount - share->usual, 0);
	}
}

/* Everything counts in full, except idling, which counts only if the rest would have fitted. */
static void set_growth_from_nothing(struct breakdown *breakdown, int64_t budget)
{
	int64_t busy = 0;

	for (size_t i = 0; i < breakdown->shares.count; i++) {
		const struct share *share = breakdown->shares.items[i];

		if (share->kind == SHARE_PLACE && !reason_is_idle(&share->reason))
			busy += share->amount;
	}
	for (size_t i = 0; i < breakdown->shares.count; i++) {
		struct share *share = breakdown->shares.items[i];

		share->growth = busy > budget && reason_is_idle(&share->reason) ? 0 : share->amount;
	}
}

static bool counts_for(const struct share *share, enum frame_cause cause)
{
	return share->kind == SHARE_DETAIL && share->cause == cause && share->parent->growth;
}

/* Details with the same value here have the same culprit. */
static uintptr_t culprit_identity(const struct share *detail)
{
	const struct thread *thread = reason_culprit(&detail->reason);

	if (thread)
		return thread->name ? (uintptr_t)thread->name : (uintptr_t)thread;
	return detail->cause == CAUSE_UNKNOWN ? detail->reason.activity
					      : (uintptr_t)detail->reason.zone;
}

/* The detail that grew most, of the culprit whose details together grew most. */
static const struct share *worst_detail(const struct breakdown *breakdown, enum frame_cause cause)
{
	struct suspect {
		int64_t growth;
		const struct share *worst;
	} *suspects = allocate(breakdown->shares.count, sizeof(*suspects), breakdown->error),
	  *best = NULL;
	const struct share *worst;
	struct map by_identity = { 0 };

	for (size_t i = 0; suspects && i < breakdown->shares.count; i++) {
		const struct share *detail = breakdown->shares.items[i];
		struct suspect *suspect;

		if (!counts_for(detail, cause))
			continue;
		suspect = map_get(&by_identity, culprit_identity(detail), 0);
		if (!suspect) {
			suspect = &suspects[i];
			map_put(&by_identity, culprit_identity(detail), 0, suspect,
				breakdown->error);
		}
		suspect->growth += detail->growth;
		if (!suspect->worst || detail->growth > suspect->worst->growth)
			suspect->worst = detail;
		if (!best || suspect->growth > best->growth)
			best = suspect;
	}
	worst = best ? best->worst : NULL;
	map_finish(&by_identity);
	free(suspects);
	return worst;
}

static bool find(const struct breakdown *breakdown, enum frame_cause cause, struct finding *finding)
{
	const struct share *worst = worst_detail(breakdown, cause), *function = NULL;
	int64_t added_samples = 0;

	if (!worst)
		return false;
	*finding = (struct finding){ .cause = cause, .reason = worst->reason };
	for (size_t i = 0; i < breakdown->shares.count; i++) {
		const struct share *share = breakdown->shares.items[i];

		if (share->parent == worst->parent &&
		    culprit_identity(share) == culprit_identity(worst)) {
			finding->time += share->amount;
			finding->usual += share->usual;
		} else if (share->parent == worst) {
			added_samples += share->growth;
			if (!function || share->growth > function->growth)
				function = share;
		}
	}
	/* A wait has one stack however long it is, so there the count need not grow. */
	if (function && (function->growth || worst->reason.activity > AWAITING_CPU))
		finding->function = function->function;
	finding->is_mostly_function = function && 2 * function->growth > added_samples;
	return true;
}

static enum frame_cause greatest(const int64_t growth[CAUSE_COUNT])
{
	enum frame_cause best = CAUSE_UNKNOWN;

	for (enum frame_cause cause = 0; cause < CAUSE_UNKNOWN; cause++)
		if (growth[cause] > growth[best])
			best = cause;
	return best;
}

static struct blame blame_nobody(const struct frame_span *frame, enum activity why)
{
	return (struct blame){ .main = {
				       CAUSE_UNKNOWN,
				       { .chain = { frame->thread }, .length = 1, .activity = why },
				       .time = frame->end - frame->start } };
}

struct blame blame_frame(struct breakdown *breakdown, const struct usual_frame *usual,
			 const struct frame *frame)
{
	const int64_t length = frame->span.end - frame->span.start, budget = frame->summary->budget;
	const int64_t usual_length =
		usual->frames ? usual->total_length / (int64_t)usual->frames : 0;
	struct blame blame = { .is_usual = length - usual_length <
					   MIN((length - budget) / 2, usual_length / 4) };
	int64_t growth[CAUSE_COUNT] = { 0 }, guilt[CAUSE_COUNT] = { 0 }, most;
	enum frame_cause cause;

	usual_frame_compare(usual, breakdown);
	if (blame.is_usual) {
		set_growth_from_nothing(breakdown, budget);
	} else {
		set_growth(breakdown);
		excuse_pacing(breakdown, budget);
		excuse_exposure(breakdown, MAX(frame->summary->late_after - usual_length, 0));
	}
	for (size_t i = 0; i < breakdown->shares.count; i++) {
		const struct share *place = breakdown->shares.items[i];

		if (place->kind == SHARE_PLACE) {
			growth[place->cause] += place->growth;
			guilt[place->cause] += place->growth - place->excused;
		}
	}

	cause = greatest(guilt);
	if (!find(breakdown, cause, &blame.main))
		return blame_nobody(&frame->span, UNSEEN_GROWTH);
	most = growth[cause];
	growth[cause] = 0;
	cause = greatest(growth);
	if (growth[cause] > most / 2 && !blame.is_usual)
		find(breakdown, cause, &blame.second);
	return blame;
}
