#include "analysis/frames/verdicts/critical_path.h"

#include "analysis/frames/verdicts/busy_waits.h"
#include "analysis/frames/verdicts/fiber_runs.h"
#include "analysis/frames/verdicts/gpu_passes.h"
#include "analysis/frames/verdicts/wineserver.h"

/* How far a job's end may be from the wakeup that it caused. */
#define JOB_SLACK (500 * NS_PER_US)
/* A fair scheduler's time slice, and the tick that ends it. */
#define LONGEST_TURN (5 * NS_PER_MS)
/* Shorter waits of a sampled thread have no stack, and must not borrow a neighbour's. */
#define LEAST_SHARE_OF_WAIT 2
/* A quota is granted in slices of 5 ms, so it holds no thread back for much less. */
#define SHORTEST_THROTTLING NS_PER_MS
#define MOST_PATH_PIECES 1024
/* Each search may read all of the frame, so their number bounds the cost. */
#define MOST_BUSY_WAITS 32
#define MOST_JOBS_TRIED 64

struct walk {
	struct breakdown *breakdown;
	struct frame_index *index;
	const struct thread *client; /* whose GPU jobs count as the frame's own too; or NULL */
	struct reason reason;
	int64_t wait_end;	   /* of the frame's own thread's stretch */
	struct share *interrupted; /* the latest detail, if its thread was running; else NULL */
};

static const struct thread *last_thread(const struct walk *walk)
{
	return walk->reason.chain[walk->reason.length - 1];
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

static void keep_samples(struct walk *walk, const struct share *detail, const struct thread *thread,
			 struct period period)
{
	struct breakdown *breakdown = walk->breakdown;
	const bool runs = walk->reason.activity <= AWAITING_CPU;
	struct frame_rows samples = frame_index_after(
		walk->index, runs ? ROW_SAMPLE : ROW_WAIT_SAMPLE, thread->index, period.from);

	for (; samples.at != samples.end && samples.at->start < period.to; samples.at++) {
		const struct period shared = row_overlap(period, samples.at);
		const int64_t weight = runs ? 1 : shared.to - shared.from;

		if ((runs || weight > (period.to - period.from) / LEAST_SHARE_OF_WAIT) &&
		    array_extend(&breakdown->samples, breakdown->error))
			breakdown->samples.items[breakdown->samples.count - 1] =
				(struct detail_sample){ detail, samples.at->stack, weight };
	}
}

static void extend_path(struct walk *walk, struct period period)
{
	struct breakdown *breakdown = walk->breakdown;
	const size_t count = breakdown->path.count;
	struct path_piece *last = count ? &breakdown->path.items[count - 1] : NULL;
	const int64_t length = walk->index->end - walk->index->start;

	if (last && last->thread == last_thread(walk) && period.from >= last->start &&
	    period.from - last->end <= length / MOST_PATH_PIECES) {
		last->end = MAX(last->end, period.to);
		return;
	}
	if (!last || count < MOST_PATH_PIECES ||
	    last->end - last->start > length / MOST_PATH_PIECES)
		last = array_push(&breakdown->path, breakdown->error);
	if (last)
		*last = (struct path_piece){ period.from, period.to, last_thread(walk) };
}

/* Returns the detail, or NULL. */
static struct share *charge(struct walk *walk, enum activity activity, const struct thread *rival,
			    struct period period)
{
	/* What another program ran is not this one's to fix. */
	const struct thread *sampled =
		activity != AWAITING_CPU ? last_thread(walk)
		: in_one_process(rival, walk->reason.chain[0]) && walk->reason.length == 1 ? rival
											   : NULL;
	struct share *detail;

	walk->reason.activity = activity;
	walk->reason.rival = rival;
	detail = breakdown_charge(walk->breakdown, &walk->reason, period.to - period.from);
	walk->reason.device = NULL;
	if (!detail)
		return NULL;
	/* A sample is taken in a timer's interrupt, and shows what that interrupted. */
	if (activity == DOING_INTERRUPT && walk->interrupted)
		keep_samples(walk, walk->interrupted, sampled, period);
	else if (sampled)
		keep_samples(walk, detail, sampled, period);
	walk->interrupted = is_on_cpu(activity) ? detail : NULL;
	return detail;
}

static void add_clock(struct walk *walk, struct share *detail, enum row_kind kind, uint32_t place,
		      struct period period)
{
	struct frame_rows rows = frame_index_after(walk->index, kind, place, period.from);

	for (; detail && rows.at != rows.end && rows.at->start < period.to; rows.at++) {
		const struct period shared = row_overlap(period, rows.at);

		detail->clock.time += (double)(shared.to - shared.from);
		detail->clock.cycles += (double)(shared.to - shared.from) * (double)rows.at->amount;
	}
}

/*
 * The kernel says only for how long a cgroup was held back between two readings. A wait for a CPU
 * was for the quota if that covers most of it. Returns the cgroup, or NULL.
 */
static const struct name *throttling_group(struct walk *walk, const struct frame_row *wait)
{
	struct frame_rows rows = frame_index_after(walk->index, ROW_THROTTLING, 0, wait->start);
	const struct name *group = NULL;
	int64_t held_back = 0;

	for (; wait->end - wait->start >= SHORTEST_THROTTLING && rows.at != rows.end; rows.at++) {
		if (rows.at->start < wait->end &&
		    (!rows.at->thread || in_one_process(rows.at->thread, wait->thread))) {
			held_back = saturating_add(held_back, rows.at->amount);
			group = rows.at->name;
		}
	}
	return held_back > (wait->end - wait->start) / 2 ? group : NULL;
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

	walk->reason.device = throttling_group(walk, wait);
	if (walk->reason.device) {
		charge(walk, AWAITING_QUOTA, NULL, period);
		return;
	}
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
	       in_one_process(job->thread, walk->client) ||
	       (in_one_process(job->thread, last_thread(walk)) &&
		walk->reason.chain[0]->pid == NO_ID);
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
		struct period held = row_overlap(period, job);

		if (!ours && job != pending)
			held.from = job->place == pending->place ? MAX(held.from, pending->submit)
								 : held.to;
		if (held.from >= held.to)
			continue;
		walk->reason.device = wait->name;
		charge(walk, wait->activity, NULL, (struct period){ held.to, period.to });
		add_clock(walk,
			  charge(walk, ours ? AWAITING_OWN_JOB : AWAITING_OTHER_JOB, job->thread,
				 held),
			  ROW_GPU_CLOCK, 0, held);
		period.to = held.from;
		if (ours)
			pending = job;
	}
	walk->reason.device = wait->name;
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
		wait->activity == AWAITING_GPU_INTERRUPT);
}

