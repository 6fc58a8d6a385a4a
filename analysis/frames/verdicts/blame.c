#include "analysis/frames/verdicts/blame.h"

/* A sleep that is less than this share of a usual frame's budget does not pace it. */
#define LEAST_PACING_SHARE 50
/* Beside other work on a few cores, a thread waits up to this many times as long as it runs. */
#define MOST_CROWDING 3
/* A clock varies by less than this share without being the cause of anything. */
#define LEAST_CLOCK_DROP 0.15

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
		const int64_t slack = place->reason.activity != AWAITING_TIMER
					      ? place->usual / 2
					      : place->usual / 10 * 9;

		if (place->kind == SHARE_PLACE && is_pacing(place, budget) &&
		    other_growth >= MAX(slack, budget / LEAST_PACING_SHARE))
			place->growth = MAX(place->growth - budget, 0);
	}
}

static bool is_own_work(const struct share *place)
{
	return place->cause == CAUSE_CPU || place->cause == CAUSE_IO;
}

static uint64_t zone_key(const struct zone_site *zone)
{
	return zone ? zone->key : 0;
}

/*
 * On a busy machine, a zone that does more also waits for the CPU more. So where its own growth
 * would have made the frame late, some preemption in that zone is an effect.
 */
static void excuse_exposure(struct breakdown *breakdown, int64_t margin)
{
	const struct share *worst = NULL;

	for (size_t i = 0; i < breakdown->shares.count; i++) {
		const struct share *place = breakdown->shares.items[i];

		if (place->kind == SHARE_PLACE && is_own_work(place) &&
		    place->growth > (worst ? worst->growth : margin))
			worst = place;
	}
	for (size_t i = 0; worst && i < breakdown->shares.count; i++) {
		struct share *place = breakdown->shares.items[i];

		if (place->kind == SHARE_PLACE && place->cause == CAUSE_PREEMPTED &&
		    zone_key(place->reason.zone) == zone_key(worst->reason.zone))
			place->excused =
				MIN(place->growth / MOST_CROWDING, worst->growth) * MOST_CROWDING;
	}
}

