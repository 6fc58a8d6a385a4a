#include "parser/timeline/gpu_zones.h"

#include "common/sorter.h"
#include "parser/timeline/measured_jobs.h"

#define SORT_MEMORY (4 * 1024 * 1024)
/* So many zones may wait for a reading that comes after them. */
#define MOST_PENDING 16384

struct pending_zone {
	struct gpu_zone zone;
	uint64_t first_ticks, last_ticks;
	int64_t submit; /* NO_TIME unless it is a job */
};

struct queue {
	struct program_queue queue;
	struct gpu_clock clock;
	ARRAY(struct pending_zone) pending;
	ARRAY(struct gpu_zone) open; /* while nesting: the outermost first */
};

struct gpu_zones {
	struct timeline *timeline;
	ARRAY(struct queue *) queues;
	struct map by_name; /* within a process */
	struct arena arena;
	struct sorter by_start;
};

struct gpu_zones *gpu_zones_create(struct timeline *timeline)
{
	struct gpu_zones *zones = allocate(1, sizeof(*zones), timeline->error);

	if (zones) {
		zones->timeline = timeline;
		sorter_init(&zones->by_start, SORT_MEMORY, timeline->error);
	}
	return zones;
}

static struct queue *queue_of(struct gpu_zones *zones, const struct thread *thread,
			      const struct name *name)
{
	struct error *error = zones->timeline->error;
	struct queue *queue = map_get(&zones->by_name, process_number(thread), name->index);

	if (queue)
		return queue;
	queue = arena_allocate(&zones->arena, sizeof(*queue), error);
	if (!queue || !array_extend(&zones->queues, error))
		return NULL;
	queue->queue = (struct program_queue){ (uint32_t)zones->queues.count - 1, name };
	map_put(&zones->by_name, process_number(thread), name->index, queue, error);
	return zones->queues.items[queue->queue.index] = queue;
}

static void deliver(const struct gpu_zones *zones, const struct gpu_zone *zone)
{
	struct timeline *timeline = zones->timeline;
	const bool placed = zone->start != NO_TIME;

	if (timeline_keeps(timeline, placed ? zone->start : zone->reported,
			   placed ? zone->end : zone->reported, zone->thread) &&
	    timeline_keeps_zone_name(timeline, zone->name))
		timeline->sink->gpu_zone(timeline->sink, zone);
}

static void deliver_job(const struct gpu_zones *zones, const struct pending_zone *pending)
{
	const struct gpu_zone *zone = &pending->zone;
	struct timeline *timeline = zones->timeline;
	struct job job = { zone->start, zone->end, pending->submit, .owner = zone->thread };

	if (timeline->catalog->surveying) {
		timeline_note_time(timeline, job.submit);
		measured_jobs_survey(timeline->catalog, &job);
	} else {
		measured_jobs_add(timeline->measured_jobs, &job, zone->queue->name);
	}
}

/* Returns false, unless forced, if a later reading would place the zone better. */
static bool settle(struct gpu_zones *zones, const struct queue *queue, struct pending_zone *pending,
		   bool forced)
{
	const struct gpu_clock *clock = &queue->clock;
	struct timeline *timeline = zones->timeline;
	struct gpu_zone *zone = &pending->zone;
	const bool is_job = pending->submit != NO_TIME;

	if (clock->count)
		zone->interpolated =
			gpu_clock_place(clock, pending->first_ticks, pending->last_ticks,
					zone->reported, &zone->start, &zone->end);
	if (!forced && (!clock->count || zone->end + (is_job ? KERNEL_JOB_DELAY : 0) >
						 clock->readings[clock->count - 1].time))
		return false;

	if (clock->count)
		timeline_note_time(timeline, zone->start);
	else if (timeline->catalog->surveying)
		catalog_warn(timeline->catalog,
			     "some GPU zones have no times: their queue was never calibrated");
	if (is_job && clock->count)
		deliver_job(zones, pending);
	if (is_job)
		return true;
	if (timeline->sink->gpu_zone && clock->count)
		sorter_add(&zones->by_start, zone->start, ~(uint64_t)(zone->end - zone->start),
			   zone, sizeof(*zone));
	else if (timeline->sink->gpu_zone)
		deliver(zones, zone);
	return true;
}

