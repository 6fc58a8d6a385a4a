/* Broadcom's v3d. Each queue takes one job at a time, so handing it over is its true start. */
#include "parser/gpu/scheduled.h"

#define V3D JOB_FAMILY('v', '3', 'd')

enum unit {
	BIN,
	RENDER,
	TFU,
	CSD
};
enum {
	DEV,
	SEQNO,
	IS_RENDER
};

static const struct name *unit_name(struct timeline *timeline, uint32_t unit)
{
	static const char *const names[] = { "v3d_bin", "v3d_render", "v3d_tfu", "v3d_csd" };

	return name_printf(timeline, "%s", names[unit]);
}

static struct job_key key_of(const struct event *event, enum unit unit)
{
	return (struct job_key){ SLOT_DRIVER, V3D, (uint64_t)event_u32(event, DEV) << 8 | unit,
				 event_u64(event, SEQNO) };
}

static void start(void *state, const struct event *event, enum unit unit)
{
	const struct job_identity identity = {
		.own = key_of(event, unit),
		.queue = numbered_queue(state, event, event_u32(event, DEV), unit, unit_name)
	};
	struct open_job *job = scheduled_run(event, &identity);

	if (!job)
		return;
	job->ready = event->time;
	job->row.timing = TIMING_MEASURED;
	if (!job->row.has_context) {
		job->row.seqno = identity.own.b;
		job->row.has_seqno = true;
	}
}

static void end(const struct event *event, enum unit unit)
{
	struct open_job *job = job_find(event_jobs(event), key_of(event, unit));

	if (job)
		job_done(event_jobs(event), job, event->time);
}

static void decode_submit_cl(void *state, const struct event *event)
{
	const bool is_render = event_u32(event, IS_RENDER) ||
			       text_equals(event_text(event, IS_RENDER), TEXT("RCL"));

	start(state, event, is_render ? RENDER : BIN);
}

static void decode_submit_tfu(void *state, const struct event *event)
{
	start(state, event, TFU);
}

static void decode_submit_csd(void *state, const struct event *event)
{
	start(state, event, CSD);
}

#define DEFINE_INTERRUPT(function, unit)                             \
	static void function(void *state, const struct event *event) \
	{                                                            \
		(void)state;                                         \
		end(event, unit);                                    \
	}

DEFINE_INTERRUPT(decode_bin_done, BIN)
DEFINE_INTERRUPT(decode_render_done, RENDER)
DEFINE_INTERRUPT(decode_tfu_done, TFU)
DEFINE_INTERRUPT(decode_csd_done, CSD)

static void finish(void *state)
{
	map_finish(state);
}

#define EVENT(event_name, function)                                                      \
	{                                                                                \
		.system = "v3d", .name = (event_name), .decode = (function), .fields = { \
			"dev",                                                           \
			"seqno"                                                          \
		}                                                                        \
	}

static const struct event_decoder decoders[] = {
	{ .system = "v3d",
	  .name = "v3d_submit_cl",
	  .decode = decode_submit_cl,
	  .fields = { "dev", "seqno", "is_render" },
	  .layouts = { "dev={dev}, {*is_render}, seqno={seqno}{*}" } },
	EVENT("v3d_submit_tfu", decode_submit_tfu),
	EVENT("v3d_submit_csd", decode_submit_csd),
	EVENT("v3d_bcl_irq", decode_bin_done),
	EVENT("v3d_rcl_irq", decode_render_done),
	EVENT("v3d_tfu_irq", decode_tfu_done),
	EVENT("v3d_csd_irq", decode_csd_done),
	{ 0 },
};

const struct decoder_set v3d_decoders = {
	.decoders = decoders,
	.wanted = wants_jobs,
	.state_size = sizeof(struct map),
	.finish = finish,
	.title = "VideoCore jobs",
	.topic = TOPIC_GPU,
	.remedy = "sudo modprobe v3d    # on a Raspberry Pi 4 or later",
};
