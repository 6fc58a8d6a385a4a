#include "parser/timeline/jobs.h"

#include "parser/timeline/measured_jobs.h"

#define MAX_FAMILIES 16

struct key_table {
	uint32_t family;
	struct map jobs;
};

struct jobs {
	struct timeline *timeline;
	struct key_table tables[SLOT_COUNT][MAX_FAMILIES];
	struct open_job *first, *last;
	ARRAY(struct open_job *) offers;  /* by thread */
	ARRAY(struct queue *) interrupts; /* by CPU */
	struct map queues;
	struct queue spare_queue; /* for when memory runs out */
	struct arena arena;
	struct pool pool;
};

struct jobs *jobs_create(struct timeline *timeline)
{
	struct jobs *jobs = allocate(1, sizeof(*jobs), timeline->error);

	if (jobs)
		jobs->timeline = timeline;
	return jobs;
}

struct queue *jobs_queue(struct jobs *jobs, const struct name *device, const struct name *name)
{
	const uint64_t device_key = device ? device->index : UINT64_MAX;
	struct queue *queue = map_get(&jobs->queues, device_key, name->index);

	if (queue)
		return queue;
	queue = arena_allocate(&jobs->arena, sizeof(*queue), jobs->timeline->error);
	if (!queue)
		return &jobs->spare_queue;
	queue->public = (struct gpu_queue){ .index = (uint32_t)jobs->queues.count,
					    .device = device,
					    .name = name };
	queue->last_end = queue->last_ready = NO_TIME;
	map_put(&jobs->queues, device_key, name->index, queue, jobs->timeline->error);
	return queue;
}

void queue_unseen_end(struct queue *queue, int64_t time)
{
	queue->last_end = MAX(queue->last_end, time);
}

/* The family's table, or the free one that it would get. */
static inline size_t table_index(const struct jobs *jobs, struct job_key key)
{
	const struct key_table *tables = jobs->tables[key.slot];
	size_t i = 0;

	while (i + 1 < MAX_FAMILIES && tables[i].family != key.family && tables[i].jobs.capacity)
		i++;
	return i;
}

struct open_job *job_find(const struct jobs *jobs, struct job_key key)
{
	return map_get(&jobs->tables[key.slot][table_index(jobs, key)].jobs, key.a, key.b);
}

void job_drop_key(struct jobs *jobs, struct open_job *job, enum job_slot slot)
{
	const struct job_key *key = &job->keys[slot];

	if (job_has_key(job, slot))
		map_remove(&jobs->tables[slot][table_index(jobs, *key)].jobs, key->a, key->b);
	job->slots_used &= (uint8_t) ~(1u << slot);
}

void job_add_key(struct jobs *jobs, struct open_job *job, struct job_key key)
{
	struct key_table *table = &jobs->tables[key.slot][table_index(jobs, key)];
	struct open_job *holder = map_get(&table->jobs, key.a, key.b);

	if (holder == job)
		return;
	if (holder)
		holder->slots_used &= (uint8_t) ~(1u << key.slot);
	if (job_has_key(job, key.slot))
		job_drop_key(jobs, job, key.slot);
	table->family = key.family;
	if (map_put(&table->jobs, key.a, key.b, job, jobs->timeline->error)) {
		job->keys[key.slot] = key;
		job->slots_used |= (uint8_t)(1u << key.slot);
	}
}

struct open_job *job_open(struct jobs *jobs, struct job_key key, struct queue *queue)
{
	struct open_job *job = job_find(jobs, key);

	if (job)
		job_abandon(jobs, job);
	job = pool_take(&jobs->pool, sizeof(*job), jobs->timeline->error);
	if (!job)
		return NULL;
	job->row = (struct job){ .submit = NO_TIME, .run = NO_TIME };
	job->queue = queue;
	job->ready = job->noticed = NO_TIME;
	job->tag = 0;
	job->driver_ends_it = false;
	job->slots_used = 0;
	job->offered_on = NULL;
	job->previous = jobs->last;
	job->next = NULL;
	*(jobs->last ? &jobs->last->next : &jobs->first) = job;
	jobs->last = job;
	job_add_key(jobs, job, key);
	return job;
}

static void withdraw_offer(struct jobs *jobs, struct open_job *job)
{
	if (job && job->offered_on) {
		jobs->offers.items[job->offered_on->index] = NULL;
		job->offered_on = NULL;
	}
}

void job_offer(struct jobs *jobs, struct open_job *job, const struct thread *thread)
{
	struct open_job **offer = array_at(&jobs->offers, thread->index, jobs->timeline->error);

	if (!offer)
		return;
	withdraw_offer(jobs, *offer);
	withdraw_offer(jobs, job);
	job->offered_on = thread;
	*offer = job;
}

struct open_job *job_adopt(struct jobs *jobs, const struct thread *thread, enum job_slot slot)
{
	struct open_job *job =
		thread->index < jobs->offers.count ? jobs->offers.items[thread->index] : NULL;

	withdraw_offer(jobs, job);
	return job && !job_has_key(job, slot) ? job : NULL;
}

static void join_queue(struct open_job *job)
{
	struct queue *queue = job->queue;

	job->earlier = queue->newest;
	job->later = NULL;
	*(queue->newest ? &queue->newest->later : &queue->oldest) = job;
	queue->newest = job;
}

static void leave_queue(struct open_job *job)
{
	if (job->ready == NO_TIME)
		return;
	*(job->earlier ? &job->earlier->later : &job->queue->oldest) = job->later;
	*(job->later ? &job->later->earlier : &job->queue->newest) = job->earlier;
}

