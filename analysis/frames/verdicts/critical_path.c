#include "analysis/frames/verdicts/critical_path.h"

#include "common/units.h"

/* How far a job's end may be from the wakeup that it caused. */
#define JOB_SLACK (500 * NS_PER_US)
/* A fair scheduler's time slice, and the tick that ends it. */
#define LONGEST_TURN (5 * NS_PER_MS)
/* Shorter waits of a sampled thread have no stack, and must not borrow a neighbour's. */
#define LEAST_SHARE_OF_WAIT 2

struct walk {
	struct breakdown *breakdown;
	struct frame_index *index;
	struct reason reason;
};

struct period {
	int64_t from, to;
};

static const struct thread *last_thread(const struct walk *walk)
{
	return walk->reason.chain[walk->reason.length - 1];
}

static struct period overlap(struct period period, const struct frame_row *row)
{
	return (struct period){ MAX(period.from, row->start), MIN(period.to, row->end) };
}

/* The row that covers the period's start, or NULL; and shortens the period to where that holds. */
static const struct frame_row *narrow(struct walk *walk, enum row_kind kind, uint32_t owner,
				      struct period *period)
{
	const struct frame_rows rows = frame_index_after(walk->index, kind, owner, period->from);

	if (rows.at == rows.end)
		return NULL;
	if (rows.at->start > period->from) {
		period->to = MIN(period->to, rows.at->start);
		return NULL;
	}
	period->to = MIN(period->to, rows.at->end);
	return rows.at;
}

static void count_samples(struct walk *walk, struct share *detail, struct period period)
{
	const bool runs = walk->reason.activity < AWAITING_CPU;
	struct frame_rows samples =
		frame_index_after(walk->index, runs ? ROW_SAMPLE : ROW_WAIT_SAMPLE,
				  last_thread(walk)->index, period.from);

	for (; samples.at != samples.end && samples.at->start < period.to; samples.at++) {
		const struct period shared = overlap(period, samples.at);

		if (runs ||
		    shared.to - shared.from > (period.to - period.from) / LEAST_SHARE_OF_WAIT)
			breakdown_count_sample(walk->breakdown, detail, samples.at->name);
	}
}

static void charge(struct walk *walk, enum activity activity, const struct thread *rival,
		   struct period period)
{
	struct share *detail;

	walk->reason.activity = activity;
	walk->reason.rival = rival;
	detail = breakdown_charge(walk->breakdown, &walk->reason, period.to - period.from);
	if (detail && last_thread(walk) && activity != AWAITING_CPU)
		count_samples(walk, detail, period);
}

/* A thread that leaves its CPU for the disk gets it back only when its successor's turn is over. */
static bool is_price_of_disk(struct walk *walk, const struct frame_row *wait)
{
	const struct frame_rows before =
		frame_index_after(walk->index, ROW_STRETCH, wait->thread->index, wait->start - 1);

	return wait->end - wait->start <= LONGEST_TURN && before.at != before.end &&
	       before.at->activity == AWAITING_DISK;
}

static void charge_preemption(struct walk *walk, const struct frame_row *wait, struct period period)
{
	const bool after_disk = is_price_of_disk(walk, wait);

	for (struct period piece = period; piece.from < period.to;
	     piece = (struct period){ piece.to, period.to }) {
		const struct frame_row *stay = narrow(walk, ROW_STAY, wait->place, &piece);

		if (stay)
			charge(walk, after_disk ? AWAITING_CPU_AFTER_DISK : AWAITING_CPU,
			       stay->thread, piece);
		else
			charge(walk, after_disk ? AWAITING_DISK : UNSEEN_HOLDER, NULL, piece);
	}
}

static bool is_ours(const struct walk *walk, const struct frame_row *job)
{
	return in_one_process(job->thread, walk->reason.chain[0]) ||
	       in_one_process(job->thread, last_thread(walk));
}

/* The job whose end the wait was for: our last, else for a fence whichever ended with it. */
static const struct frame_row *awaited_job(struct walk *walk, struct frame_rows jobs,
					   const struct frame_row *wait)
{
	for (const struct frame_row *job = jobs.end; job != jobs.at; job--)
		if (is_ours(walk, job - 1))
			return job - 1;
	if (wait->activity == AWAITING_FENCE && jobs.at != jobs.end &&
	    jobs.end[-1].end >= wait->end - JOB_SLACK)
		return jobs.end - 1;
	return NULL;
}

/*
 * Goes back from the job that was awaited, through our earlier ones and those that stood before
 * them in their queues. What no job covers keeps the wait's own activity.
 */