static void settle_pending(struct gpu_zones *zones, struct queue *queue, bool forced)
{
	size_t kept = 0;

	/* Zones that claim a far future must not be looked at again and again. */
	for (size_t i = 0; i < queue->pending.count; i++) {
		struct pending_zone *pending = &queue->pending.items[i];
		const bool overdue =
			queue->clock.count > 1 &&
			pending->zone.reported < queue->clock.readings[queue->clock.count - 2].time;

		if (!settle(zones, queue, pending, forced || overdue))
			queue->pending.items[kept++] = *pending;
	}
	queue->pending.count = kept;
}

void gpu_zones_calibrate(struct gpu_zones *zones, const struct thread *thread,
			 const struct name *queue_name, struct gpu_reading reading,
			 struct gpu_counter counter)
{
	struct queue *queue = queue_of(zones, thread, queue_name);

	if (queue && !gpu_clock_agrees(&queue->clock, reading, counter)) {
		settle_pending(zones, queue, true);
		queue->clock.count = 0;
	}
	if (queue && gpu_clock_add(&queue->clock, reading, counter))
		settle_pending(zones, queue, false);
}

static void add(struct gpu_zones *zones, struct pending_zone pending, const struct name *queue_name)
{
	struct queue *queue = queue_of(zones, pending.zone.thread, queue_name);

	if (!queue)
		return;
	pending.zone.queue = &queue->queue;
	pending.zone.start = pending.zone.end = pending.zone.self = NO_TIME;
	if (settle(zones, queue, &pending, false))
		return;
	if (queue->pending.count == MOST_PENDING)
		settle_pending(zones, queue, true);
	if (array_extend(&queue->pending, zones->timeline->error))
		queue->pending.items[queue->pending.count - 1] = pending;
}

void gpu_zones_add(struct gpu_zones *zones, const struct gpu_zone *zone,
		   const struct name *queue_name, uint64_t first_ticks, uint64_t last_ticks)
{
	add(zones, (struct pending_zone){ *zone, first_ticks, last_ticks, NO_TIME }, queue_name);
}

void gpu_zones_add_job(struct gpu_zones *zones, const struct gpu_zone *zone, int64_t submit,
		       const struct name *queue_name, uint64_t first_ticks, uint64_t last_ticks)
{
	add(zones, (struct pending_zone){ *zone, first_ticks, last_ticks, submit }, queue_name);
}

/* Work on a GPU overlaps, so a zone may begin before its sibling has ended. */
static void nest(void *context, const void *record, size_t size)
{
	struct gpu_zones *zones = context;
	struct gpu_zone zone, *parent = NULL;
	int64_t covered_until = NO_TIME;
	struct queue *queue;

	memcpy(&zone, record, size);
	queue = zones->queues.items[zone.queue->index];
	for (; queue->open.count; queue->open.count--, parent = NULL) {
		parent = &queue->open.items[queue->open.count - 1];
		if (zone.end <= parent->end && zone.start < parent->end)
			break;
		covered_until = parent->end;
		deliver(zones, parent);
	}
	if (parent)
		parent->self -= zone.end - MAX(zone.start, covered_until);
	zone.depth = (uint32_t)queue->open.count;
	zone.self = zone.end - zone.start;
	for (size_t up = 1; up <= MIN(zone.depth, LONGEST_RECURSION) && !zone.is_recursive; up++)
		zone.is_recursive = queue->open.items[zone.depth - up].name == zone.name;
	if (array_extend(&queue->open, zones->timeline->error))
		queue->open.items[zone.depth] = zone;
}

void gpu_zones_finish(struct gpu_zones *zones)
{
	for (size_t i = 0; i < zones->queues.count; i++)
		settle_pending(zones, zones->queues.items[i], true);
	sorter_drain(&zones->by_start, nest, zones);
	for (size_t i = 0; i < zones->queues.count; i++) {
		struct queue *queue = zones->queues.items[i];

		while (queue->open.count)
			deliver(zones, &queue->open.items[--queue->open.count]);
		free(queue->open.items);
		free(queue->pending.items);
	}
	free(zones->queues.items);
	map_finish(&zones->by_name);
	arena_finish(&zones->arena);
	sorter_finish(&zones->by_start);
	free(zones);
}
