#include "analysis/totals/graphics.h"

#include "common/units.h"

/* A display that waits longer than this for a picture is idle, not late. */
#define IDLE_NS (500 * NS_PER_MS)

static struct graphics *graphics_of(struct sink *sink)
{
	return container_of(sink, struct graphics, sink);
}

static struct owner_statistics *owner_entry(struct graphics *graphics, const struct job *job)
{
	const struct thread *owner =
		job->owner && job->owner->leader ? job->owner->leader : job->owner;
	const uint64_t key = owner ? owner->index : UINT64_MAX;
	struct owner_statistics *entry = map_get(&graphics->owner_places, job->queue->index, key),
				**slot;

	if (entry)
		return entry;
	entry = arena_allocate(&graphics->arena, sizeof(*entry), graphics->error);
	slot = entry ? array_push(&graphics->owners, graphics->error) : NULL;
	if (!slot)
		return NULL;
	*entry = (struct owner_statistics){ .queue = job->queue->index, .owner = owner };
	map_put(&graphics->owner_places, job->queue->index, key, entry, graphics->error);
	return *slot = entry;
}

static void add_if_known(struct distribution *distribution, int64_t value, struct error *error)
{
	if (value != NO_TIME)
		distribution_add(distribution, value, error);
}

static void add_job(struct sink *sink, const struct job *job)
{
	struct graphics *graphics = graphics_of(sink);
	struct queue_statistics *queue =
		array_at(&graphics->queues, job->queue->index, graphics->error);
	struct owner_statistics *owner;
	int64_t time;

	if (!queue)
		return;
	queue->queue = *job->queue;
	queue->incomplete += job->status == JOB_INCOMPLETE;
	if (job->status == JOB_INCOMPLETE || !(owner = owner_entry(graphics, job)))
		return;

	time = recorded_time(graphics->facts, &graphics->filter, job->start, job->end);
	if (queue->executions.count == 0 || queue->timing == TIMING_MEASURED ||
	    job->timing == TIMING_ESTIMATED)
		queue->timing = job->timing;
	queue->jobs += job->status == JOB_DONE;
	queue->preemptions += job->status == JOB_PREEMPTED;
	queue->time += time;
	owner->jobs += job->status == JOB_DONE;
	owner->time += time;
	distribution_add(&queue->executions, job->end - job->start, graphics->error);
	add_if_known(&queue->software_waits, job_software_wait(job), graphics->error);
	add_if_known(&queue->ring_waits, job_ring_wait(job), graphics->error);
}

static struct display_statistics *display_entry(struct graphics *graphics,
						const struct display *display)
{
	struct display_statistics *entry =
		array_at(&graphics->displays, display->index, graphics->error);

	if (entry)
		entry->name = display->name;
	return entry;
}

static void add_vblank(struct sink *sink, const struct vblank *vblank)
{
	struct display_statistics *display = display_entry(graphics_of(sink), vblank->display);

	if (!display)
		return;
	display->vblanks++;
	display->unlogged += MAX(vblank->refreshes, 1) - 1;
	display->refreshes_since_flip += MAX(vblank->refreshes, 1);
	add_if_known(&display->periods, vblank->period, graphics_of(sink)->error);
}

static void add_flip(struct sink *sink, const struct flip *flip)
{
	struct display_statistics *display = display_entry(graphics_of(sink), flip->display);

	if (!display)
		return;
	if (display->flips++ && flip->time - display->last_flip <= IDLE_NS &&
	    recorded_time(graphics_of(sink)->facts, &KEEP_EVERYTHING, display->last_flip,
			  flip->time) == flip->time - display->last_flip)
		display->missed += MAX(display->refreshes_since_flip, 1) - 1;
	display->last_flip = flip->time;
	display->refreshes_since_flip = 0;
}

static int compare_owners(const void *a, const void *b)
{
	const struct owner_statistics *left = *(struct owner_statistics *const *)a,
				      *right = *(struct owner_statistics *const *)b;

	if (left->queue != right->queue)
		return left->queue < right->queue ? -1 : 1;
	return (left->time < right->time) - (left->time > right->time);
}

void graphics_open(struct graphics *graphics, struct trace *trace, const struct filter *filter,
		   struct error *error)
{
	*graphics = (struct graphics){
		.sink = { .job = add_job, .vblank = add_vblank, .flip = add_flip },
		.facts = trace_facts(trace),
		.filter = *filter,
		.error = error,
	};
	trace_subscribe(trace, &graphics->sink, filter);
}

void graphics_settle(struct graphics *graphics)
{
	array_sort(&graphics->owners, compare_owners);
}

void graphics_finish(struct graphics *graphics)
{
	for (size_t i = 0; i < graphics->queues.count; i++) {
		distribution_finish(&graphics->queues.items[i].executions);
		distribution_finish(&graphics->queues.items[i].software_waits);
		distribution_finish(&graphics->queues.items[i].ring_waits);
	}
	for (size_t i = 0; i < graphics->displays.count; i++)
		distribution_finish(&graphics->displays.items[i].periods);
	free(graphics->queues.items);
	free(graphics->owners.items);
	free(graphics->displays.items);
	map_finish(&graphics->owner_places);
	arena_finish(&graphics->arena);
}
