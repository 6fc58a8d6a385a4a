/* Totals for each zone name and each thread. */
#pragma once

#include "parser/analysis/distribution.h"
#include "parser/trace.h"

struct zone_statistics {
	const struct name *name;
	struct distribution durations; /* of the complete ones */
	int64_t self;
	uint64_t incomplete;
};

struct thread_statistics {
	const struct thread *thread;
	int64_t time_in[STATE_COUNT]; /* within the filter's times */
	uint64_t zones;
};

struct statistics {
	struct sink sink;
	struct filter filter;
	struct error *error;
	/* Longest total first. */
	ARRAY(struct zone_statistics) zones;
	/* Those with zones first, then the busiest. */
	ARRAY(struct thread_statistics) threads;
	ARRAY(uint32_t) zone_by_name; /* one more than its place in `zones` */
};

/* Call statistics_finish() even if it fails. */
bool statistics_gather(struct statistics *statistics, struct trace *trace,
		       const struct filter *filter, struct error *error);
void statistics_finish(struct statistics *statistics);
