/*
 * One pass over a trace. Decoders tell it what happened, in time order; it pairs beginnings with
 * ends, the same way for every kind of file, and hands the rows that pass the filter to the sink.
 */
#pragma once

#include "parser/timeline/threads.h"

/* A zone's name is sought among this many of its ancestors, so that no input takes quadratic time.
 */
#define LONGEST_RECURSION 256

/* Which names a filter's zone pattern matches. Starts zeroed; free the items. */
struct pattern_cache {
	ARRAY(uint8_t) verdicts; /* by name */
};

bool filter_keeps_zone_name(const struct filter *filter, struct pattern_cache *cache,
			    const struct name *name, struct error *error);

struct timeline {
	struct catalog *catalog;
	struct sink *sink;
	/* Where `sink` needs nesting, another that takes each zone as it finishes; or NULL. */
	struct sink *early_zones;
	struct filter filter;
	struct filter pool_filter; /* whose times the figures of memory pools keep to */
	struct error *error;
	/* The end of the latest gap so far. What began before it may have missed events. */
	int64_t lossless_since;

	/* Each is NULL where the sink has no use for it. */
	struct zones *zones;
	struct fibers *fibers; /* also until a thread enters one */
	struct nesting *nesting;
	struct scheduler *scheduler;
	struct interrupts *interrupts;
	struct jobs *jobs;
	struct measured_jobs *measured_jobs;
	struct displays *displays;
	struct locks *locks;
	struct allocations *allocations;
	struct gpu_zones *gpu_zones;
	struct call_runs *call_runs;
	struct presents *presents;

	struct pattern_cache patterns;
};

void timeline_init(struct timeline *timeline, struct catalog *catalog, struct sink *sink,
		   const struct filter *filter);
/* Ends what is still open, hands over the last rows and frees the pass's state. */
void timeline_finish(struct timeline *timeline);

static inline bool timeline_keeps_time(const struct timeline *timeline, int64_t start, int64_t end)
{
	return filter_keeps_time(&timeline->filter, start, end);
}

static inline bool timeline_keeps_thread(const struct timeline *timeline,
					 const struct thread *thread)
{
	return filter_keeps_thread(&timeline->filter, thread);
}

static inline bool timeline_keeps(const struct timeline *timeline, int64_t start, int64_t end,
				  const struct thread *thread)
{
	return timeline_keeps_time(timeline, start, end) && timeline_keeps_thread(timeline, thread);
}

/* Cut to 255 bytes. */
const struct name *name_printf(struct timeline *timeline, const char *format, ...) PRINTF_LIKE(2);

void timeline_start_cpu(struct timeline *timeline, uint32_t cpu, int64_t time);

static inline bool timeline_lists_records(const struct timeline *timeline)
{
	return timeline->catalog->surveying || timeline->sink->record;
}

/* If it lists records, each goes through here once, before it is decoded. */
static inline void timeline_record(struct timeline *timeline, const struct record *record)
{
	struct catalog *catalog = timeline->catalog;

	if (catalog->surveying) {
		record->kind->count++;
		catalog->facts.events++;
		catalog->facts.start = MIN(catalog->facts.start, record->time);
		catalog->facts.end = MAX(catalog->facts.end, record->time);
		if (record->thread)
			catalog->facts.threads.items[record->thread->index]->last_seen =
				MAX(record->thread->last_seen, record->time);
		if (record->cpu < catalog->cpu_starts.count
			    ? catalog->cpu_starts.items[record->cpu] == NO_TIME
			    : record->cpu != NO_CPU)
			timeline_start_cpu(timeline, record->cpu, record->time);
	} else if (timeline->sink->record &&
		   timeline_keeps(timeline, record->time, record->time, record->thread)) {
		timeline->sink->record(timeline->sink, record);
	}
}

/* For a time that is not a record's own, and so may lie before the first. */
static inline void timeline_note_time(struct timeline *timeline, int64_t time)
{
	struct catalog *catalog = timeline->catalog;

	if (catalog->surveying)
		catalog->facts.earliest = MIN(catalog->facts.earliest, time);
}

void timeline_message(struct timeline *timeline, const struct message *message);
void timeline_counter(struct timeline *timeline, const struct counter *counter);
void timeline_frame_mark(struct timeline *timeline, const struct frame_mark *mark);
void timeline_idle(struct timeline *timeline, const struct idle_time *idle);
void timeline_stall(struct timeline *timeline, const struct stall *stall);

/* Starts zeroed; free its items. */
struct lent_name {
	ARRAY(uint8_t) bytes;
};

/* Interns a sample's stack or lines. Once there are many, it lends them if the sink allows. */
const struct name *timeline_stack_name(struct timeline *timeline, struct text text,
				       struct lent_name *room);
/* Drops samples of the idle thread. The survey counts them, and looks at no stack. */
void timeline_sample(struct timeline *timeline, const struct sample *sample);
/* Samples alone are missing, so no other row is the worse for it. */
void timeline_sample_gap(struct timeline *timeline, const struct gap *gap);
/* Call it where the gap begins. A start of NO_TIME with a known end is the trace's start. */
void timeline_gap(struct timeline *timeline, struct gap gap);
bool timeline_keeps_zone_name(struct timeline *timeline, const struct name *name);
/* Takes a finished zone, and hands it over now or once its nesting is known. */
void timeline_zone(struct timeline *timeline, const struct zone *zone);
/* Filters a zone and hands it to the sink. */
void timeline_deliver_zone(struct timeline *timeline, const struct zone *zone);
