/*
 * What hitches cost by their cause, and what functions took by their samples, over any number of
 * runs. Unlike a zone's time, each is 0 in a run that lacks it.
 */
#pragma once

#include "analysis/compare/change.h"
#include "analysis/totals/profile.h"

/* One figure over a side's runs. Those that lack it are not in here. */
struct tally_side {
	uint32_t runs;
	uint64_t count; /* of hitches or of samples */
	double sum, least, most;
};

struct tally {
	const struct name *name;
	struct tally_side sides[SIDES];
	/* Of the run being added: */
	double pending;
	uint64_t pending_count;
};

/* Starts zeroed. */
struct tallies {
	ARRAY(struct tally) rows; /* by their names' indexes */
	struct names names;
	uint32_t runs[SIDES];
};

/* The time that a run's main sets lost to each cause. The frames have been judged. */
void tallies_add_hitches(struct tallies *tallies, enum side side, const struct frames *frames,
			 struct error *error);
/* Each function's self time on a CPU, divided by `divisor`. A run without samples is left out. */
void tallies_add_functions(struct tallies *tallies, enum side side, const struct profiles *profiles,
			   uint64_t divisor, struct error *error);
void tallies_finish(struct tallies *tallies);

/* Both sides must have runs. */
struct change hitches_change(const struct tallies *tallies, const struct tally *tally);
struct change function_change(const struct tallies *tallies, const struct tally *tally);
