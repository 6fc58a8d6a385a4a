/* Samples added up by stack: for each event, and within it for each thread and zone name. */
#pragma once

#include "analysis/totals/functions.h"
#include "common/map.h"
#include "parser/trace.h"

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
	struct gathering *gathering; /* private */
};

enum profile_detail {
	PROFILE_STACKS,	   /* by thread, with every distinct stack */
	PROFILE_FUNCTIONS, /* by zone too; it may keep few stacks, so use function_totals_of() */
};

/*
 * Before and after a pass, as in statistics.h. With a zone pattern, it keeps only samples inside
 * such a zone of their own thread.
 */
void profiles_open(struct profiles *profiles, struct trace *trace, const struct filter *filter,
		   enum profile_detail detail, struct error *error);
void profiles_settle(struct profiles *profiles);
/* Both, and the pass. Call profiles_finish() even if it fails. */
bool profiles_gather(struct profiles *profiles, struct trace *trace, const struct filter *filter,
		     enum profile_detail detail, struct error *error);
void profiles_finish(struct profiles *profiles);

void function_totals_of(struct function_totals *totals, const struct sample_group *group,
			struct error *error);