/*
 * A compositor hands a game its next image at a refresh, but only once the game's GPU work is done.
 * So while another process idles with the frame waiting for it, the frame's own jobs come first.
 */
static bool idles_in_other_process(const struct walk *walk, enum activity activity)
{
	const struct thread *thread = last_thread(walk);

	return (activity == AWAITING_TIMER || activity == AWAITING_DISPLAY) &&
	       thread->pid != NO_ID && !in_one_process(thread, walk->reason.chain[0]);
}

/* The rows of one thread at one moment. Any may be NULL. */
struct moment {
	const struct frame_row *stretch, *zone, *stall, *lock;
};

/* From the first sign of it on, a thread whose switch is missing was running. */
static void charge_missing_switch(struct walk *walk, const struct frame_row *stretch,
				  struct period period)
{
	const uint32_t thread = stretch->thread->index;
	const struct frame_rows samples =
		frame_index_after(walk->index, ROW_SAMPLE, thread, stretch->start);
	const struct frame_rows zones =
		frame_index_after(walk->index, ROW_ZONE, thread, stretch->start);
	int64_t runs_from = period.to;

	if (samples.at != samples.end)
		runs_from = MIN(runs_from, samples.at->start);
	if (zones.at != zones.end)
		runs_from = MIN(runs_from,
				zones.at->start > stretch->start ? zones.at->start : zones.at->end);
	runs_from = MAX(runs_from, period.from);
	charge(walk, UNSEEN_SWITCH, NULL, (struct period){ period.from, runs_from });
	charge(walk, DOING_WORK, NULL, (struct period){ runs_from, period.to });
}

