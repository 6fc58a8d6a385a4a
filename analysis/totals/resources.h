/* What programs say that they used: totals of locks, memory, GPU time and calls, in one pass. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/totals/groups.h"
#include "parser/trace.h"

/* The locks of one name in one process. The rank is the time spent waiting for them. */
struct lock_totals {
	struct group group;
	uint64_t acquisitions, waits, abandoned;
	int64_t longest_wait, held, longest_hold;
};

/* One thread's holds of such locks from one site. The rank is the waiting that they caused. */
struct holder_totals {
	struct group group; /* with no thread where the holder is unknown */
	uint64_t waits;
	int64_t longest_wait;
};

/* A thread that was still waiting when it or the trace ended. The rank is for how long. */
struct stuck_wait {
	struct group group;
	const struct thread *holder;
	struct site holder_site;
};

/* The rank is the peak. */
struct pool_totals {
	struct group group;
	struct memory_pool pool;
	uint64_t allocations, unfreed_blocks;
	int64_t allocated, unfreed;
};

/* A pool's blocks from one site and stack that were never freed. The rank is their size. */
struct leak_totals {
	struct group group;
	uint64_t blocks;
	uint64_t uncertain; /* a gap may hide their frees */
};

/* The rank is the total time. */
struct gpu_zone_totals {
	struct group group;
	const struct name *queue;
	struct distribution durations;
	int64_t self;
	uint64_t uncalibrated;
};

/* The rank is the number of calls. */
struct call_totals {
	struct group group;
	uint64_t runs, incomplete;
	int64_t time, most_calls;
};

struct resource_totals {
	struct sink sink;
	struct error *error;
	struct groups locks, holders, stuck, pools, leaks, gpu_zones, calls;
};

/* Before and after a pass, as in statistics.h. */
void resource_totals_open(struct resource_totals *totals, struct trace *trace,
			  const struct filter *filter, struct error *error);
void resource_totals_settle(struct resource_totals *totals);
void resource_totals_finish(struct resource_totals *totals);
