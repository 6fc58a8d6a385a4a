#include "parser/gpu/gpu.h"

#include <stdio.h>

#include "parser/timeline/zones.h"

struct queue *
numbered_queue(struct map *known, const struct event *event, uint32_t device, uint32_t number,
	       const struct name *(*name_of)(struct timeline *timeline, uint32_t number))
{
	struct timeline *timeline = event->timeline;
	struct queue *queue = map_get(known, device, number);

	if (!queue) {
		queue = jobs_queue(timeline->jobs, name_printf(timeline, "%u", device),
				   name_of(timeline, number));
		map_put(known, device, number, queue, timeline->error);
	}
	return queue;
}

static struct zone_key wait_key(const struct event *event, uint32_t family)
{
	return (struct zone_key){ KEYS_OF_WAIT, event->thread->index, family };
}

void gpu_wait_begin(const struct event *event, uint32_t family, const struct name *name)
{
	const struct zone_mark mark = { .time = event->time,
					.thread = event->thread,
					.name = name };

	zone_begin(event->timeline, &mark, wait_key(event, family), REPEAT_REPLACES, false);
}

void gpu_wait_end(const struct event *event, uint32_t family)
{
	const struct zone_mark mark = { .time = event->time, .thread = event->thread };

	zone_end(event->timeline, &mark, wait_key(event, family));
}

void decode_buffer_move(void *state, const struct event *event)
{
	(void)state;
	timeline_stall(event->timeline, &(struct stall){ event->time, event->time, event->thread,
							 STALL_BUFFER_MOVE, NULL });
}