static void charge_state(struct walk *walk, const struct frame_row *stretch, struct period period)
{
	const enum activity activity = stretch->activity;

	if (idles_in_other_process(walk, activity)) {
		charge_gpu_wait(
			walk,
			&(struct frame_row){ .end = walk->wait_end, .activity = (uint8_t)activity },
			period);
	} else if (activity == AWAITING_FENCE || activity == AWAITING_DISPLAY) {
		charge_gpu_wait(
			walk,
			&(struct frame_row){ .end = stretch->end, .activity = (uint8_t)activity },
			period);
	} else if (activity == AWAITING_GPU_INTERRUPT) {
		charge_gpu_wait(walk, stretch, period);
	} else if (activity == UNSEEN_SWITCH) {
		charge_missing_switch(walk, stretch, period);
	} else if (activity == DOING_WORK) {
		add_clock(walk, charge(walk, activity, NULL, period), ROW_CPU_CLOCK, stretch->place,
			  period);
	} else {
		walk->reason.device = activity == AWAITING_DEVICE ? stretch->name : NULL;
		charge(walk, activity, NULL, period);
	}
}

static void charge_unseen(struct walk *walk, struct period period)
{
	if (frame_index_after(walk->index, ROW_STRETCH, last_thread(walk)->index, INT64_MIN).at)
		charge(walk, UNSEEN_LIFE, NULL, period);
	else if (walk->reason.length == 1)
		charge_gpu_wait(walk,
				&(struct frame_row){ .end = period.to, .activity = UNSEEN_STATES },
				period);
	else
		charge(walk, UNSEEN_STATES, NULL, period);
}

/* Returns whom to follow, if the thread itself is not the reason for this time. */
static const struct thread *charge_moment(struct walk *walk, struct moment at, struct period period)
{
	const enum activity activity = at.stretch ? at.stretch->activity : UNSEEN_STATES;

	if (activity == AWAITING_CPU) {
		charge_preemption(walk, at.stretch, period);
	} else if (at.stall &&
		   (at.stall->activity != DOING_BUFFER_MOVE || activity == DOING_WORK)) {
		walk->reason.device = at.stall->name;
		charge(walk, at.stall->activity, NULL, period);
	} else if (at.stretch && follows_buffer_move(walk, at.stretch)) {
		charge(walk, DOING_BUFFER_MOVE, NULL, period);
	} else if (at.zone && at.zone->zone->traits & IS_GPU_WAIT && activity != DOING_WORK) {
		charge_gpu_wait(
			walk,
			&(struct frame_row){ .end = at.zone->end, .activity = AWAITING_GPU_CALL },
			period);
	} else if (activity == AWAITING_THREAD) {
		return at.stretch->other;
	} else if (at.lock && at.lock->other && at.lock->other != last_thread(walk)) {
		return at.lock->other;
	} else if (at.stretch) {
		charge_state(walk, at.stretch, period);
	} else {
		charge_unseen(walk, period);
	}
	return NULL;
}

/*
 * A driver may spin in a call that waits, or wait for a thread of its own, and a present waits for
 * the GPU before it does for the display. Returns the program's job that was running in such a
 * call at the period's start, or NULL; and shortens the period to where that holds.
 */
static const struct frame_row *narrow_to_own_job(struct walk *walk, struct moment at,
						 struct period *period)
{
	const uint32_t traits = at.zone ? at.zone->zone->traits : 0;
	const enum activity activity = at.stretch ? at.stretch->activity : UNSEEN_STATES;
	struct frame_rows jobs;

	if (at.stall || !(traits & (IS_GPU_WAIT | IS_DISPLAY_WAIT)) ||
	    (activity != DOING_WORK && activity != AWAITING_THREAD && activity != AWAITING_DEVICE &&
	     !(is_unseen(activity) && at.stretch)))
		return NULL;
	jobs = frame_index_after(walk->index, ROW_JOB, 0, period->from);
	for (size_t tried = 0; jobs.at != jobs.end && tried < MOST_JOBS_TRIED; jobs.at++, tried++) {
		if (!is_ours(walk, jobs.at))
			continue;
		if (jobs.at->start <= period->from) {
			period->to = MIN(period->to, jobs.at->end);
			return jobs.at;
		}
		period->to = MIN(period->to, jobs.at->start);
	}
	return NULL;
}

