/* Totals for each zone name or site, and each thread. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/totals/zone_lengths.h"
#include "parser/trace.h"

struct zone_statistics {
	const struct name *name;
	const struct name *file; /* only by site; or NULL */
	uint32_t line;
	struct distribution durations; /* of the complete ones, and of `unfinished` */
	int64_t total; /* in which time inside a zone of the same name counts once */
	int64_t self, longest_complete;
	uint64_t incomplete;
	uint64_t unfinished; /* of those: the ones that have outlasted all complete ones */
};

struct thread_statistics {
	const struct thread *thread;
	int64_t time_in[STATE_COUNT]; /* within the filter's times, where all CPUs were recorded */
	uint64_t zones;
};

struct unfinished_zone {
	uint32_t place; /* in `zones` */
	struct zone_length length;
};

struct statistics {
	struct sink sink;
	const struct trace_facts *facts;
	struct filter filter;
	struct error *error;
	/* Longest total first. */
	ARRAY(struct zone_statistics) zones;
	/* Those with zones first, then the busiest. */
	ARRAY(struct thread_statistics) threads;
	bool is_by_site;
	struct inner_times inner;
	ARRAY(struct unfinished_zone) unfinished;
	ARRAY(uint32_t) zone_by_name; /* one more than its place in `zones` */
	struct map zone_by_site;      /* likewise, in `arena` */
	struct arena arena;
};

/*
 * Like all totals: the first subscribes them to the trace's next pass, and the second completes
 * them after it. They must not move in between.
 */
void statistics_open(struct statistics *statistics, struct trace *trace,
		     const struct filter *filter, bool is_by_site, struct error *error);
void statistics_settle(struct statistics *statistics);
void statistics_finish(struct statistics *statistics);
