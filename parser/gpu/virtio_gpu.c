/* virtio_gpu. A command's time is its round trip to the host, not time on a GPU. */
#include <inttypes.h>

#include "parser/gpu/gpu.h"

#define BY_SEQNO JOB_FAMILY('v', 'i', 's')
#define BY_FENCE JOB_FAMILY('v', 'i', 'f')
#define BY_ORDER JOB_FAMILY('v', 'i', 'o')

/* In 6.1 a command without a fence has no number, and is answered in its turn. */
struct unfenced_commands {
	uint64_t queued, answered;
};

struct virtio {
	struct map queues;
	struct arena arena;
};

enum {
	DEV,
	VQ,
	FENCE_ID,
	CTX_ID,
	SEQNO
};

static const struct name *queue_name(struct timeline *timeline, uint32_t vq)
{
	return vq <= 1 ? name_printf(timeline, "%s", vq ? "cursor" : "control")
		       : name_printf(timeline, "vq%" PRIu32, vq);
}

static struct queue *queue_of(struct virtio *virtio, const struct event *event)
{
	struct queue *queue = numbered_queue(&virtio->queues, event, event_u32(event, DEV),
					     event_u32(event, VQ), queue_name);

	queue->public.is_software = true;
	if (!queue->driver_state)
		queue->driver_state = arena_allocate(
			&virtio->arena, sizeof(struct unfenced_commands), event->timeline->error);
	return queue->driver_state ? queue : NULL;
}

static struct job_key key_of(const struct event *event, const struct queue *queue, uint64_t turn)
{
	if (event_has(event, SEQNO))
		return (struct job_key){ SLOT_DRIVER, BY_SEQNO, queue->public.index,
					 event_u32(event, SEQNO) };
	if (event_u64(event, FENCE_ID))
		return (struct job_key){ SLOT_DRIVER, BY_FENCE, queue->public.index,
					 event_u64(event, FENCE_ID) };
	return (struct job_key){ SLOT_DRIVER, BY_ORDER, queue->public.index, turn };
}

static void decode_queue(void *state, const struct event *event)
{
	struct queue *queue = queue_of(state, event);
	struct open_job *job;
	struct unfenced_commands *unfenced;
	struct job_key key;

	if (!queue)
		return;
	unfenced = queue->driver_state;
	key = key_of(event, queue, unfenced->queued);
	job = job_open(event_jobs(event), key, queue);
	if (!job)
		return;
	job->tag = unfenced->queued;
	unfenced->queued += key.family == BY_ORDER;
	job_set_ids(job, event_u32(event, CTX_ID), key.b);
	job->row.has_seqno = key.family != BY_ORDER;
	job_submit(job, event->time, event->thread);
	job_run(job, event->time);
}

/* Gives up on commands whose answer must have been lost, lest each get the next one's. */
static void skip_overdue(const struct event *event, const struct queue *queue, uint64_t turn,
			 int64_t queued_before)
{
	for (struct unfenced_commands *unfenced = queue->driver_state;
	     unfenced->answered < unfenced->queued; unfenced->answered++) {
		struct open_job *job =
			job_find(event_jobs(event),
				 (struct job_key){ SLOT_DRIVER, BY_ORDER, queue->public.index,
						   unfenced->answered });

		if (job && unfenced->answered >= turn && job->ready >= queued_before)
			break;
		if (job)
			job_abandon(event_jobs(event), job);
	}
}

static void decode_response(void *state, const struct event *event)
{
	struct queue *queue = queue_of(state, event);
	const int64_t gap_end = event->timeline->lossless_since;
	struct open_job *job;
	struct unfenced_commands *unfenced;
	struct job_key key;

	if (!queue)
		return;
	unfenced = queue->driver_state;
	skip_overdue(event, queue, 0, gap_end <= event->time ? gap_end : NO_TIME);
	key = key_of(event, queue, unfenced->answered);
	job = job_find(event_jobs(event), key);
	if (!job) {
		queue_unseen_end(queue, event->time);
		return;
	}
	if (key.family == BY_FENCE)
		skip_overdue(event, queue, job->tag, NO_TIME);
	unfenced->answered += key.family == BY_ORDER;
	job_done(event_jobs(event), job, event->time);
}

static void finish(void *state)
{
	struct virtio *virtio = state;

	map_finish(&virtio->queues);
	arena_finish(&virtio->arena);
}

#define FIELDS .fields = { "dev|vdev", "vq", "fence_id", "ctx_id", "seqno?" }

static const struct event_decoder decoders[] = {
	{ .system = "virtio_gpu", .name = "virtio_gpu_cmd_queue", .decode = decode_queue, FIELDS },
	{ .system = "virtio_gpu",
	  .name = "virtio_gpu_cmd_response",
	  .decode = decode_response,
	  FIELDS },
	{ 0 },
};

const struct decoder_set virtio_gpu_decoders = {
	.decoders = decoders,
	.wanted = wants_jobs,
	.state_size = sizeof(struct virtio),
	.finish = finish,
	.title = "virtio commands",
	.topic = TOPIC_GPU,
	.remedy = "sudo modprobe virtio-gpu    # in a virtual machine",
};