/* `awaited` is the thread that this one spins or polls for, or NULL. */
static void charge_moments(struct walk *walk, struct period period, const struct thread *awaited)
{
	struct reason *reason = &walk->reason;
	const struct name *const outer_lock = reason->lock;
	const uint32_t thread = last_thread(walk)->index;

	for (struct period piece = period; piece.from < period.to;
	     piece = (struct period){ piece.to, period.to }) {
		const struct thread *next = awaited;
		const struct frame_row *run = narrow(walk, ROW_FIBER_RUN, thread, &piece);
		const struct frame_row *job = NULL;
		struct moment at = { 0 };
		struct frame_row direct;

		if (!run || !(at.zone = narrow(walk, ROW_ZONE, run->other->index, &piece)))
			at.zone = narrow(walk, ROW_ZONE, thread, &piece);
		at.lock = narrow(walk, ROW_LOCK_WAIT, thread, &piece);
		if (!awaited) {
			at.stretch = narrow(walk, ROW_STRETCH, thread, &piece);
			at.stretch = wineserver_bypass(walk->index, at.stretch, &piece, &direct);
			at.stall = narrow(walk, ROW_STALL, thread, &piece);
			job = narrow_to_own_job(walk, at, &piece);
		}
		reason->last_zone = at.zone ? at.zone->zone : NULL;
		if (reason->length == 1) {
			reason->zone = reason->last_zone;
			walk->wait_end = at.stretch ? at.stretch->end : piece.to;
		}
		reason->lock = outer_lock || !at.lock ? outer_lock : at.lock->name;
		if (job)
			add_clock(walk, charge(walk, AWAITING_OWN_JOB, job->thread, piece),
				  ROW_GPU_CLOCK, 0, piece);
		else if (!next)
			next = charge_moment(walk, at, piece);
		if (next)
			follow(walk, next, piece);
		else
			extend_path(walk, piece);
	}
	reason->lock = outer_lock;
}

static bool is_in_chain(const struct reason *reason, const struct thread *thread)
{
	for (size_t i = 0; i < reason->length; i++)
		if (reason->chain[i] == thread)
			return true;
	return false;
}

static void charge_thread(struct walk *walk, struct period period)
{
	struct reason *reason = &walk->reason;
	const enum manner manner = reason->manner;
	struct busy_wait wait;

	for (int count = 0; count < MOST_BUSY_WAITS &&
			    busy_wait_find(walk->index, last_thread(walk), period, &wait) &&
			    wait.period.to > period.from && !is_in_chain(reason, wait.awaited);
	     count++) {
		charge_moments(walk, (struct period){ period.from, wait.period.from }, NULL);
		if (reason->length == 1)
			reason->manner = wait.polls ? BY_POLLING : BY_SPINNING;
		charge_moments(walk, wait.period, wait.awaited);
		reason->manner = manner;
		period.from = wait.period.to;
	}
	charge_moments(walk, period, NULL);
}
/* NOLINTEND(misc-no-recursion) */

/* A frame that a fiber ends is that fiber's, on whichever threads it ran. */
static void charge_frame(struct walk *walk, const struct thread *thread, struct period period)
{
	const struct thread *fiber = fiber_of_frame(walk->index, thread);

	for (struct period piece = period; piece.from < period.to;
	     piece = (struct period){ piece.to, period.to }) {
		const struct thread *runner =
			fiber ? fiber_runner(walk->index, fiber, &piece) : NULL;

		walk->reason.chain[0] = runner ? runner : thread;
		charge_thread(walk, piece);
	}
}

void critical_path_charge(struct breakdown *breakdown, struct frame_index *index,
			  const struct thread *thread, const struct thread *client)
{
	struct walk walk = {
		breakdown, index, client, { .chain = { thread }, .length = 1 }, 0, NULL
	};
	const struct period period = { index->start, index->end };
	const struct frame_rows heat = frame_index_after(index, ROW_TOO_HOT, 0, period.from);

	if (thread)
		charge_frame(&walk, thread, period);
	else
		charge(&walk, UNSEEN_THREAD, NULL, period);
	if (index->overflowed) {
		breakdown_clear(breakdown);
		walk.reason = (struct reason){ .chain = { thread }, .length = 1 };
		charge(&walk, UNSEEN_TOO_LONG, NULL, period);
	}
	gpu_passes_charge(breakdown, index, client ? client : thread);
	if (heat.at != heat.end)
		breakdown->too_hot = heat.at->name;
	breakdown->frames++;
}
