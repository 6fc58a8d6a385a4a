/*
 * Pairs the stages of GPU jobs, for every driver. A driver finds its job by keys of its own
 * choosing and reports submit, run and end; the rest happens here. See docs/drivers.md.
 */
#pragma once

#include "parser/timeline/timeline.h"

/* A job answers to one key in each slot, so that several families of events can share it. */
enum job_slot {
	SLOT_DRIVER,
	SLOT_FENCE,
	SLOT_SCHEDULER,
	SLOT_RING_ID,
	SLOT_COUNT,
};

struct job_key {
	enum job_slot slot;
	uint32_t family; /* any constant that tells a driver's keys from the others' */
	uint64_t a, b;
};

#define JOB_FAMILY(a, b, c) ((uint32_t)(a) << 16 | (uint32_t)(b) << 8 | (uint32_t)(c))

struct queue {
	struct gpu_queue public;
	int64_t last_end;
	int64_t last_ready;		  /* the latest `ready` of the jobs that are done */
	struct open_job *oldest, *newest; /* those that have run and not ended, in that order */
	bool is_placeholder;		  /* its name is made up, and yields to a real one */
	void *driver_state;
};

struct open_job {
	struct job row; /* drivers set its context, seqno and timing */
	struct queue *queue;
	struct open_job *earlier, *later; /* among its queue's running jobs */
	int64_t ready;	 /* when it could begin: its run, or an estimate; NO_TIME while it waits */
	int64_t noticed; /* for drivers: a time by which it is known to have ended, or NO_TIME */
	uint64_t tag;	 /* for drivers */
	bool driver_ends_it; /* other families must only set `noticed` */

	struct job_key keys[SLOT_COUNT];
	uint8_t slots_used;
	struct open_job *previous, *next; /* among all open jobs */
	const struct thread *offered_on;
};

struct jobs *jobs_create(struct timeline *timeline);
/* Hands over the open jobs as incomplete, and frees everything. */
void jobs_finish(struct jobs *jobs);

/* `device` may be NULL. Never returns NULL. */
struct queue *jobs_queue(struct jobs *jobs, const struct name *device, const struct name *name);
/* A job that we never saw has ended, so the next cannot have begun before. */
void queue_unseen_end(struct queue *queue, int64_t time);

struct open_job *job_find(const struct jobs *jobs, struct job_key key);
/* A new job. One that still has the key has lost its end, and becomes incomplete. NULL on failure.
 */
struct open_job *job_open(struct jobs *jobs, struct job_key key, struct queue *queue);
/* Replaces the job's key in that slot, and takes the key from any other job. */
void job_add_key(struct jobs *jobs, struct open_job *job, struct job_key key);
void job_drop_key(struct jobs *jobs, struct open_job *job, enum job_slot slot);

static inline bool job_has_key(const struct open_job *job, enum job_slot slot)
{
	return job->slots_used & 1u << slot;
}

/*
 * Where two families have no key in common, they still report a stage one right after the other,
 * on one thread. The first offers its job, and the second adopts it if its own slot is free.
 */
void job_offer(struct jobs *jobs, struct open_job *job, const struct thread *thread);
struct open_job *job_adopt(struct jobs *jobs, const struct thread *thread, enum job_slot slot);

void job_move(struct open_job *job, struct queue *queue);
/* Takes from this queue whatever the job's own lacks: a real name, or a device. */
void job_suggest_queue(struct jobs *jobs, struct open_job *job, struct queue *queue);

/* Of two reports of one stage, the first counts. */
void job_submit(struct open_job *job, int64_t time, const struct thread *owner);
void job_run(struct open_job *job, int64_t time);
/* In place of job_run(), where all we know is that it cannot have begun earlier. */
void job_estimate_run(struct open_job *job, int64_t time);

/* A job that ran after it is done. On a queue that works in order, its own end was lost. */
static inline bool job_is_overtaken(const struct open_job *job)
{
	return job->ready != NO_TIME && job->ready < job->queue->last_ready;
}

/* Ends the stay. The job lives on, to run again. */
void job_preempt(struct jobs *jobs, struct open_job *job, int64_t time);
/* These three free the job. One that never ran is incomplete. */
void job_done(struct jobs *jobs, struct open_job *job, int64_t time);
void job_done_measured(struct jobs *jobs, struct open_job *job, int64_t start, int64_t end);
void job_abandon(struct jobs *jobs, struct open_job *job);

/* Where two devices name a queue alike, the interrupt that ends a job can tell which it was on. */
void jobs_note_interrupt(struct jobs *jobs, uint32_t cpu, struct queue *queue);
/* The queue of the CPU's latest interrupt if that has the same name, or else `queue`. */
struct queue *jobs_queue_on_cpu(const struct jobs *jobs, struct queue *queue, uint32_t cpu);
/* job_done(), on that queue. */
void job_done_on_cpu(struct jobs *jobs, struct open_job *job, int64_t time, uint32_t cpu);
