/* The common DRM scheduler: amdgpu's own until 4.15, then shared, and renamed in 6.17. */
#include "parser/gpu/scheduled.h"

#define BY_FENCE JOB_FAMILY('s', 'c', 'f')

static struct queue *queue_of(const struct event *event, const struct name *device,
			      size_t ring_field)
{
	struct queue *queue = ring_queue(event, device, ring_field);

	if (!queue->driver_state) {
		queue->driver_state = queue;
		queue->public.is_software |= is_software_ring(name_text(queue->public.name));
	}
	return queue;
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

/* Before 6.17 a job is known by its fence's address, which is soon used again. */

enum {
	ADDRESS,
	RING,
	ID
};

static void decode_by_address(const struct event *event, bool is_submit)
{
	struct job_identity identity = { .own = fence_address_key(event_pointer(event, ADDRESS)),
					 .queue = queue_of(event, NULL, RING) };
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
	(void)state;
	decode_by_address(event, true);
}

static void decode_old_run(void *state, const struct event *event)
{
	(void)state;
	decode_by_address(event, false);
}

static void decode_old_done(void *state, const struct event *event)
{
	(void)state;
	end_job(event, fence_address_key(event_pointer(event, ADDRESS)));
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

static void decode_by_fence(struct contexts *contexts, const struct event *event, bool is_submit)
{
	const struct job_key key = context_key(event);
	const struct name *device =
		catalog_name(event->timeline->catalog, event_text(event, DEVICE));
	const struct job_identity identity = { key, finished_fence_key(key.a, key.b),
					       queue_of(event, device, NAME) };
	struct open_job *job = is_submit ? scheduled_submit(event, &identity, event->thread)
					 : scheduled_run(event, &identity);

	if (job) {
		job_set_ids(job, key.a, key.b);
		job_move(job, identity.queue);
		contexts_note(contexts, event, key.a, key.b, identity.queue);
	}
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
	const struct job_key key = context_key(event);

	if (!end_job(event, key))
		contexts_note_end(state, event, key.a, key.b);
}

static void finish(void *state)
{
	contexts_finish(state);
}

#define OLD_FIELDS .fields = { "fence", "name|ring", "id?" }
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
	{ 0 },
};

const struct decoder_set drm_scheduler_decoders = {
	.decoders = decoders,
	.wanted = wants_jobs,
	.state_size = sizeof(struct contexts),
	.finish = finish,
	.title = "GPU scheduler",
	.topic = TOPIC_GPU,
	.remedy = "sudo modprobe gpu-sched",
	.also_recorded = { "gpu_scheduler:drm_sched_job_add_dep",
			   "gpu_scheduler:drm_sched_job_unschedulable",
			   "gpu_scheduler:drm_sched_job_wait_dep" },
};