void job_move(struct open_job *job, struct queue *queue)
{
	if (queue == job->queue)
		return;
	leave_queue(job);
	job->queue = queue;
	if (job->ready != NO_TIME)
		join_queue(job);
}

void job_suggest_queue(struct jobs *jobs, struct open_job *job, struct queue *queue)
{
	const struct queue *own = job->queue,
			   *named = own->is_placeholder && !queue->is_placeholder ? queue : own;
	struct queue *merged;

	if (queue == own)
		return;
	merged = jobs_queue(jobs, own->public.device ? own->public.device : queue->public.device,
			    named->public.name);
	merged->is_placeholder = named->is_placeholder;
	merged->public.is_software |= own->public.is_software || queue->public.is_software;
	job_move(job, merged);
}

void job_submit(struct open_job *job, int64_t time, const struct thread *owner)
{
	if (job->row.submit == NO_TIME) {
		job->row.submit = time;
		job->row.owner = owner;
	}
}

void job_run(struct open_job *job, int64_t time)
{
	if (job->row.run != NO_TIME)
		return;
	leave_queue(job);
	job->row.run = job->ready = time;
	join_queue(job);
}

void job_estimate_run(struct open_job *job, int64_t time)
{
	if (job->ready != NO_TIME)
		return;
	job->ready = time;
	job->row.timing = TIMING_ESTIMATED;
	join_queue(job);
}

/* Hands over a stay. NO_TIME for `start` makes it incomplete. */
static void end_stay(struct jobs *jobs, struct open_job *job, int64_t start, int64_t end,
		     enum job_status status)
{
	struct timeline *timeline = jobs->timeline;
	struct job *row = &job->row;
	int64_t first = row->submit != NO_TIME ? row->submit : job->ready,
		last = MAX(row->submit, job->ready);

	row->queue = &job->queue->public;
	row->status = status;
	row->ready = job->ready;
	row->start = row->end = NO_TIME;
	if (start == NO_TIME) {
		row->status = JOB_INCOMPLETE;
	} else {
		first = row->start = MAX(start, job->queue->last_end);
		last = row->end = MAX(end, row->start);
	}
	if (row->queue->is_software)
		row->timing = TIMING_ESTIMATED;
	queue_unseen_end(job->queue, MAX(end, row->end));
	leave_queue(job);
	job->ready = NO_TIME;

	if (timeline->measured_jobs && !measured_jobs_admit(timeline->measured_jobs, row))
		return;
	/* A job that is neither submitted nor run has nothing to say. */
	if (first != NO_TIME && !timeline->error->failed &&
	    timeline_keeps(timeline, first, last, row->owner))
		timeline->sink->job(timeline->sink, row);
}

void job_preempt(struct jobs *jobs, struct open_job *job, int64_t time)
{
	if (job->ready == NO_TIME) {
		queue_unseen_end(job->queue, time);
		return;
	}
	end_stay(jobs, job, job->ready, time, JOB_PREEMPTED);
	job->row.run = NO_TIME;
	job->row.resumed = true;
}

static void release(struct jobs *jobs, struct open_job *job)
{
	while (job->slots_used)
		job_drop_key(jobs, job, (enum job_slot)__builtin_ctz(job->slots_used));
	withdraw_offer(jobs, job);
	*(job->previous ? &job->previous->next : &jobs->first) = job->next;
	*(job->next ? &job->next->previous : &jobs->last) = job->previous;
	pool_give(&jobs->pool, job);
}

void job_done(struct jobs *jobs, struct open_job *job, int64_t time)
{
	job->queue->last_ready = MAX(job->queue->last_ready, job->ready);
	end_stay(jobs, job, job->ready, time, JOB_DONE);
	release(jobs, job);
}

void jobs_note_interrupt(struct jobs *jobs, uint32_t cpu, struct queue *queue)
{
	struct queue **latest = array_at(&jobs->interrupts, cpu, jobs->timeline->error);

	if (latest)
		*latest = queue;
}

struct queue *jobs_queue_on_cpu(const struct jobs *jobs, struct queue *queue, uint32_t cpu)
{
	struct queue *latest = cpu < jobs->interrupts.count ? jobs->interrupts.items[cpu] : NULL;

	return latest && !queue->public.device && latest->public.name == queue->public.name ? latest
											    : queue;
}

void job_done_on_cpu(struct jobs *jobs, struct open_job *job, int64_t time, uint32_t cpu)
{
	job_move(job, jobs_queue_on_cpu(jobs, job->queue, cpu));
	job_done(jobs, job, time);
}

void job_done_measured(struct jobs *jobs, struct open_job *job, int64_t start, int64_t end)
{
	job->row.timing = TIMING_MEASURED;
	end_stay(jobs, job, start, end, JOB_DONE);
	release(jobs, job);
}

void job_abandon(struct jobs *jobs, struct open_job *job)
{
	end_stay(jobs, job, NO_TIME, NO_TIME, JOB_INCOMPLETE);
	release(jobs, job);
}

void jobs_finish(struct jobs *jobs)
{
	while (jobs->first)
		job_abandon(jobs, jobs->first);
	for (size_t slot = 0; slot < SLOT_COUNT; slot++)
		for (size_t i = 0; i < MAX_FAMILIES; i++)
			map_finish(&jobs->tables[slot][i].jobs);
	free(jobs->interrupts.items);
	free(jobs->offers.items);
	map_finish(&jobs->queues);
	arena_finish(&jobs->arena);
	pool_finish(&jobs->pool);
	free(jobs);
}