static void charge_gpu_wait(struct walk *walk, const struct frame_row *wait, struct period period)
{
	struct frame_rows jobs = frame_index_after(walk->index, ROW_JOB, 0, period.from);
	const struct frame_row *pending;
	bool owner_is_us;

	if (jobs.at)
		jobs.end = frame_index_after(walk->index, ROW_JOB, 0, wait->end + JOB_SLACK).at;
	pending = awaited_job(walk, jobs, wait);
	/* Without process ids, a driver's submitting thread can only be known by this. */
	owner_is_us = pending && last_thread(walk) && last_thread(walk)->pid == NO_ID;

	for (const struct frame_row *job = pending ? pending + 1 : jobs.at;
	     job != jobs.at && period.to > period.from;) {
		const bool ours =
			is_ours(walk, --job) || (owner_is_us && job->thread == pending->thread);
		struct period held = overlap(period, job);

		if (!ours && job != pending)
			held.from = job->place == pending->place ? MAX(held.from, pending->submit)
								 : held.to;
		if (held.from >= held.to)
			continue;
		charge(walk, wait->activity, NULL, (struct period){ held.to, period.to });
		charge(walk, ours ? AWAITING_OWN_JOB : AWAITING_OTHER_JOB, job->thread, held);
		period.to = held.from;
		if (ours)
			pending = job;
	}
	charge(walk, wait->activity, NULL, period);
}

static void charge_thread(struct walk *walk, struct period period);

/* NOLINTBEGIN(misc-no-recursion): MAX_CHAIN bounds it */
static void follow(struct walk *walk, const struct thread *thread, struct period period)
{
	struct reason *reason = &walk->reason;

	if (reason->length == MAX_CHAIN) {
		charge(walk, AWAITING_THREAD, NULL, period);
		return;
	}
	reason->chain[reason->length++] = thread;
	charge_thread(walk, period);
	reason->length--;
}

/* A copy that a buffer move queued is waited for right after it. */
static bool follows_buffer_move(struct walk *walk, const struct frame_row *wait)
{
	struct period start = { wait->start, wait->end };
	const struct frame_row *stall = narrow(walk, ROW_STALL, wait->thread->index, &start);

	return stall && stall->activity == DOING_BUFFER_MOVE &&
	       (wait->activity == AWAITING_FENCE || wait->activity == UNSEEN_INTERRUPT ||
		wait->activity == UNSEEN_DEVICE);
}

/* Nothing about the thread changes during the period. Any of the rows may be NULL. */
static void charge_piece(struct walk *walk, const struct frame_row *stretch,
			 const struct frame_row *stall, const struct frame_row *lock,
			 struct period period)
{
	const enum activity activity = stretch ? stretch->activity : UNSEEN_STATES;

	if (activity == AWAITING_CPU)
		charge_preemption(walk, stretch, period);
	else if (stall && (stall->activity != DOING_BUFFER_MOVE || activity == DOING_WORK))
		charge(walk, stall->activity, NULL, period);
	else if (stretch && follows_buffer_move(walk, stretch))
		charge(walk, DOING_BUFFER_MOVE, NULL, period);
	else if (activity == AWAITING_THREAD)
		follow(walk, stretch->other, period);
	else if (lock && lock->other && lock->other != last_thread(walk))
		follow(walk, lock->other, period);
	else if (activity == AWAITING_FENCE || activity == AWAITING_DISPLAY)
		charge_gpu_wait(walk, stretch, period);
	else if (!stretch &&
		 frame_index_after(walk->index, ROW_STRETCH, last_thread(walk)->index, INT64_MIN)
			 .at)
		charge(walk, UNSEEN_LIFE, NULL, period);
	else if (!stretch && walk->reason.length == 1)
		charge_gpu_wait(walk,
				&(struct frame_row){ .end = period.to, .activity = UNSEEN_STATES },
				period);
	else
		charge(walk, activity, NULL, period);
}

static void charge_thread(struct walk *walk, struct period period)
{
	struct reason *reason = &walk->reason;
	const struct name *const outer_lock = reason->lock;
	const uint32_t thread = last_thread(walk)->index;

	for (struct period piece = period; piece.from < period.to;
	     piece = (struct period){ piece.to, period.to }) {
		const struct frame_row *stretch = narrow(walk, ROW_STRETCH, thread, &piece);
		const struct frame_row *zone = narrow(walk, ROW_ZONE, thread, &piece);
		const struct frame_row *stall = narrow(walk, ROW_STALL, thread, &piece);
		const struct frame_row *lock = narrow(walk, ROW_LOCK_WAIT, thread, &piece);

		reason->last_zone = zone ? zone->name : NULL;
		if (reason->length == 1)
			reason->zone = reason->last_zone;
		reason->lock = outer_lock || !lock ? outer_lock : lock->name;
		charge_piece(walk, stretch, stall, lock, piece);
	}
	reason->lock = outer_lock;
}
/* NOLINTEND(misc-no-recursion) */

void critical_path_charge(struct breakdown *breakdown, struct frame_index *index,
			  const struct thread *thread, int64_t start, int64_t end)
{
	struct walk walk = { breakdown, index, { .chain = { thread }, .length = 1 } };
	const struct period period = { start, end };

	if (thread)
		charge_thread(&walk, period);
	else
		charge(&walk, UNSEEN_THREAD, NULL, period);
	if (index->overflowed) {
		breakdown_clear(breakdown);
		walk.reason = (struct reason){ .chain = { thread }, .length = 1 };
		charge(&walk, UNSEEN_TOO_LONG, NULL, period);
	}
}
