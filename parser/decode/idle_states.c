/* CPUs' idle states, as counters: the number that cpuidle gives a state, or -1 while it is awake.
 */
#include <inttypes.h>
#include <stdio.h>

#include "parser/decode/decoders.h"

#define STATE_AWAKE UINT32_MAX /* the kernel's PWR_EVENT_EXIT */

enum {
	STATE,
	CPU
};

/* The event is as frequent as a switch, so a CPU's name is kept. */
struct idle_states {
	struct named_cpu {
		const struct name *name;
		uint32_t cpu;
	} cache[256];
};

static const struct name *name_for(struct idle_states *states, struct timeline *timeline,
				   uint32_t cpu)
{
	struct named_cpu *entry = &states->cache[cpu % ARRAY_SIZE(states->cache)];
	char text[32];

	if (!entry->name || entry->cpu != cpu) {
		snprintf(text, sizeof(text), "CPU %" PRIu32 " idle state", cpu);
		*entry = (struct named_cpu){ catalog_name(timeline->catalog, text_of(text)), cpu };
	}
	return entry->name;
}

static void decode_idle(void *states, const struct event *event)
{
	const uint32_t state = event_u32(event, STATE);
	const struct counter counter = {
		.time = event->time,
		.pid = NO_ID,
		.name = name_for(states, event->timeline, event_u32(event, CPU)),
		.is_integer = true,
		.magnitude = state == STATE_AWAKE ? 1 : state,
		.real = state == STATE_AWAKE ? -1 : (double)state,
	};

	timeline_counter(event->timeline, &counter);
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->sink->counter;
}

static const struct event_decoder decoders[] = {
	{ .system = "power",
	  .name = "cpu_idle",
	  .fields = { "state", "cpu_id" },
	  .decode = decode_idle,
	  .not_recorded = true },
	{ 0 },
};

const struct decoder_set idle_state_decoders = {
	.decoders = decoders,
	.wanted = wanted,
	.state_size = sizeof(struct idle_states),
};
