/* AMD's amdgpu. A job is done when its finished fence signals. */
#include <inttypes.h>

#include "parser/gpu/contexts.h"
#include "parser/gpu/scheduled.h"

#define AMDGPU JOB_FAMILY('a', 'm', 'd')
#define BY_ADDRESS JOB_FAMILY('a', 'm', 'a')
/* Both fences signal in one interrupt. */
#define LONGEST_COMPLETION_NS (100 * NS_PER_US)

/* A ring's own fence has signalled, and that of the job which it ends is about to. */
struct completion {
	struct queue *ring; /* or NULL */
	int64_t time;
};

struct amdgpu {
	struct contexts contexts;
	struct map hardware_rings; /* by their fence context */
	struct map names_taken;	   /* by a hardware ring */
	struct map devices; /* by a job's fence context: a ring of a second GPU that ran it */
	ARRAY(struct completion) completions; /* by CPU */
};

enum {
	TIMELINE,
	CONTEXT,
	SEQNO,
	JOB_ID,
	DRIVER = JOB_ID
};

static void decode_job(struct amdgpu *amdgpu, const struct event *event, bool is_submit)
{
	const uint64_t context = event_u64(event, CONTEXT), seqno = event_u64(event, SEQNO);
	struct job_identity identity = { .own = { SLOT_DRIVER, AMDGPU, context, seqno },
					 .queue = ring_queue(event, NULL, TIMELINE) };
	struct open_job *job;

	identity.shared = event_has(event, JOB_ID) ? ring_id_key(identity.queue->public.name,
								 event_u64(event, JOB_ID))
						   : finished_fence_key(context, seqno);
	job = is_submit ? scheduled_submit(event, &identity, event->thread)
			: scheduled_run(event, &identity);
	if (!job)
		return;
	if (!job_has_key(job, SLOT_FENCE)) {
		struct queue *ring = map_get(&amdgpu->devices, (uint32_t)context, 0);

		job_set_ids(job, context, seqno);
		job_add_key(event_jobs(event), job, fence_key(AMDGPU, context, seqno));
		if (ring)
			job_suggest_queue(event_jobs(event), job, ring);
	}
	if (!is_submit)
		contexts_note_run(&amdgpu->contexts, event, (uint32_t)context, seqno, job->queue);
}

static void decode_submit(void *state, const struct event *event)
{
	decode_job(state, event, true);
}

static void decode_run(void *state, const struct event *event)
{
	decode_job(state, event, false);
}

/*
 * Two GPUs name their rings alike. But each ring's own fence has a context of its own, and
 * signals just before the job's, on the same CPU. The first ring of a name keeps the plain queue.
 */
static void note_hardware_fence(struct amdgpu *amdgpu, const struct event *event)
{
	const uint32_t context = event_u32(event, CONTEXT);
	struct queue *queue = map_get(&amdgpu->hardware_rings, context, 0);
	struct timeline *timeline = event->timeline;
	struct completion *completion = array_at(&amdgpu->completions, event->cpu, timeline->error);

	if (!queue) {
		queue = ring_queue(event, NULL, TIMELINE);
		if (map_get(&amdgpu->names_taken, queue->public.index, 0))
			queue = ring_queue(event,
					   name_printf(timeline, "fence context %" PRIu32, context),
					   TIMELINE);
		map_put(&amdgpu->names_taken, queue->public.index, 0, queue, timeline->error);
		map_put(&amdgpu->hardware_rings, context, 0, queue, timeline->error);
	}
	jobs_note_interrupt(timeline->jobs, event->cpu, queue);
	if (completion)
		*completion = (struct completion){ queue, event->time };
}

/* The ring whose own fence has just signalled, if this is the fence that follows; or NULL. */
static struct queue *take_completion(struct amdgpu *amdgpu, const struct event *event)
{
	struct completion *completion = event->cpu < amdgpu->completions.count
						? &amdgpu->completions.items[event->cpu]
						: NULL;
	struct queue *ring = completion ? completion->ring : NULL;

	if (!ring || event->time - completion->time > LONGEST_COMPLETION_NS ||
	    !text_equals(event_text(event, TIMELINE), name_text(ring->public.name)))
		return NULL;
	completion->ring = NULL;
	return ring;
}

