/* The common DRM scheduler: amdgpu's own until 4.15, then shared, and renamed in 6.17. */
#include <fnmatch.h>
#include <inttypes.h>

#include "parser/gpu/contexts.h"
#include "parser/gpu/scheduled.h"

#define BY_FENCE JOB_FAMILY('s', 'c', 'f')
/* A job's finished fence signals right after the scheduler's event for its end. */
#define LONGEST_COMPLETION_NS NS_PER_MS

/* All schedulers of one name on one device. */
struct ring {
	uint64_t clients; /* how many have had a scheduler of their own */
	bool is_software;
};

/* The end of a job that we never saw. It names no ring, but the fence that follows it does. */
struct unseen_end {
	int64_t time;
	bool is_pending;
};

struct schedulers {
	struct contexts contexts;
	struct map client_queues;	      /* by their ring's queue, and their client */
	struct map by_name;		      /* the first queue of each name */
	struct map shared_names;	      /* those that several have */
	ARRAY(struct unseen_end) unseen_ends; /* by CPU */
	struct arena arena;
};

/* These drivers leave scheduling to firmware, and make a scheduler for each queue of a client. */
static bool is_ring_of_client(const struct name *name)
{
	static const char *const patterns[] = { "nouveau_sched", "panthor-queue*", "pvr-queue",
						"asahi_sched", "*-vm-bind" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (fnmatch(patterns[i], name->data, 0) == 0)
			return true;
	return is_software_ring(name_text(name));
}

static void note_name(struct schedulers *schedulers, const struct event *event, struct queue *queue)
{
	const uint32_t name = queue->public.name->index;
	struct queue *first = map_get(&schedulers->by_name, name, 0);

	map_put(first ? &schedulers->shared_names : &schedulers->by_name, name, 0, queue,
		event->timeline->error);
}

/* Clients' schedulers may share a name, so all but the first get a number. */
static struct queue *client_queue(struct schedulers *schedulers, const struct event *event,
				  struct queue *first, uint64_t client)
{
	struct queue *queue = map_get(&schedulers->client_queues, first->public.index, client);
	struct ring *ring = first->driver_state;

	if (queue)
		return queue;
	queue = first;
	if (ring->clients++) {
		queue = jobs_queue(event_jobs(event), first->public.device,
				   name_printf(event->timeline, "%s #%" PRIu64,
					       first->public.name->data, ring->clients));
		note_name(schedulers, event, first);
	}
	queue->public.is_software = true;
	map_put(&schedulers->client_queues, first->public.index, client, queue,
		event->timeline->error);
	return queue;
}

/* `client` is the address or the fence context of the entity that the job came through. */
static struct queue *queue_of(struct schedulers *schedulers, const struct event *event,
			      const struct name *device, size_t ring_field, uint64_t client)
{
	struct queue *queue = ring_queue(event, device, ring_field);
	struct ring *ring = queue->driver_state;

	if (!ring) {
		ring = arena_allocate(&schedulers->arena, sizeof(*ring), event->timeline->error);
		if (!ring || event->timeline->error->failed)
			return queue;
		ring->is_software = is_ring_of_client(queue->public.name);
		queue->driver_state = ring;
		note_name(schedulers, event, queue);
	}
	return ring->is_software ? client_queue(schedulers, event, queue, client) : queue;
}

static bool end_job(const struct event *event, struct job_key key)
{
	struct open_job *job = job_find(event_jobs(event), key);

	if (job && job->driver_ends_it) {
		job->noticed = event->time;
		job_drop_key(event_jobs(event), job, SLOT_SCHEDULER);
	} else if (job) {
		job_done_on_cpu(event_jobs(event), job, event->time, event->cpu);
	}
	return job;
}

static void note_unseen_end(struct schedulers *schedulers, const struct event *event)
{
	struct unseen_end *end =
		array_at(&schedulers->unseen_ends, event->cpu, event->timeline->error);

	if (end)
		*end = (struct unseen_end){ event->time, true };
}

enum {
	SIGNAL_TIMELINE,
	SIGNAL_CONTEXT,
	SIGNAL_SEQNO
};

/* The driver's own events may know the job, and then they end it. */
static bool is_running(const struct queue *queue, const struct event *signal)
{
	const struct open_job *job = queue->oldest;

	return job && job->row.has_context &&
	       (uint32_t)job->row.context == event_u32(signal, SIGNAL_CONTEXT) &&
	       (uint32_t)job->row.seqno == event_u32(signal, SIGNAL_SEQNO);
}

static void decode_signal(void *state, const struct event *event)
{
	struct schedulers *schedulers = state;
	struct unseen_end *end = event->cpu < schedulers->unseen_ends.count
					 ? &schedulers->unseen_ends.items[event->cpu]
					 : NULL;
	const struct name *ring;
	struct queue *queue;

	if (!end || !end->is_pending)
		return;
	end->is_pending = false;
	ring = catalog_name(event->timeline->catalog, event_text(event, SIGNAL_TIMELINE));
	queue = map_get(&schedulers->by_name, ring->index, 0);
	if (queue && !map_get(&schedulers->shared_names, ring->index, 0) &&
	    event->time - end->time <= LONGEST_COMPLETION_NS && !is_running(queue, event))
		queue_unseen_end(jobs_queue_on_cpu(event_jobs(event), queue, event->cpu),
				 end->time);
}

/* Before 6.17 a job is known by its fence's address, which is soon used again. */

enum {
	ADDRESS,
	RING,
	ID,
	ENTITY
};

static void decode_by_address(struct schedulers *schedulers, const struct event *event,
			      bool is_submit)
{
	struct job_identity identity = { .own = fence_address_key(event_pointer(event, ADDRESS)),
					 .queue = queue_of(schedulers, event, NULL, RING,
							   event_pointer(event, ENTITY)) };
	struct open_job *job;

	if (event_has(event, ID))
		identity.shared = ring_id_key(
			identity.queue->is_placeholder ? NULL : identity.queue->public.name,
			event_u64(event, ID));
	job = is_submit ? scheduled_submit(event, &identity, event->thread)
			: scheduled_run(event, &identity);
	if (job && !job->row.has_seqno && event_has(event, ID)) {
		job->row.seqno = identity.shared.b;
		job->row.has_seqno = true;
	}
}

static void decode_old_submit(void *state, const struct event *event)
{
	decode_by_address(state, event, true);
}

static void decode_old_run(void *state, const struct event *event)
{
	decode_by_address(state, event, false);
}

static void decode_old_done(void *state, const struct event *event)
{
	if (!end_job(event, fence_address_key(event_pointer(event, ADDRESS))))
		note_unseen_end(state, event);
}

/* From 6.17 it is known by its fence's context and seqno, and names its device. */

enum {
	CONTEXT,
	SEQNO,
	NAME,
	DEVICE
};

static struct job_key context_key(const struct event *event)
{
	return (struct job_key){ SLOT_SCHEDULER, BY_FENCE, event_u64(event, CONTEXT),
				 event_u64(event, SEQNO) };
}

static void decode_by_fence(struct schedulers *schedulers, const struct event *event,
			    bool is_submit)
{
	const struct job_key key = context_key(event);
	const struct name *device =
		catalog_name(event->timeline->catalog, event_text(event, DEVICE));
	const struct job_identity identity = { key, finished_fence_key(key.a, key.b),
					       queue_of(schedulers, event, device, NAME, key.a) };
	struct open_job *job = is_submit ? scheduled_submit(event, &identity, event->thread)
					 : scheduled_run(event, &identity);

	if (!job)
		return;
	job_set_ids(job, key.a, key.b);
	job_move(job, identity.queue);
	if (!is_submit)
		contexts_note_run(&schedulers->contexts, event, key.a, key.b, identity.queue);
}

static void decode_submit(void *state, const struct event *event)
{
	decode_by_fence(state, event, true);
}

static void decode_run(void *state, const struct event *event)
{
	decode_by_fence(state, event, false);
}

static void decode_done(void *state, const struct event *event)
{
	struct schedulers *schedulers = state;
	const struct job_key key = context_key(event);

	if (end_job(event, key))
		return;
	if (contexts_queue(&schedulers->contexts, key.a))
		contexts_note_end(&schedulers->contexts, event, key.a, key.b);
	else
		note_unseen_end(schedulers, event);
}

static void finish(void *state)
{
	struct schedulers *schedulers = state;

	contexts_finish(&schedulers->contexts);
	map_finish(&schedulers->client_queues);
	map_finish(&schedulers->by_name);
	map_finish(&schedulers->shared_names);
	free(schedulers->unseen_ends.items);
	arena_finish(&schedulers->arena);
}

#define OLD_FIELDS .fields = { "fence", "name|ring", "id?", "entity?" }
#define NEW_FIELDS                                                   \
	.fields = { "fence_context", "fence_seqno", "name", "dev" }, \
	.layouts = { "dev={*dev}, fence={fence_context}:{fence_seqno}, ring={*name}, job{*}" }

static const struct event_decoder decoders[] = {
	{ .system = "gpu_scheduler",
	  .name = "drm_sched_job_queue",
	  .decode = decode_submit,
	  NEW_FIELDS },
	{ .system = "gpu_scheduler",
	  .name = "drm_sched_job_run",
	  .decode = decode_run,
	  NEW_FIELDS },
	{ .system = "gpu_scheduler",
	  .name = "drm_sched_job_done",
	  .decode = decode_done,
	  .fields = { "fence_context", "fence_seqno" },
	  .layouts = { "fence={fence_context}:{fence_seqno}{*}" } },
	{ .system = "gpu_scheduler",
	  .name = "drm_sched_job",
	  .decode = decode_old_submit,
	  OLD_FIELDS },
	{ .system = "gpu_scheduler", .name = "drm_run_job", .decode = decode_old_run, OLD_FIELDS },
	{ .system = "gpu_scheduler",
	  .name = "drm_sched_process_job",
	  .decode = decode_old_done,
	  .fields = { "fence" } },
	{ .system = "gpu_sched", .name = "amd_sched_job", .decode = decode_old_submit, OLD_FIELDS },
	{ .system = "gpu_sched",
	  .name = "amd_sched_process_job",
	  .decode = decode_old_done,
	  .fields = { "fence" } },
	FENCE_EVENT("signaled", .decode = decode_signal,
		    .fields = { "timeline", "context", "seqno" }),
	{ 0 },
};

const struct decoder_set drm_scheduler_decoders = {
	.decoders = decoders,
	.wanted = wants_jobs,
	.state_size = sizeof(struct schedulers),
	.finish = finish,
	.title = "GPU scheduler",
	.topic = TOPIC_GPU,
	.remedy = "sudo modprobe gpu-sched",
	.also_recorded = { "gpu_scheduler:drm_sched_job_add_dep",
			   "gpu_scheduler:drm_sched_job_unschedulable",
			   "gpu_scheduler:drm_sched_job_wait_dep" },
};
