/* Samples added up by stack: for each event, and within it for each thread and zone name. */
#pragma once

#include "common/map.h"
#include "parser/trace.h"

struct stack_total {
	const struct name *stack; /* may be NULL */
	size_t self_end;	  /* where in its text the frame ends that gets the self time */
	int64_t weight;
	uint64_t samples;
};

struct function_total {
	const struct name *name;
	int64_t self, total; /* a function that recurses counts once */
	uint64_t self_samples;
	const struct stack_total *latest; /* that `total` includes */
};

/* Starts zeroed, and serves one group after another. */
struct function_totals {
	ARRAY(struct function_total) rows;
	ARRAY(uint32_t) row_by_name; /* one more than its place in `rows` */
	struct names names;
};

struct sample_group {
	uint32_t index;
	const struct thread *thread; /* a thread's group has this, */
	const struct name *zone;     /* and a zone's this */
	int64_t weight;
	uint64_t samples, truncated;
	ARRAY(struct stack_total *) stacks;
	ARRAY(struct function_total *) functions; /* the sums of the stacks that were not kept */
};

struct sample_groups {
	ARRAY(struct sample_group *) list; /* heaviest first */
};

struct profile {
	const struct name *event; /* may be NULL */
	bool is_count, is_wait;
	struct sample_group *all;
	struct sample_groups threads, zones;
};

struct profiles {
	ARRAY(struct profile) events;  /* CPU time first, and waits last */
	struct function_totals unkept; /* of the latest such stack; it holds the names of all */
	struct arena arena;
};

enum profile_detail {
	PROFILE_STACKS,	   /* by thread, with every distinct stack */
	PROFILE_FUNCTIONS, /* by zone too; for function_totals_of(), as it may keep only some stacks
			    */
};

/*
 * With a zone pattern, it keeps only samples inside such a zone of their own thread. Call
 * profiles_finish() even if it fails.
 */
bool profiles_gather(struct profiles *profiles, struct trace *trace, const struct filter *filter,
		     enum profile_detail detail, struct error *error);
void profiles_finish(struct profiles *profiles);

void function_totals_of(struct function_totals *totals, const struct sample_group *group,
			struct error *error);
/* Greatest first. */
void function_totals_sort(struct function_totals *totals, bool by_total);
void function_totals_finish(struct function_totals *totals);
