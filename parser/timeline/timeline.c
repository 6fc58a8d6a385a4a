#include "parser/timeline/timeline.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "parser/timeline/allocations.h"
#include "parser/timeline/calls.h"
#include "parser/timeline/displays.h"
#include "parser/timeline/gpu_zones.h"
#include "parser/timeline/interrupts.h"
#include "parser/timeline/jobs.h"
#include "parser/timeline/locks.h"
#include "parser/timeline/measured_jobs.h"
#include "parser/timeline/nesting.h"
#include "parser/timeline/presents.h"
#include "parser/timeline/scheduler.h"
#include "parser/timeline/unrecorded.h"
#include "parser/timeline/zones.h"

enum pattern_verdict {
	PATTERN_UNTRIED,
	PATTERN_MATCHES,
	PATTERN_DIFFERS,
};

void timeline_init(struct timeline *timeline, struct catalog *catalog, struct sink *sink,
		   const struct filter *filter)
{
	*timeline = (struct timeline){
		.catalog = catalog,
		.sink = sink,
		.filter = *filter,
		.pool_filter = *filter,
		.error = catalog->error,
		.lossless_since = NO_TIME,
	};
	threads_rewind(catalog);

	if (sink->lock || sink->lock_wait)
		timeline->locks = locks_create(timeline);
	if (sink->allocation || sink->memory_pool || sink->counter)
		timeline->allocations = allocations_create(timeline);
	if (sink->job && catalog->facts.has_measured_jobs)
		timeline->measured_jobs = measured_jobs_create(timeline);
	if (sink->gpu_zone || timeline->measured_jobs || catalog->surveying)
		timeline->gpu_zones = gpu_zones_create(timeline);
	if (sink->zone)
		timeline->call_runs = call_runs_create(timeline);
	/* Half a pair is a message, and a site names its zone, so those need the pairing too. */
	if (sink->zone || sink->message || timeline->locks || sink->allocation ||
	    sink->memory_pool || sink->gpu_zone || sink->idle)
		timeline->zones = zones_create(timeline);
	if (sink->zone && sink->needs_nesting)
		timeline->nesting = nesting_create(timeline);
	if (sink->context_switch || sink->wakeup || sink->stay || sink->stretch || sink->idle)
		timeline->scheduler = scheduler_create(timeline);
	if (sink->needs_wake_reasons)
		timeline->interrupts = interrupts_create(timeline);
	if (sink->job)
		timeline->jobs = jobs_create(timeline);
	if (sink->vblank || sink->flip)
		timeline->displays = displays_create(timeline);
	if (sink->frame_mark)
		timeline->presents = presents_create(timeline);

	for (size_t i = 0; sink->gap && i < catalog->late_starts.count; i++) {
		const struct gap *gap = &catalog->late_starts.items[i];

		if (timeline_keeps_time(timeline, gap->start, gap->end))
			sink->gap(sink, gap);
	}
}

static void deliver_deaths(struct timeline *timeline)
{
	const struct trace_facts *facts = &timeline->catalog->facts;

	for (size_t i = 0; i < facts->deaths.count && !timeline->error->failed; i++)
		if (filter_keeps_death(&timeline->filter, &facts->deaths.items[i]))
			timeline->sink->death(timeline->sink, &facts->deaths.items[i]);
}

void timeline_finish(struct timeline *timeline)
{
	if (timeline->sink->death)
		deliver_deaths(timeline);
	if (timeline->presents)
		presents_finish(timeline->presents);
	if (timeline->locks)
		locks_finish(timeline->locks);
	if (timeline->allocations)
		allocations_finish(timeline->allocations);
	if (timeline->gpu_zones)
		gpu_zones_finish(timeline->gpu_zones);
	if (timeline->call_runs)
		call_runs_finish(timeline->call_runs);
	if (timeline->jobs)
		jobs_finish(timeline->jobs);
	measured_jobs_finish(timeline->measured_jobs);
	if (timeline->displays)
		displays_finish(timeline->displays);
	if (timeline->scheduler)
		scheduler_finish(timeline->scheduler);
	if (timeline->interrupts)
		interrupts_finish(timeline->interrupts);
	if (timeline->zones)
		zones_finish(timeline->zones);
	if (timeline->nesting)
		nesting_finish(timeline->nesting);
	free(timeline->patterns.verdicts.items);
}

const struct name *name_printf(struct timeline *timeline, const char *format, ...)
{
	char name[256];
	va_list args;

	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	return catalog_name(timeline->catalog, text_of(name));
}

void timeline_start_cpu(struct timeline *timeline, uint32_t cpu, int64_t time)
{
	struct catalog *catalog = timeline->catalog;

	if (!array_reserve(&catalog->cpu_starts, (size_t)cpu + 1, timeline->error))
		return;
	while (catalog->cpu_starts.count <= cpu)
		catalog->cpu_starts.items[catalog->cpu_starts.count++] = NO_TIME;
	catalog->cpu_starts.items[cpu] = time;
}

void timeline_message(struct timeline *timeline, const struct message *message)
{
	timeline_note_time(timeline, message->time);
	if (timeline->sink->message &&
	    timeline_keeps(timeline, message->time, message->time, message->thread))
		timeline->sink->message(timeline->sink, message);
}

void timeline_counter(struct timeline *timeline, const struct counter *counter)
{
	if (timeline->sink->counter && filter_keeps_counter(&timeline->filter, counter))
		timeline->sink->counter(timeline->sink, counter);
}

