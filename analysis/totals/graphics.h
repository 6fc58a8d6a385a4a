/* Totals for each GPU queue, its owners, and each display. */
#pragma once

#include "analysis/distribution.h"
#include "common/map.h"
#include "parser/trace.h"

struct queue_statistics {
	struct gpu_queue queue; /* its name is NULL if it had no rows */
	uint64_t jobs, preemptions, incomplete;
	int64_t time;		/* that jobs held it, within the filter's recorded time */
	enum job_timing timing; /* the worst of its rows */
	struct distribution executions, software_waits, ring_waits;
};

/* A process, or a thread whose process is unknown. */
struct owner_statistics {
	uint32_t queue;
	const struct thread *owner; /* or NULL */
	uint64_t jobs;
	int64_t time;
};

struct display_statistics {
	const struct name *name; /* NULL if it had no rows */
	uint64_t vblanks, flips;
	uint64_t unlogged; /* refreshes that only a jump in the count shows */
	uint64_t missed;   /* refreshes between two flips that showed the old picture again */
	struct distribution periods;
	int64_t last_flip;
	uint64_t refreshes_since_flip;
};

struct graphics {
	struct sink sink;
	const struct trace_facts *facts;
	struct filter filter;
	struct error *error;
	ARRAY(struct queue_statistics) queues;	 /* by the queue's index */
	ARRAY(struct owner_statistics *) owners; /* by queue, and then the longest first */
	ARRAY(struct display_statistics) displays;
	struct map owner_places;
	struct arena arena;
};

/* Before and after a pass, as in statistics.h. */
void graphics_open(struct graphics *graphics, struct trace *trace, const struct filter *filter,
		   struct error *error);
void graphics_settle(struct graphics *graphics);
void graphics_finish(struct graphics *graphics);
