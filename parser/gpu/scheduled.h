/*
 * A driver on the DRM scheduler has two families of events for one job: its own and the
 * scheduler's. Either may be absent. These find the one job that both speak of.
 */
#pragma once

#include "parser/gpu/gpu.h"

/* What a family knows of a job. */
struct job_identity {
	struct job_key own;
	struct job_key shared; /* in SLOT_RING_ID, or with a family of 0 if it has none */
	struct queue *queue;
};

/* `ring` is NULL where the event holds only its address. */
static inline struct job_key ring_id_key(const struct name *ring, uint64_t id)
{
	return (struct job_key){ SLOT_RING_ID, JOB_FAMILY('r', 'i', 'd'),
				 ring ? ring->index : UINT64_MAX, id };
}

static inline struct job_key finished_fence_key(uint64_t context, uint64_t seqno)
{
	return (struct job_key){ SLOT_RING_ID, JOB_FAMILY('f', 'i', 'n'), context, seqno };
}

/* The scheduler's own key before 6.17. */
static inline struct job_key fence_address_key(uint64_t address)
{
	return (struct job_key){ SLOT_SCHEDULER, JOB_FAMILY('a', 'd', 'r'), address, 0 };
}

/* Each reports the stage, and returns the job or NULL. */
struct open_job *scheduled_submit(const struct event *event, const struct job_identity *identity,
				  const struct thread *owner);
struct open_job *scheduled_run(const struct event *event, const struct job_identity *identity);

/* The queue for a ring field, which holds its name or, in old kernels, the name's address. */
struct queue *ring_queue(const struct event *event, const struct name *device, size_t ring_field);