static void decode_signal(void *state, const struct event *event)
{
	struct amdgpu *amdgpu = state;
	const uint32_t context = event_u32(event, CONTEXT), seqno = event_u32(event, SEQNO);
	struct open_job *job = job_find(event_jobs(event), fence_key(AMDGPU, context, seqno));
	struct queue *ring;

	if (!job && text_equals(event_text(event, DRIVER), TEXT("amdgpu"))) {
		note_hardware_fence(amdgpu, event);
		return;
	}
	ring = take_completion(amdgpu, event);
	if (ring && ring->public.device)
		map_put(&amdgpu->devices, context, 0, ring, event->timeline->error);
	if (job)
		job_done_on_cpu(event_jobs(event), job, event->time, event->cpu);
	else if (ring && ring->last_end < amdgpu->completions.items[event->cpu].time &&
		 !contexts_queue(&amdgpu->contexts, context))
		queue_unseen_end(ring, event->time);
	else
		contexts_note_end(&amdgpu->contexts, event, context, seqno);
}

/* In 4.9 the events hold only addresses: of the finished fence, and of the ring's name. */

enum {
	ADDRESS,
	RING
};

static struct job_identity old_identity(const struct event *event)
{
	return (struct job_identity){ .own = { SLOT_DRIVER, BY_ADDRESS,
					       event_pointer(event, ADDRESS), 0 },
				      .queue = ring_queue(event, NULL, RING) };
}

static void decode_old_submit(void *state, const struct event *event)
{
	const struct job_identity identity = old_identity(event);

	(void)state;
	scheduled_submit(event, &identity, event->thread);
}

static void decode_old_run(void *state, const struct event *event)
{
	const struct job_identity identity = old_identity(event);
	struct open_job *job = job_find(event_jobs(event), identity.own);

	(void)state;
	if (job && job->row.run != NO_TIME)
		job_abandon(event_jobs(event), job);
	/* The kernel's own jobs have no ioctl, and are known only to the scheduler. */
	job = job_find(event_jobs(event), fence_address_key(identity.own.a));
	if (job && job->row.run == NO_TIME && !job_has_key(job, SLOT_DRIVER))
		job_add_key(event_jobs(event), job, identity.own);
	scheduled_run(event, &identity);
}

static void decode_old_done(void *state, const struct event *event)
{
	struct open_job *job =
		job_find(event_jobs(event), (struct job_key){ SLOT_DRIVER, BY_ADDRESS,
							      event_pointer(event, ADDRESS), 0 });

	(void)state;
	if (job)
		job_done(event_jobs(event), job, event->time);
}

static void finish(void *state)
{
	struct amdgpu *amdgpu = state;

	contexts_finish(&amdgpu->contexts);
	map_finish(&amdgpu->hardware_rings);
	map_finish(&amdgpu->names_taken);
	map_finish(&amdgpu->devices);
	free(amdgpu->completions.items);
}

#define FIELDS                                                                   \
	.fields = { "timeline", "context", "seqno", "sched_job_id|sched_job?" }, \
	.layouts = { "timeline={*timeline}, fence={context}:{seqno}, {*}" }
#define OLD_FIELDS .fields = { "fence", "ring_name" }

static const struct event_decoder decoders[] = {
	{ .system = "amdgpu", .name = "amdgpu_cs_ioctl", .decode = decode_submit, FIELDS },
	{ .system = "amdgpu", .name = "amdgpu_sched_run_job", .decode = decode_run, FIELDS },
	FENCE_EVENT("signaled", .decode = decode_signal,
		    .fields = { "timeline", "context", "seqno", "driver" }),
	{ .system = "amdgpu", .name = "amdgpu_cs_ioctl", .decode = decode_old_submit, OLD_FIELDS },
	{ .system = "amdgpu",
	  .name = "amdgpu_sched_run_job",
	  .decode = decode_old_run,
	  OLD_FIELDS },
	{ .system = "gpu_sched",
	  .name = "amd_sched_process_job",
	  .decode = decode_old_done,
	  .fields = { "fence" } },
	{ 0 },
};

const struct decoder_set amdgpu_decoders = {
	.decoders = decoders,
	.wanted = wants_jobs,
	.state_size = sizeof(struct amdgpu),
	.finish = finish,
	.title = "AMD jobs",
	.topic = TOPIC_GPU,
	.remedy = "sudo modprobe amdgpu    # with an AMD GPU",
	.also_recorded = { "amdgpu:amdgpu_vm_flush" },
};
