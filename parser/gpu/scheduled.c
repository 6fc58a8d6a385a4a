#include "parser/gpu/scheduled.h"

#include <inttypes.h>

static struct open_job *find_shared(struct jobs *jobs, const struct job_identity *identity)
{
	struct job_key key = identity->shared;
	struct open_job *job = key.family ? job_find(jobs, key) : NULL;

	if (!job && key.family == ring_id_key(NULL, 0).family &&
	    identity->own.slot != SLOT_SCHEDULER)
		job = job_find(jobs, ring_id_key(NULL, key.b));
	return job && !job_has_key(job, identity->own.slot) ? job : NULL;
}

static bool contradicts(const struct open_job *job, const struct job_identity *identity)
{
	return identity->shared.family && job_has_key(job, SLOT_RING_ID) &&
	       job->keys[SLOT_RING_ID].b != identity->shared.b;
}

/* The job that the other family opened, or a new one. */
static struct open_job *join_or_open(const struct event *event, const struct job_identity *identity,
				     bool follows)
{
	struct jobs *jobs = event_jobs(event);
	struct open_job *job = follows ? job_adopt(jobs, event->thread, identity->own.slot) : NULL,
			*stale;

	if (!job || contradicts(job, identity))
		job = find_shared(jobs, identity);
	if (job) {
		/* The key is an address that has been used again, so its holder's end was lost. */
		stale = job_find(jobs, identity->own);
		if (stale)
			job_abandon(jobs, stale);
		job_add_key(jobs, job, identity->own);
		job_suggest_queue(jobs, job, identity->queue);
	} else if ((job = job_open(jobs, identity->own, identity->queue)) &&
		   identity->shared.family) {
		job_add_key(jobs, job, identity->shared);
	}
	return job;
}

/* A driver submits to the scheduler, and the scheduler runs the driver: so each order is fixed. */
struct open_job *scheduled_submit(const struct event *event, const struct job_identity *identity,
				  const struct thread *owner)
{
	const bool is_scheduler = identity->own.slot == SLOT_SCHEDULER;
	struct open_job *job = join_or_open(event, identity, is_scheduler);

	if (job)
		job_submit(job, event->time, owner);
	if (job && !is_scheduler)
		job_offer(event_jobs(event), job, event->thread);
	return job;
}

struct open_job *scheduled_run(const struct event *event, const struct job_identity *identity)
{
	const bool is_scheduler = identity->own.slot == SLOT_SCHEDULER;
	struct open_job *job = job_find(event_jobs(event), identity->own);

	if (!job || contradicts(job, identity) ||
	    (is_scheduler && !identity->shared.family && job->row.run != NO_TIME))
		job = join_or_open(event, identity, !is_scheduler);
	else
		job_suggest_queue(event_jobs(event), job, identity->queue);
	if (job)
		job_run(job, event->time);
	if (job && is_scheduler)
		job_offer(event_jobs(event), job, event->thread);
	return job;
}

struct queue *ring_queue(const struct event *event, const struct name *device, size_t ring_field)
{
	const struct text ring = event_text(event, ring_field);
	struct queue *queue;

	if (ring.length && !text_starts_with(ring, TEXT("0xffff")))
		return jobs_queue(event_jobs(event), device,
				  catalog_name(event->timeline->catalog, ring));
	queue = jobs_queue(
		event_jobs(event), device,
		name_printf(event->timeline, "ring 0x%" PRIx64, event_pointer(event, ring_field)));
	queue->is_placeholder = true;
	return queue;
}
