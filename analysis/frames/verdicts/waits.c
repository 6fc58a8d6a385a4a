#include "analysis/frames/verdicts/waits.h"

#include "common/units.h"

/* A wait that nothing explains, and that ends this near a vblank or a job's end, was for that. */
#define NEAR (250 * NS_PER_US)
/* A fatal signal wakes a thread about this near to the time that its process's death is given. */
#define NEAR_DEATH (10 * NS_PER_MS)

void waits_init(struct waits *waits, wait_visit *visit, struct error *error)
{
	*waits = (struct waits){ .visit = visit, .error = error, .vblank_period = NO_TIME };
}

/* When the last job of the thread's process ended, if that was during the wait; else its start. */
static int64_t gpu_busy_until(const struct waits *waits, const struct frame_row *wait)
{
	const uint32_t process = process_index(wait->thread);
	const int64_t end = process < waits->job_ends.count ? waits->job_ends.items[process] : 0;

	return end && end <= wait->end + NEAR ? MIN(MAX(end, wait->start), wait->end) : wait->start;
}

static bool is_unexplained(enum activity activity)
{
	return activity == UNSEEN_WAKEUP || activity == UNSEEN_INTERRUPT ||
	       activity == AWAITING_DEVICE || activity == AWAITING_GPU_INTERRUPT;
}

/* Visits the wait if the latest job or vblank explains it. */
static bool try_to_explain(struct waits *waits, struct frame_row *wait)
{
	const int64_t gpu_until = gpu_busy_until(waits, wait);

	if (wait->activity != AWAITING_TIMER && gpu_until > wait->start &&
	    wait->end - gpu_until <= NEAR) {
		wait->activity = AWAITING_FENCE;
		waits->visit(waits, wait, wait->start);
		return true;
	}
	/* A wait that let a vblank pass for no reason was for something else. */
	if (waits->vblank_period != NO_TIME && llabs(wait->end - waits->vblank_time) <= NEAR &&
	    wait->end - gpu_until <= waits->vblank_period + NEAR) {
		wait->activity = AWAITING_DISPLAY;
		waits->visit(waits, wait, gpu_until);
		return true;
	}
	return false;
}

static void release_oldest(struct waits *waits)
{
	const struct frame_row *wait = &waits->held[waits->held_from++ % HELD_WAITS];

	if (wait->thread)
		waits->visit(waits, wait, wait->start);
}

static void reconsider(struct waits *waits, int64_t time)
{
	while (waits->held_from < waits->held_until &&
	       waits->held[waits->held_from % HELD_WAITS].end < time - NEAR)
		release_oldest(waits);
	for (size_t i = waits->held_from; i < waits->held_until; i++) {
		struct frame_row *wait = &waits->held[i % HELD_WAITS];

		if (wait->thread && try_to_explain(waits, wait))
			wait->thread = NULL;
	}
}

static bool was_ended_by_death(const struct stretch *sleep)
{
	const int64_t killed = sleep->thread->killed;

	if (killed == NO_TIME || sleep->start > killed)
		return false;
	return sleep->end >= killed - (sleep->waker && !in_one_process(sleep->waker, sleep->thread)
					       ? NEAR_DEATH
					       : 0);
}

static enum activity wait_activity(const struct stretch *stretch)
{
	static const uint8_t by_reason[] = {
		[REASON_TIMER] = AWAITING_TIMER,       [REASON_DISK] = AWAITING_DISK,
		[REASON_NETWORK] = AWAITING_NETWORK,   [REASON_FENCE] = AWAITING_FENCE,
		[REASON_DISPLAY] = AWAITING_DISPLAY,   [REASON_DEVICE] = AWAITING_DEVICE,
		[REASON_GPU] = AWAITING_GPU_INTERRUPT,
	};

	if (was_ended_by_death(stretch))
		return UNSEEN_DEATH;
	if (stretch->flaw == FLAW_END)
		return UNSEEN_END;
	if (stretch->wake_reason != REASON_NONE)
		return by_reason[stretch->wake_reason];
	if (stretch->waker)
		return stretch->wake_source == WAKE_THREAD ? AWAITING_THREAD : UNSEEN_CONTEXT;
	if (stretch->wake_source != WAKE_UNKNOWN)
		return UNSEEN_INTERRUPT;
	return UNSEEN_WAKEUP;
}

void waits_add_stretch(struct waits *waits, const struct stretch *stretch)
{
	struct frame_row row = { .start = stretch->start,
				 .end = stretch->end,
				 .thread = stretch->thread,
				 .other = stretch->waker,
				 .name = stretch->wake_handler,
				 .place = stretch->cpu,
				 .kind = ROW_STRETCH };

	if (stretch->state == STATE_RUNNING)
		row.activity = DOING_WORK;
	else if (stretch->flaw == FLAW_GAP)
		row.activity = UNSEEN_EVENTS;
	else if (stretch->flaw == FLAW_SWITCH)
		row.activity = UNSEEN_SWITCH;
	else if (stretch->state == STATE_RUNNABLE)
		row.activity = AWAITING_CPU;
	else
		row.activity = (uint8_t)wait_activity(stretch);

	if (row.activity == AWAITING_DISPLAY) {
		waits->visit(waits, &row, gpu_busy_until(waits, &row));
	} else if (!is_unexplained(row.activity) && row.activity != AWAITING_TIMER) {
		waits->visit(waits, &row, row.start);
	} else if (!try_to_explain(waits, &row)) {
		if (waits->held_until - waits->held_from == HELD_WAITS)
			release_oldest(waits);
		waits->held[waits->held_until++ % HELD_WAITS] = row;
	}
}

void waits_add_job(struct waits *waits, const struct job *job)
{
	int64_t *end = job->owner && job->end != NO_TIME
			       ? array_at(&waits->job_ends, process_index(job->owner), waits->error)
			       : NULL;

	if (end) {
		*end = MAX(*end, job->end); /* a measured job comes late */
		reconsider(waits, job->end);
	}
}

void waits_add_vblank(struct waits *waits, const struct vblank *vblank)
{
	waits->vblank_time = vblank->time;
	waits->vblank_period = vblank->period;
	reconsider(waits, vblank->time);
}

void waits_flush(struct waits *waits)
{
	while (waits->held_from < waits->held_until)
		release_oldest(waits);
}

void waits_finish(struct waits *waits)
{
	free(waits->job_ends.items);
}
