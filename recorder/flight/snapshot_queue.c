#include "recorder/flight/snapshot_queue.h"

#define NEVER (INT64_MAX / 2)

/* Until then, further triggers join this snapshot. */
static int64_t closing_time(const struct snapshot_queue *queue,
			    const struct queued_snapshot *queued)
{
	const int64_t after = queue->options->after;

	return MIN(queued->first_urgent + after, MAX(queued->first + after, queue->cooldown_end));
}

bool snapshot_queue_is_due(const struct snapshot_queue *queue, int64_t time)
{
	const struct queued_snapshot *queued = &queue->current;

	return queued->snapshot.serial && time >= closing_time(queue, queued) &&
	       time >= queued->latest + queue->options->after;
}

void snapshot_queue_heed_ring(struct snapshot_queue *queue, const struct page_ring *ring,
			      int64_t time)
{
	const struct queued_snapshot *queued = &queue->current;
	/* Waiting until it is full is too late: one slice may hold the trigger and all before it.
	 */
	const bool lacks_room = ring->cramped_until > queued->snapshot.from ||
				ring->pages > ring->most_pages / 4 * 3;

	if (queued->snapshot.serial && lacks_room &&
	    time - queued->first > queued->first - ring->oldest->start)
		queue->cooldown_end = MIN(queue->cooldown_end, time);
}

static bool open_demand(struct snapshot_queue *queue, struct queued_snapshot *queued,
			bool is_urgent)
{
	if (!is_urgent && queue->automatic == queue->options->most_snapshots)
		return false;
	queue->automatic += !is_urgent;
	*queued = (struct queued_snapshot){
		.snapshot = { .serial = ++queue->serials, .from = NEVER },
		.first = NEVER,
		.first_urgent = NEVER,
		.is_automatic = !is_urgent,
	};
	return true;
}

uint64_t snapshot_queue_add(struct snapshot_queue *queue, const struct trigger *trigger)
{
	const bool is_urgent = trigger->kind >= TRIGGER_SIGNAL;
	struct queued_snapshot *queued = &queue->current;
	struct snapshot *snapshot;

	if (queued->snapshot.serial && trigger->time > closing_time(queue, queued))
		queued = &queue->next;
	snapshot = &queued->snapshot;
	if (!snapshot->serial && !open_demand(queue, queued, is_urgent))
		return 0;
	if (snapshot->trigger_count < MOST_LISTED_TRIGGERS || is_urgent)
		snapshot->triggers[MIN(snapshot->trigger_count, MOST_LISTED_TRIGGERS - 1)] =
			*trigger;
	snapshot->trigger_count++;
	snapshot->from = MIN(snapshot->from, trigger->start - queue->options->before);
	queued->first = MIN(queued->first, trigger->time);
	queued->latest = MAX(queued->latest, trigger->time);
	if (is_urgent)
		queued->first_urgent = MIN(queued->first_urgent, trigger->time);
	return snapshot->serial;
}

static void excuse_in(struct snapshot_queue *queue, struct queued_snapshot *queued, int64_t start,
		      int64_t time)
{
	struct snapshot *snapshot = &queued->snapshot;
	size_t kept = 0;

	if (!snapshot->serial || snapshot->trigger_count > MOST_LISTED_TRIGGERS)
		return;
	for (size_t i = 0; i < snapshot->trigger_count; i++) {
		const struct trigger trigger = snapshot->triggers[i];

		if (trigger.kind != TRIGGER_FRAME || trigger.start != start ||
		    time > trigger.time + queue->options->after)
			snapshot->triggers[kept++] = trigger;
	}
	snapshot->trigger_count = kept;
	if (!kept) {
		snapshot->serial = 0;
		queue->automatic -= queued->is_automatic;
	}
}

static void promote_next(struct snapshot_queue *queue)
{
	queue->current = queue->next;
	queue->next.snapshot.serial = 0;
}

void snapshot_queue_excuse_frame(struct snapshot_queue *queue, int64_t start, int64_t time)
{
	excuse_in(queue, &queue->current, start, time);
	excuse_in(queue, &queue->next, start, time);
	if (!queue->current.snapshot.serial)
		promote_next(queue);
}

uint64_t snapshot_queue_count(const struct snapshot_queue *queue)
{
	return (uint64_t)(queue->current.snapshot.serial != 0) + (queue->next.snapshot.serial != 0);
}

int64_t snapshot_queue_earliest(const struct snapshot_queue *queue)
{
	const struct snapshot *current = &queue->current.snapshot, *next = &queue->next.snapshot;

	return MIN(current->serial ? current->from : NEVER, next->serial ? next->from : NEVER);
}

struct snapshot snapshot_queue_take(struct snapshot_queue *queue, int64_t time)
{
	const struct snapshot snapshot = queue->current.snapshot;

	promote_next(queue);
	queue->cooldown_end = time + queue->options->cooldown;
	return snapshot;
}
