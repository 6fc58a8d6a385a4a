/* Threads' waits on any driver's fences. */
#include "parser/gpu/gpu.h"

#define FENCE JOB_FAMILY('d', 'm', 'a')

enum {
	DRIVER,
	TIMELINE
};

static void decode_wait_start(void *state, const struct event *event)
{
	(void)state;
	gpu_wait_begin(event, FENCE,
		       name_printf(event->timeline, "fence wait: %.*s %.*s",
				   TEXT_ARGS(event_text(event, DRIVER)),
				   TEXT_ARGS(event_text(event, TIMELINE))));
}

static void decode_wait_end(void *state, const struct event *event)
{
	(void)state;
	gpu_wait_end(event, FENCE);
}

static const struct event_decoder decoders[] = {
	FENCE_EVENT("wait_start", .decode = decode_wait_start, .fields = { "driver", "timeline" }),
	FENCE_EVENT("wait_end", .decode = decode_wait_end),
	{ 0 },
};

const struct decoder_set fence_decoders = {
	.decoders = decoders,
	.wanted = wants_zones,
	.title = "fences",
	/* No topic: fences fire for flips and on machines with no GPU. */
	.remedy = "boot a kernel with CONFIG_DMA_SHARED_BUFFER=y",
	.also_recorded = { "dma_fence:dma_fence_emit", "fence:fence_emit" },
};
