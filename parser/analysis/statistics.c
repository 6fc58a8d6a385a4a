#include "parser/analysis/statistics.h"

#include <stdlib.h>

static struct thread_statistics *thread_entry(struct statistics *statistics,
					      const struct thread *thread)
{
	struct thread_statistics *entry =
		array_at(&statistics->threads, thread->index, statistics->error);

	if (entry)
		entry->thread = thread;
	return entry;
}

static void add_zone(struct sink *sink, const struct zone *zone)
{
	struct statistics *statistics = container_of(sink, struct statistics, sink);
	struct thread_statistics *thread = thread_entry(statistics, zone->thread);
	uint32_t *place = array_at(&statistics->zone_by_name, zone->name->index, statistics->error);
	struct zone_statistics *entry;

	if (!thread || !place || (!*place && !array_extend(&statistics->zones, statistics->error)))
		return;
	if (!*place)
		*place = (uint32_t)statistics->zones.count;
	entry = &statistics->zones.items[*place - 1];
	entry->name = zone->name;
	thread->zones++;
	if (zone->complete) {
		distribution_add(&entry->durations, zone->end - zone->start, statistics->error);
		entry->self = saturating_add(entry->self, zone->self);
	} else {
		entry->incomplete++;
	}
}

static void add_stretch(struct sink *sink, const struct stretch *stretch)
{
	struct statistics *statistics = container_of(sink, struct statistics, sink);
	struct thread_statistics *entry = thread_entry(statistics, stretch->thread);
	const int64_t length = MIN(stretch->end, statistics->filter.to) -
			       MAX(stretch->start, statistics->filter.from);

	if (entry)
		entry->time_in[stretch->state] =
			saturating_add(entry->time_in[stretch->state], length);
}

static void prefetch(struct sink *sink, const struct thread *const *threads, size_t count)
{
	const struct statistics *statistics = container_of(sink, struct statistics, sink);

	for (size_t i = 0; i < count; i++)
		array_prefetch(&statistics->threads, threads[i]->index);
}

static int compare_zones(const void *a, const void *b)
{
	const struct zone_statistics *left = a, *right = b;

	if (left->durations.total != right->durations.total)
		return left->durations.total > right->durations.total ? -1 : 1;
	return strcmp(left->name->data, right->name->data);
}

static int compare_threads(const void *a, const void *b)
{
	const struct thread_statistics *left = a, *right = b;

	if (!left->zones != !right->zones)
		return left->zones ? -1 : 1;
	if (left->time_in[STATE_RUNNING] != right->time_in[STATE_RUNNING])
		return left->time_in[STATE_RUNNING] > right->time_in[STATE_RUNNING] ? -1 : 1;
	return left->thread->index < right->thread->index ? -1 : 1;
}

bool statistics_gather(struct statistics *statistics, struct trace *trace,
		       const struct filter *filter, struct error *error)
{
	size_t kept = 0;

	*statistics = (struct statistics){
		.sink = { .zone = add_zone,
			  .stretch = add_stretch,
			  .prefetch = prefetch,
			  .needs_nesting = true },
		.filter = *filter,
		.error = error,
	};
	if (!trace_read(trace, &statistics->sink, filter))
		return false;

	for (size_t i = 0; i < statistics->threads.count; i++)
		if (statistics->threads.items[i].thread)
			statistics->threads.items[kept++] = statistics->threads.items[i];
	statistics->threads.count = kept;
	array_sort(&statistics->threads, compare_threads);
	array_sort(&statistics->zones, compare_zones);
	return true;
}

void statistics_finish(struct statistics *statistics)
{
	for (size_t i = 0; i < statistics->zones.count; i++)
		distribution_finish(&statistics->zones.items[i].durations);
	free(statistics->zones.items);
	free(statistics->threads.items);
	free(statistics->zone_by_name.items);
}
