#include "analysis/totals/statistics.h"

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

static void add_length(struct statistics *statistics, struct zone_statistics *entry,
		       struct zone_length zone)
{
	distribution_add(&entry->durations, zone.length, statistics->error);
	entry->self = saturating_add(entry->self, zone.self);
	entry->total = saturating_add(entry->total, zone.length - zone.counted);
}

static uint32_t *place_of_site(struct statistics *statistics, const struct zone *zone)
{
	const uint64_t site = zone->file ? (zone->file->index + UINT64_C(1)) << 32 | zone->line : 0;
	uint32_t *place = map_get(&statistics->zone_by_site, zone->name->index, site);

	if (!place &&
	    (place = arena_allocate(&statistics->arena, sizeof(*place), statistics->error)))
		map_put(&statistics->zone_by_site, zone->name->index, site, place,
			statistics->error);
	return place;
}

static void add_zone(struct sink *sink, const struct zone *zone)
{
	struct statistics *statistics = container_of(sink, struct statistics, sink);
	struct thread_statistics *thread = thread_entry(statistics, zone_thread(zone));
	uint32_t *place = statistics->is_by_site ? place_of_site(statistics, zone)
						 : array_at(&statistics->zone_by_name,
							    zone->name->index, statistics->error);
	struct zone_length length = length_of_zone(&statistics->inner, zone, statistics->error);
	struct zone_statistics *entry;

	if (!thread || !place || (!*place && !array_extend(&statistics->zones, statistics->error)))
		return;
	if (!*place)
		*place = (uint32_t)statistics->zones.count;
	entry = &statistics->zones.items[*place - 1];
	entry->name = zone->name;
	if (statistics->is_by_site) {
		entry->file = zone->file;
		entry->line = zone->line;
	}
	thread->zones++;
	entry->incomplete += !zone->complete;
	if (zone->complete) {
		add_length(statistics, entry, length);
		entry->longest_complete = entry->durations.greatest;
	} else if (zone->is_unfinished &&
		   array_extend(&statistics->unfinished, statistics->error)) {
		statistics->unfinished.items[statistics->unfinished.count - 1] =
			(struct unfinished_zone){ *place - 1, length };
	}
}

/* A shorter one says nothing new, and would only pull the figures down. */
static void add_unfinished(struct statistics *statistics)
{
	for (size_t i = 0; i < statistics->unfinished.count; i++) {
		const struct unfinished_zone *zone = &statistics->unfinished.items[i];
		struct zone_statistics *entry = &statistics->zones.items[zone->place];

		if (zone->length.length > entry->longest_complete) {
			add_length(statistics, entry, zone->length);
			entry->unfinished++;
		}
	}
}

static void add_stretch(struct sink *sink, const struct stretch *stretch)
{
	struct statistics *statistics = container_of(sink, struct statistics, sink);
	struct thread_statistics *entry = thread_entry(statistics, stretch->thread);
	const int64_t length =
		recorded_time(statistics->facts, &statistics->filter, stretch->start, stretch->end);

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

	if (left->total != right->total)
		return left->total > right->total ? -1 : 1;
	if (left->name != right->name)
		return strcmp(left->name->data, right->name->data);
	if (left->file != right->file)
		return strcmp(left->file ? left->file->data : "",
			      right->file ? right->file->data : "");
	return left->line < right->line ? -1 : 1;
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

void statistics_open(struct statistics *statistics, struct trace *trace,
		     const struct filter *filter, bool is_by_site, struct error *error)
{
	*statistics = (struct statistics){
		.sink = { .zone = add_zone,
			  .stretch = add_stretch,
			  .prefetch = prefetch,
			  .needs_nesting = true,
			  .ignores_wakers = true },
		.facts = trace_facts(trace),
		.filter = *filter,
		.is_by_site = is_by_site,
		.error = error,
	};
	trace_subscribe(trace, &statistics->sink, filter);
}

void statistics_settle(struct statistics *statistics)
{
	size_t kept = 0;

	add_unfinished(statistics);
	for (size_t i = 0; i < statistics->threads.count; i++)
		if (statistics->threads.items[i].thread)
			statistics->threads.items[kept++] = statistics->threads.items[i];
	statistics->threads.count = kept;
	array_sort(&statistics->threads, compare_threads);
	array_sort(&statistics->zones, compare_zones);
}

void statistics_finish(struct statistics *statistics)
{
	for (size_t i = 0; i < statistics->zones.count; i++)
		distribution_finish(&statistics->zones.items[i].durations);
	free(statistics->zones.items);
	free(statistics->unfinished.items);
	free(statistics->threads.items);
	free(statistics->zone_by_name.items);
	map_finish(&statistics->zone_by_site);
	arena_finish(&statistics->arena);
	inner_times_finish(&statistics->inner);
}