void timeline_frame_mark(struct timeline *timeline, const struct frame_mark *mark)
{
	if (timeline->sink->frame_mark &&
	    timeline_keeps(timeline, mark->time, mark->time, mark->thread))
		timeline->sink->frame_mark(timeline->sink, mark);
}

void timeline_idle(struct timeline *timeline, const struct idle_time *idle)
{
	if (timeline_keeps(timeline, idle->start, idle->end, idle->thread))
		timeline->sink->idle(timeline->sink, idle);
}

void timeline_stall(struct timeline *timeline, const struct stall *stall)
{
	if (timeline_keeps(timeline, stall->start, stall->end, stall->thread))
		timeline->sink->stall(timeline->sink, stall);
}

/* Most stacks of a long trace may be unique, and then interning them would follow its length. */
#define MOST_STACK_BYTES (16 * 1024 * 1024)

const struct name *timeline_stack_name(struct timeline *timeline, struct text text,
				       struct lent_name *room)
{
	struct catalog *catalog = timeline->catalog;
	const size_t size = sizeof(struct name) + text.length + 1, known = catalog->names.count;
	struct name *lent;

	if (!timeline->sink->borrows_stacks || catalog->stack_bytes < MOST_STACK_BYTES ||
	    !array_reserve(&room->bytes, size, timeline->error)) {
		const struct name *name = catalog_name(catalog, text);

		catalog->stack_bytes += catalog->names.count > known ? size : 0;
		return name;
	}
	lent = (void *)room->bytes.items;
	lent->index = LENT_NAME;
	lent->length = (uint32_t)text.length;
	memcpy(lent->data, text.data, text.length);
	lent->data[text.length] = '\0';
	return lent;
}

void timeline_sample(struct timeline *timeline, const struct sample *sample)
{
	if (timeline->catalog->surveying && sample->thread->tid)
		timeline->catalog->facts.samples++;
	if (timeline->sink->sample && sample->thread->tid &&
	    timeline_keeps(timeline, sample->time, sample->time, sample->thread))
		timeline->sink->sample(timeline->sink, sample);
}

void timeline_sample_gap(struct timeline *timeline, const struct gap *gap)
{
	if (timeline->catalog->surveying)
		catalog_warn(timeline->catalog, "samples are missing; the gaps table says where");
	else if (timeline->sink->gap && timeline_keeps_time(timeline, gap->start, gap->end))
		timeline->sink->gap(timeline->sink, gap);
}

void timeline_gap(struct timeline *timeline, struct gap gap)
{
	struct trace_facts *facts = &timeline->catalog->facts;

	if (timeline->catalog->surveying) {
		facts->gaps++;
		unrecorded_add_gap(timeline->catalog, &gap);
		facts->lost_events += MIN(gap.lost, INT64_MAX - facts->lost_events);
		return;
	}
	if (gap.end != NO_TIME && facts->events) {
		gap.start = MAX(gap.start, facts->start);
		gap.end = MAX(MIN(gap.end, facts->end), gap.start);
		timeline->lossless_since = MAX(timeline->lossless_since, gap.end);
		if (timeline->scheduler && gap.cpu != NO_ID)
			scheduler_gap(timeline->scheduler, &gap);
		if (timeline->interrupts && gap.cpu != NO_ID)
			interrupts_reset(timeline->interrupts, (uint32_t)gap.cpu);
	} else {
		gap.start = gap.end = NO_TIME;
	}
	if (timeline->sink->gap &&
	    (gap.end == NO_TIME || timeline_keeps_time(timeline, gap.start, gap.end)))
		timeline->sink->gap(timeline->sink, &gap);
}

bool filter_keeps_zone_name(const struct filter *filter, struct pattern_cache *cache,
			    const struct name *name, struct error *error)
{
	const char *pattern = filter->zone_pattern;
	uint8_t *verdict;

	if (!pattern)
		return true;
	verdict = array_at(&cache->verdicts, name->index, error);
	/* A name such as "[Compositor] Wait" is a pattern that does not match itself. */
	if (verdict && *verdict == PATTERN_UNTRIED)
		*verdict = strcmp(pattern, name->data) == 0 || fnmatch(pattern, name->data, 0) == 0
				   ? PATTERN_MATCHES
				   : PATTERN_DIFFERS;
	return verdict && *verdict == PATTERN_MATCHES;
}

bool timeline_keeps_zone_name(struct timeline *timeline, const struct name *name)
{
	return filter_keeps_zone_name(&timeline->filter, &timeline->patterns, name,
				      timeline->error);
}

static inline void deliver_zone(struct timeline *timeline, struct sink *sink,
				const struct zone *zone)
{
	if (timeline_keeps(timeline, zone->start, zone->end, zone->thread) &&
	    (!timeline->filter.zone_pattern || timeline_keeps_zone_name(timeline, zone->name)))
		sink->zone(sink, zone);
}

void timeline_deliver_zone(struct timeline *timeline, const struct zone *zone)
{
	deliver_zone(timeline, timeline->sink, zone);
}

void timeline_zone(struct timeline *timeline, const struct zone *zone)
{
	struct sink *now = timeline->nesting ? timeline->early_zones : timeline->sink;

	if (timeline->nesting)
		nesting_add(timeline->nesting, zone);
	if (now && now->zone)
		deliver_zone(timeline, now, zone);
}
