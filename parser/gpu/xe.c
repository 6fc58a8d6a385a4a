/*
 * Intel's xe. Firmware schedules its jobs, and the kernel sees one software queue for each user
 * queue; so from run to done is an upper bound, not time on an engine.
 */
#include <inttypes.h>

#include "parser/gpu/scheduled.h"

#define XE JOB_FAMILY('x', 'e', ' ')

enum {
	FENCE,
	GUC_ID,
	LRC_SEQNO,
	DEVICE,
	GT
};

static struct job_key hardware_fence_key(const struct event *event)
{
	return (struct job_key){ SLOT_FENCE, XE, event_pointer(event, FENCE), 0 };
}

static struct job_identity identify(const struct event *event)
{
	const struct name *device =
		event_has(event, DEVICE)
			? catalog_name(event->timeline->catalog, event_text(event, DEVICE))
			: NULL;
	/* Each GT of a device numbers its own queues. */
	const uint32_t guc_id = event_u32(event, GUC_ID), gt = event_u32(event, GT);
	const struct name *name =
		gt ? name_printf(event->timeline, "GT %" PRIu32 " queue %" PRIu32, gt, guc_id)
		   : name_printf(event->timeline, "queue %" PRIu32, guc_id);
	const struct job_identity identity = {
		.own = { SLOT_DRIVER, XE,
			 (uint64_t)gt << 32 | (device ? device->index : UINT32_MAX),
			 (uint64_t)guc_id << 32 | event_u32(event, LRC_SEQNO) },
		.queue = jobs_queue(event_jobs(event), device, name),
	};

	identity.queue->public.is_software = identity.queue->is_placeholder = true;
	return identity;
}

static void label(const struct event *event, struct open_job *job)
{
	if (job && !job->row.has_context)
		job_set_ids(job, event_u32(event, GUC_ID), event_u32(event, LRC_SEQNO));
	if (job && event_pointer(event, FENCE))
		job_add_key(event_jobs(event), job, hardware_fence_key(event));
}

static void decode_exec(void *state, const struct event *event)
{
	const struct job_identity identity = identify(event);

	(void)state;
	label(event, scheduled_submit(event, &identity, event->thread));
}

static void decode_run(void *state, const struct event *event)
{
	const struct job_identity identity = identify(event);

	(void)state;
	label(event, scheduled_run(event, &identity));
}

static void decode_signal(void *state, const struct event *event)
{
	struct open_job *job = job_find(event_jobs(event), hardware_fence_key(event));

	(void)state;
	if (job)
		job_done(event_jobs(event), job, event->time);
}

/* The scheduler's ring for a queue is named by its class and its guc_id. */
static bool names_software_ring(struct text ring)
{
	static const char *const classes[] = { "rcs", "bcs", "vcs", "vecs", "ccs", "gsccs" };
	uint64_t guc_id;

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (text_take(&ring, text_of(classes[i])))
			return text_take_u64(&ring, &guc_id) && ring.length == 0;
	return false;
}

#define FIELDS .fields = { "fence", "guc_id", "lrc_seqno|seqno", "dev?", "gt_id|gt?" }

static const struct event_decoder decoders[] = {
	{ .system = "xe", .name = "xe_sched_job_exec", .decode = decode_exec, FIELDS },
	{ .system = "xe", .name = "xe_sched_job_run", .decode = decode_run, FIELDS },
	{ .system = "xe",
	  .name = "xe_hw_fence_signal",
	  .decode = decode_signal,
	  .fields = { "fence" } },
	{ 0 },
};

const struct decoder_set xe_decoders = {
	.decoders = decoders,
	.wanted = wants_jobs,
	.names_software_ring = names_software_ring,
	.title = "Intel xe jobs",
	.topic = TOPIC_GPU,
	.remedy = "sudo modprobe xe    # with a recent Intel GPU",
};
