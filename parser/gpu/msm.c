/* Qualcomm's msm, whose GPU counts each job's time itself. */
#include <inttypes.h>

#include "parser/gpu/scheduled.h"

#define MSM JOB_FAMILY('m', 's', 'm')

enum {
	ID,
	PID,
	RING,
	SEQNO,
	TICKS,
	ELAPSED
};

/* The GPU's always-on counter runs at 19.2 MHz. */
static int64_t ticks_to_ns(uint64_t ticks)
{
	return ticks < UINT64_C(1) << 50 ? (int64_t)ticks * 625 / 12 : TIME_LIMIT;
}

static struct job_identity identify(const struct event *event)
{
	return (struct job_identity){
		.own = { SLOT_DRIVER, MSM, event_u32(event, ID), 0 },
		.queue = jobs_queue(
			event_jobs(event), NULL,
			name_printf(event->timeline, "ring%" PRIu32, event_u32(event, RING))),
	};
}

/* The scheduler's done comes first, but only `retired` has the measurement. */
static void claim(void *state, const struct event *event, struct open_job *job)
{
	enum {
		UNASKED,
		RETIRES,
		NEVER_RETIRES
	} *trace = state;

	if (*trace == UNASKED)
		*trace = catalog_has_event(event->timeline->catalog, "msm_gpu_submit_retired")
				 ? RETIRES
				 : NEVER_RETIRES;
	job->driver_ends_it = *trace == RETIRES;
	if (!job->row.owner)
		job->row.owner = event_thread(event, PID);
	if (!job->row.has_context) {
		job->row.seqno = event_u32(event, event_has(event, SEQNO) ? SEQNO : ID);
		job->row.has_seqno = true;
	}
}

static void decode_submit(void *state, const struct event *event)
{
	const struct job_identity identity = identify(event);
	struct open_job *job = scheduled_submit(event, &identity, event_thread(event, PID));

	if (job)
		claim(state, event, job);
}

static void decode_flush(void *state, const struct event *event)
{
	const struct job_identity identity = identify(event);
	struct open_job *job = scheduled_run(event, &identity);

	if (!job)
		return;
	claim(state, event, job);
	job->ready = event->time;
	job->tag = event_u64(event, TICKS);
}

static void decode_retired(void *state, const struct event *event)
{
	struct open_job *job = job_find(
		event_jobs(event), (struct job_key){ SLOT_DRIVER, MSM, event_u32(event, ID), 0 });
	const int64_t elapsed = (int64_t)MIN(event_u64(event, ELAPSED), (uint64_t)TIME_LIMIT);
	int64_t latest, start;

	if (!job) {
		queue_unseen_end(identify(event).queue, event->time);
		return;
	}
	claim(state, event, job);
	latest = job->noticed != NO_TIME ? job->noticed : event->time;
	if (job->ready == NO_TIME || elapsed == 0 || elapsed > event->time - job->ready) {
		job_done(event_jobs(event), job, latest);
		return;
	}

	/* The counter was read at the flush, which ties it to the trace's clock. */
	start = job->tag ? job->ready + ticks_to_ns(event_u64(event, TICKS) - job->tag) : INT64_MAX;
	start = MAX(MAX(MIN(start, latest - elapsed), job->ready), job->queue->last_end);
	job_done_measured(event_jobs(event), job, start, MIN(start + elapsed, event->time));
}

static const struct event_decoder decoders[] = {
	{ .system = "drm_msm_gpu",
	  .name = "msm_gpu_submit",
	  .decode = decode_submit,
	  .wanted = wants_jobs,
	  .fields = { "id", "pid", "ringid|ring" } },
	{ .system = "drm_msm_gpu",
	  .name = "msm_gpu_submit_flush",
	  .decode = decode_flush,
	  .wanted = wants_jobs,
	  .fields = { "id", "pid", "ringid", "seqno", "ticks" },
	  .layouts = { "id={id} pid={pid} ring={ringid}:{seqno} ticks={ticks}" } },
	{ .system = "drm_msm_gpu",
	  .name = "msm_gpu_submit_retired",
	  .decode = decode_retired,
	  .wanted = wants_jobs,
	  .fields = { "id", "pid", "ringid", "seqno", "start_ticks", "elapsed" },
	  .layouts = { "id={id} pid={pid} ring={ringid}:{seqno} elapsed={elapsed} ns mhz={} start={start_ticks}{*}" } },
	{ .system = "drm_msm_gpu",
	  .name = "msm_gpu_freq_change",
	  .decode = decode_gpu_frequency,
	  .fields = { "freq|new_freq" } },
	{ 0 },
};

const struct decoder_set msm_decoders = {
	.decoders = decoders,

	.state_size = sizeof(int),
	.title = "Adreno jobs",
	.topic = TOPIC_GPU,
	.remedy = "sudo modprobe msm    # with a Qualcomm GPU",
};
