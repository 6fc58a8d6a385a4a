/* What the drivers' decoders share. docs/drivers.md shows how to add one. */
#pragma once

#include "parser/decode/decoders.h"
#include "parser/timeline/jobs.h"

static inline struct jobs *event_jobs(const struct event *event)
{
	return event->timeline->jobs;
}

/* Spares a driver the naming of a queue for each event. Starts zeroed; map_finish() it. */
struct queue *
numbered_queue(struct map *known, const struct event *event, uint32_t device, uint32_t number,
	       const struct name *(*name_of)(struct timeline *timeline, uint32_t number));

/* Whether sequence number `a` comes after `b`, as the kernel decides it across a wrap. */
static inline bool seqno_after(uint32_t a, uint32_t b)
{
	return (int32_t)(a - b) > 0;
}

/* dma_fence's events keep only the low halves. */
static inline struct job_key fence_key(uint32_t family, uint64_t context, uint64_t seqno)
{
	return (struct job_key){ SLOT_FENCE, family, (uint32_t)context, (uint32_t)seqno };
}

static inline void job_set_ids(struct open_job *job, uint64_t context, uint64_t seqno)
{
	job->row.context = context;
	job->row.seqno = seqno;
	job->row.has_context = job->row.has_seqno = true;
}

/* A thread's wait for the GPU, as a zone. */
void gpu_wait_begin(const struct event *event, uint32_t family, const struct name *name);
void gpu_wait_end(const struct event *event, uint32_t family);

/* Decodes an event whose first field is the GPU's clock in MHz. */
void decode_gpu_frequency(void *state, const struct event *event);
/* Decodes an event that says that its thread moves a buffer, or evicts one. */
void decode_buffer_move(void *state, const struct event *event);
