#include "recorder/saving/marker_load.h"

#include <stdio.h>

#include "common/units.h"
#include "format/marker_overhead.h"
#include "format/private_option.h"

#define WORST_SHARE 0.1
/* Less than this, in all or of a thread's span, spoils no measurement. */
#define LEAST_COST (5 * NS_PER_MS)
#define LEAST_SHARE_OF_SPAN 0.01

struct thread_load {
	uint32_t tid;
	uint64_t markers;
	uint64_t first, last; /* the times of its events */
	uint64_t running_ns;
};

/* A thread writes the event that takes it off the CPU, so the time before an event is its own. */
void marker_load_note_event(struct marker_load *load, uint32_t tid, uint64_t time,
			    struct error *error)
{
	struct thread_load *thread = load->current;

	if (!thread || thread->tid != tid)
		thread = map_get(&load->by_tid, tid, 0);
	if (!thread && (thread = arena_allocate(&load->arena, sizeof(*thread), error))) {
		*thread = (struct thread_load){ tid, .first = time };
		map_put(&load->by_tid, tid, 0, thread, error);
	}
	if (thread) {
		thread->first = MIN(thread->first, time);
		thread->last = MAX(thread->last, time);
		if (load->latest_time && time > load->latest_time)
			thread->running_ns += time - load->latest_time;
	}
	load->current = thread;
	load->latest_time = time;
}

void marker_load_note_marker(struct marker_load *load)
{
	if (load->current)
		load->current->markers++;
}

/* Without the scheduler's events a thread seems never to sleep, and its span is the better guess.
 */
static double share_of(const struct thread_load *thread, int64_t cost_ns)
{
	const double cost = (double)thread->markers * (double)cost_ns;
	const uint64_t span = thread->last - thread->first;

	if (cost < LEAST_COST || cost < LEAST_SHARE_OF_SPAN * (double)span)
		return 0;
	return MIN(cost / (double)MAX(MIN(thread->running_ns, span), 1), 1);
}

struct marker_overhead marker_load_judge(const struct marker_load *load, int64_t cost_ns,
					 const struct thread_table *threads, struct buffer *parts)
{
	static const char key[] = MARKER_OVERHEAD_FACT;
	const struct thread_load *thread, *worst = NULL;
	const struct recorded_thread *named;
	struct marker_overhead overhead = { "" };

	for (size_t position = 0; (thread = map_next(&load->by_tid, &position));)
		if (share_of(thread, cost_ns) > (worst ? share_of(worst, cost_ns) : WORST_SHARE))
			worst = thread;
	if (!worst)
		return overhead;
	named = map_get(&threads->by_tid, worst->tid, 0);
	snprintf(overhead.text, sizeof(overhead.text), OVERHEAD_FORMAT,
		 (uint64_t)(200 * share_of(worst, cost_ns) + 1) / 2, (uint64_t)worst->tid,
		 named ? named->name : "");
	part_begin(parts, PART_HOST_FACTS, sizeof(key) + strlen(overhead.text) + 1);
	buffer_put_bytes(parts, key, sizeof(key));
	buffer_put_bytes(parts, overhead.text, strlen(overhead.text) + 1);
	return overhead;
}

void marker_load_finish(struct marker_load *load)
{
	map_finish(&load->by_tid);
	arena_finish(&load->arena);
}