static void set_growth(struct breakdown *breakdown)
{
	for (size_t i = 0; i < breakdown->shares.count; i++) {
		struct share *share = breakdown->shares.items[i];

		share->growth = MAX(share->amount - share->usual, 0);
		if (share->parent)
			share->growth = MIN(share->growth, share->parent->growth);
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
static uint64_t culprit_identity(const struct share *detail)
{
	const struct thread *thread = reason_culprit(&detail->reason);

	if (thread)
		return thread_key(thread);
	if (detail->cause == CAUSE_THROTTLED || detail->cause == CAUSE_INTERRUPTS)
		return (uintptr_t)detail->reason.device;
	return detail->cause == CAUSE_UNKNOWN ? detail->reason.activity
					      : (uintptr_t)detail->reason.zone;
}

/* Of a thread that was waited for, what it did says more than that it had to share its CPU. */
static int64_t weight_of(const struct share *detail)
{
	const enum activity activity = detail->reason.activity;

	return activity == AWAITING_CPU || is_unseen(activity)
		       ? detail->growth / (MOST_CROWDING + 1)
		       : detail->growth;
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
		if (!suspect->worst || weight_of(detail) > weight_of(suspect->worst))
			suspect->worst = detail;
		if (!best || suspect->growth > best->growth)
			best = suspect;
	}
	worst = best ? best->worst : NULL;
	map_finish(&by_identity);
	free(suspects);
	return worst;
}

/* Whether the same work at a lower clock makes up most of the growth. */
static void compare_clocks(const struct usual_frame *usual, const struct share *detail,
			   struct finding *finding)
{
	const struct clocked_time *before =
		detail_runs(detail) ? &usual->cpu_clock : &usual->gpu_clock;
	double drop;

	if (before->cycles <= 0 || detail->clock.time < (double)detail->amount / 2)
		return;
	finding->clock = detail->clock.cycles / detail->clock.time;
	finding->usual_clock = before->cycles / before->time;
	drop = 1 - finding->clock / finding->usual_clock;
	if (drop >= LEAST_CLOCK_DROP && drop * (double)detail->amount > (double)detail->growth / 2)
		finding->work = WORK_LOW_CLOCK;
}

/* A marked call beats a stack, and a stack beats a thread's name. */
static enum work_kind work_of(const struct finding *finding)
{
	const struct reason *reason = &finding->reason;
	const struct thread *thread = reason->activity == AWAITING_CPU && reason->length == 1
					      ? reason->rival
					      : reason->chain[reason->length - 1];
	enum work_kind work = WORK_UNKNOWN;

	if (finding->cause != CAUSE_CPU && finding->cause != CAUSE_BLOCKED &&
	    finding->cause != CAUSE_IO && finding->cause != CAUSE_UNKNOWN &&
	    !(finding->cause == CAUSE_PREEMPTED && in_one_process(thread, reason->chain[0])))
		return WORK_UNKNOWN;
	if (finding->cause != CAUSE_PREEMPTED && reason->last_zone)
		work = work_among(reason->last_zone->traits);
	if (finding->cause != CAUSE_PREEMPTED && !work && reason->zone)
		work = work_among(reason->zone->traits);
	/* Every kind of work allocates, so that says less than the name of a thread. */
	if (!work && finding->hot.work < WORK_PAGE_FAULTS)
		work = finding->hot.work;
	if (!work && thread && thread != reason->chain[0])
		work = work_among(name_traits(NAME_OF_THREAD, thread->name));
	/* Drivers compile at a draw. Without a stack, that is the reason for one that is seldom
	 * slow. */
	if (!work && finding->cause == CAUSE_CPU && reason->zone &&
	    reason->zone->traits & IS_DRAW && !finding->hot.function &&
	    finding->usual < finding->time / 10)
		work = WORK_SHADER_COMPILE;
	return work ? work : finding->hot.work;
}

static bool find(const struct breakdown *breakdown, const struct usual_frame *usual,
		 enum frame_cause cause, struct finding *finding)
{
	const struct share *worst = worst_detail(breakdown, cause);
	const int64_t frames = (int64_t)MAX(breakdown->frames, 1);

	if (!worst)
		return false;
	*finding = (struct finding){ .cause = cause,
				     .reason = worst->reason,
				     .too_hot = breakdown->too_hot };
	for (size_t i = 0; i < breakdown->shares.count; i++) {
		const struct share *share = breakdown->shares.items[i];

		if (share->parent == worst->parent &&
		    culprit_identity(share) == culprit_identity(worst)) {
			finding->time += share->amount;
			finding->usual += share->usual;
		}
	}
	/* A zone with a new number in its name is the same zone. */
	if (!finding->usual && finding->time == worst->parent->amount &&
	    !reason_culprit(&worst->reason))
		finding->usual = worst->parent->usual;
	finding->time /= frames;
	finding->usual /= frames;
	if (cause != CAUSE_THROTTLED && cause != CAUSE_INTERRUPTS)
		finding->hot = hot_function_find(breakdown, usual, worst);
	if (cause == CAUSE_GPU)
		finding->pass = gpu_passes_find(breakdown, worst->growth);
	finding->work = work_of(finding);
	compare_clocks(usual, worst, finding);
	if (finding->work == WORK_LOW_CLOCK)
		finding->hot = (struct hot_function){ 0 };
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

static struct blame blame_nobody(const struct frame_bounds *bounds)
{
	return (struct blame){
		.main = { CAUSE_UNKNOWN,
			  { .chain = { bounds->thread }, .length = 1, .activity = UNSEEN_GROWTH },
			  .time = bounds->length }
	};
}

struct blame blame_frame(struct breakdown *breakdown, const struct usual_frame *usual,
			 const struct frame_bounds *bounds)
{
	const int64_t frames = (int64_t)MAX(breakdown->frames, 1);
	const int64_t length = bounds->length, budget = bounds->budget;
	const int64_t usual_length =
		usual->frames ? usual->total_length / (int64_t)usual->frames : 0;
	struct blame blame = { .is_usual = length - usual_length <
					   MIN((length - budget) / 2, usual_length / 4) };
	int64_t growth[CAUSE_COUNT] = { 0 }, guilt[CAUSE_COUNT] = { 0 }, most;
	enum frame_cause cause;

	usual_frame_compare(usual, breakdown);
	if (blame.is_usual) {
		set_growth_from_nothing(breakdown, budget * frames);
	} else {
		set_growth(breakdown);
		excuse_pacing(breakdown, budget * frames);
		excuse_exposure(breakdown, MAX(bounds->late_after - usual_length, 0) * frames);
	}
	for (size_t i = 0; i < breakdown->shares.count; i++) {
		const struct share *place = breakdown->shares.items[i];

		if (place->kind == SHARE_PLACE) {
			growth[place->cause] += place->growth;
			guilt[place->cause] += place->growth - place->excused;
		}
	}

	cause = greatest(guilt);
	if (!find(breakdown, usual, cause, &blame.main))
		return blame_nobody(bounds);
	most = growth[cause];
	growth[cause] = 0;
	cause = greatest(growth);
	if (growth[cause] > most / 2 && !blame.is_usual)
		find(breakdown, usual, cause, &blame.second);
	return blame;
}
