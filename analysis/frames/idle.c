#include "analysis/frames/idle.h"

/* A shorter sleep is part of the work around it. */
#define SHORTEST_PAUSE (2 * NS_PER_MS)
/* Up to this long, a sleep may be the wait for the next refresh. */
#define LONGEST_PACING (17 * NS_PER_MS)
/* Where nothing shows what a display waited for, this long a wait was for nothing. */
#define SURELY_IDLE (500 * NS_PER_MS)

struct thread_work {
	int64_t since;
	int64_t woken, last_run; /* the ends of its latest sleep and its latest stay */
	bool is_known, flips;
};

void frame_idle_add(struct frame_idle *idle, int64_t start, int64_t end)
{
	const int64_t length = end - start;

	if (length < SHORTEST_PAUSE)
		return;
	if (!idle->total)
		idle->from = start;
	/* Long work and then a wait for the refresh: the next frame began with that work. */
	if (!idle->total || length > LONGEST_PACING || start - idle->until <= length)
		idle->until = end;
	idle->total += length;
}

static const struct thread_work *work_of(const struct flip_work *work, const struct thread *thread)
{
	return thread && thread->index < work->threads.count &&
			       work->threads.items[thread->index].is_known
		       ? &work->threads.items[thread->index]
		       : NULL;
}

/* Whether a sleep that no thread ended was for want of anything to do. */
static bool is_rest(const struct stretch *sleep, const struct thread_work *own)
{
	const int64_t length = sleep->end - sleep->start;

	if (sleep->wake_reason == REASON_FENCE || sleep->wake_reason == REASON_DISK ||
	    sleep->wake_reason == REASON_DISPLAY || sleep->wake_reason == REASON_GPU)
		return false;
	/* What puts pictures on screen itself may be a game, and a game's sleep is its hitch. */
	if (own->flips)
		return length >= SURELY_IDLE;
	return length >= SHORTEST_PAUSE && length > sleep->start - own->woken;
}

void flip_work_add_flipper(struct flip_work *work, const struct thread *thread)
{
	struct thread_work *own = array_at(&work->threads, thread->index, work->error);

	if (own)
		own->flips = true;
}

void flip_work_add_stretch(struct flip_work *work, const struct stretch *stretch)
{
	struct thread_work *own = array_at(&work->threads, stretch->thread->index, work->error);
	const struct thread_work *waker = work_of(work, stretch->waker);

	if (!own)
		return;
	if (!own->is_known)
		*own = (struct thread_work){ stretch->start, stretch->start, stretch->start, true,
					     own->flips };
	if (stretch->state == STATE_RUNNING)
		own->last_run = stretch->end;
	if (stretch->state != STATE_SLEEPING)
		return;

	/* A thread that another wakes carries on that one's work. */
	if (stretch->waker && stretch->wake_reason == REASON_NONE) {
		if (waker && waker->since - stretch->start >= SHORTEST_PAUSE)
			own->since = waker->since;
	} else if (is_rest(stretch, own)) {
		own->since = stretch->end;
	}
	own->woken = stretch->end;
}

void flip_work_add_job(struct flip_work *work, const struct job *job)
{
	if (job->status == JOB_INCOMPLETE || job->end - job->start < SHORTEST_PAUSE)
		return;
	if (job->start - work->job_end >= SHORTEST_PAUSE)
		work->job_start = job->start;
	work->job_end = MAX(work->job_end, job->end);
}

struct frame_idle flip_work_idle(const struct flip_work *work, int64_t start,
				 const struct flip *flip, const struct thread *thread)
{
	const struct thread_work *own = work_of(work, thread);
	int64_t since = start;

	/* A flip of no thread and no vblank, as a virtual display's, has no pace to keep. */
	if (own && flip->time - own->last_run < SURELY_IDLE)
		since = own->since;
	else if (flip->time - start >= SURELY_IDLE || (!thread && !flip->has_seq))
		since = flip->time;
	if (flip->request != NO_TIME)
		since = MIN(since, flip->request);
	if (work->job_end > start && since - work->job_end <= LONGEST_PACING)
		since = MIN(since, work->job_start);
	return since > start ? (struct frame_idle){ since - start, start, since }
			     : (struct frame_idle){ 0 };
}

void flip_work_finish(struct flip_work *work)
{
	free(work->threads.items);
}
