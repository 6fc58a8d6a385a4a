/* Clock frequencies, as counters. */
#include <inttypes.h>

#include "parser/gpu/gpu.h"

enum {
	FREQUENCY,
	CPU
};

static void machine_counter(const struct event *event, const struct name *name,
			    enum counter_role role)
{
	const uint32_t value = event_u32(event, FREQUENCY);
	const struct counter counter = { .time = event->time,
					 .pid = NO_ID,
					 .name = name,
					 .is_integer = true,
					 .magnitude = value,
					 .real = (double)value,
					 .role = role,
					 .cpu = role == COUNTER_CPU_CLOCK ? event_u32(event, CPU)
									  : 0 };

	timeline_counter(event->timeline, &counter);
}

static void decode_cpu(void *state, const struct event *event)
{
	(void)state;
	machine_counter(event,
			name_printf(event->timeline, "CPU %" PRIu32 " frequency (kHz)",
				    event_u32(event, CPU)),
			COUNTER_CPU_CLOCK);
}

void decode_gpu_frequency(void *state, const struct event *event)
{
	(void)state;
	if (event->timeline->sink->counter)
		machine_counter(event, name_printf(event->timeline, "GPU frequency (MHz)"),
				COUNTER_GPU_CLOCK);
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->sink->counter;
}

static const struct event_decoder decoders[] = {
	{ .system = "power",
	  .name = "cpu_frequency",
	  .decode = decode_cpu,
	  .fields = { "state", "cpu_id" } },
	{ 0 },
};

const struct decoder_set frequency_decoders = { .decoders = decoders, .wanted = wanted };
