#include "recorder/flight/snapshot_queue.h"

#define NEVER (INT64_MAX / 2)

/* Until then, further triggers join the demand. */
static int64_t closing_time(const struct demands *demands, const struct demand *demand)
{
	const int64_t after = demands->options->after;

	return MIN(demand->first_urgent + after, MAX(demand->first + after, demands->cooldown_end));
}

bool demands_is_due(const struct demands *demands, int64_t time)
{
	const struct demand *demand = &demands->current;

	return demand->snapshot.serial && time >= closing_time(demands, demand) &&
	       time >= demand->latest + demands->options->after;
}

void demands_heed_ring(struct demands *demands, const struct ring *ring, int64_t time)
{
	const struct demand *demand = &demands->current;
	/* Waiting until it is full is too late: one slice may hold the trigger and all before it.
	 */
	const bool lacks_room = ring->cramped_until > demand->snapshot.from ||
				ring->pages > ring->most_pages / 4 * 3;

	if (demand->snapshot.serial && lacks_room &&
	    time - demand->first > demand->first - ring->oldest->start)
		demands->cooldown_end = MIN(demands->cooldown_end, time);
}

static bool open_demand(struct demands *demands, struct demand *demand, bool is_urgent)
{
	if (!is_urgent && demands->automatic == demands->options->most_snapshots)
		return false;
	demands->automatic += !is_urgent;
	*demand = (struct demand){
		.snapshot = { .serial = ++demands->serials, .from = NEVER },
		.first = NEVER,
		.first_urgent = NEVER,
		.is_automatic = !is_urgent,
	};
	return true;
}

uint64_t demands_add(struct demands *demands, const struct trigger *trigger)
{
	const bool is_urgent = trigger->kind >= TRIGGER_SIGNAL;
	struct demand *demand = &demands->current;
	struct snapshot *snapshot;

	if (demand->snapshot.serial && trigger->time > closing_time(demands, demand))
		demand = &demands->next;
	snapshot = &demand->snapshot;
	if (!snapshot->serial && !open_demand(demands, demand, is_urgent))
		return 0;
	if (snapshot->trigger_count < MOST_LISTED_TRIGGERS || is_urgent)
		snapshot->triggers[MIN(snapshot->trigger_count, MOST_LISTED_TRIGGERS - 1)] =
			*trigger;
	snapshot->trigger_count++;
	snapshot->from = MIN(snapshot->from, trigger->start - demands->options->before);
	demand->first = MIN(demand->first, trigger->time);
	demand->latest = MAX(demand->latest, trigger->time);
	if (is_urgent)
		demand->first_urgent = MIN(demand->first_urgent, trigger->time);
	return snapshot->serial;
}

static void excuse_in(struct demands *demands, struct demand *demand, int64_t start, int64_t time)
{
	struct snapshot *snapshot = &demand->snapshot;
	size_t kept = 0;

	if (!snapshot->serial || snapshot->trigger_count > MOST_LISTED_TRIGGERS)
		return;
	for (size_t i = 0; i < snapshot->trigger_count; i++) {
		const struct trigger trigger = snapshot->triggers[i];

		if (trigger.kind != TRIGGER_FRAME || trigger.start != start ||
		    time > trigger.time + demands->options->after)
			snapshot->triggers[kept++] = trigger;
	}
	snapshot->trigger_count = kept;
	if (!kept) {
		snapshot->serial = 0;
		demands->automatic -= demand->is_automatic;
	}
}

static void promote_next(struct demands *demands)
{
	demands->current = demands->next;
	demands->next.snapshot.serial = 0;
}

void demands_excuse_frame(struct demands *demands, int64_t start, int64_t time)
{
	excuse_in(demands, &demands->current, start, time);
	excuse_in(demands, &demands->next, start, time);
	if (!demands->current.snapshot.serial)
		promote_next(demands);
}

uint64_t demands_count(const struct demands *demands)
{
	return (uint64_t)(demands->current.snapshot.serial != 0) +
	       (demands->next.snapshot.serial != 0);
}

int64_t demands_earliest(const struct demands *demands)
{
	const struct snapshot *current = &demands->current.snapshot,
			      *next = &demands->next.snapshot;

	return MIN(current->serial ? current->from : NEVER, next->serial ? next->from : NEVER);
}

struct snapshot demands_take(struct demands *demands, int64_t time)
{
	const struct snapshot snapshot = demands->current.snapshot;

	promote_next(demands);
	demands->cooldown_end = time + demands->options->cooldown;
	return snapshot;
}
