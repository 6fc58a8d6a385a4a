/* Makes sense of perf's records, in time order: follows threads and mappings, and writes samples.
 */
#pragma once

#include "recorder/sampling/perf_rings.h"
#include "recorder/sampling/sample_pages.h"
#include "recorder/sampling/wine_stacks.h"
#include "recorder/threads.h"
#include "symbols/stacks.h"

struct sample_totals {
	uint64_t samples, truncated, lost, throttles;
};

/* What the log remembers of one ring. */
struct ring_history {
	uint32_t cpu;
	bool is_tracking;
	int64_t latest;		 /* its last record's time */
	int64_t throttled_since; /* or 0 */
	uint64_t lost;
};

struct sample_log {
	struct stacks stacks;
	struct sample_pages *pages; /* the caller's */
	struct wine_stacks *wine;   /* or NULL */
	struct map events;	    /* by perf's id: rows of the tables' events */
	struct map tasks;	    /* by tid: the threads that are alive */
	struct pool task_pool;
	struct thread_table sampled;
	struct sample_totals totals;
	uint64_t waits; /* that have begun */
	int64_t latest_loss;
	bool missed_mappings;
	bool translates_ids; /* from perf's to the trace's, as samples of tracepoints tell */
	struct error *error;
};

/* The log must not be moved afterwards. It reports to `error` for as long as it lives. */
bool sample_log_init(struct sample_log *log, uid_t usual_owner, struct error *error);
void sample_log_finish(struct sample_log *log);

/* Takes the threads and mappings of a process that is already running from /proc. */
void sample_log_scan(struct sample_log *log, uint32_t pid);
void sample_log_record(struct sample_log *log, struct ring_history *ring,
		       const struct perf_record *record);
void sample_log_loss(struct sample_log *log, struct ring_history *ring, int64_t time,
		     uint64_t lost);
/* Call it after each round of records. */
void sample_log_catch_up(struct sample_log *log);
/* These two end what is still going on. */
void sample_log_end_throttling(struct sample_log *log, struct ring_history *ring, int64_t time);
void sample_log_end_waits(struct sample_log *log, int64_t time);

/* From the end of a sample: the user's registers, and the copy of the stack. */
void read_user_state(struct cursor body, struct raw_stack *raw);

/* Calls `visit` with each number that names an entry of the folder, as in /proc. */
void for_each_numbered(const char *folder, void (*visit)(void *context, uint32_t number),
		       void *context);
