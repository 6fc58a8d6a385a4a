/*
 * One subject's figures in one run. Neighbouring values resemble each other, so their own spread
 * would promise too much; the uncertainty comes from how far consecutive batches of them disagree.
 */
#pragma once

#include "analysis/compare/measures.h"

struct observation {
	int64_t end, length;
	int64_t own;	 /* a zone's self time; the part of a job within the filter */
	int64_t counted; /* the part that is in the total already, as in recursion */
	bool late;
};

struct value_batch {
	struct distribution lengths;
	int64_t start, end;
	double own, total; /* in the second, recursion counts once */
	uint64_t late;
};

/* Starts zeroed. */
struct batch_means {
	struct value_batch whole, parts[MAX_BATCHES];
	uint32_t count;
};

struct run_figure {
	double value, variance;
};

/* Takes `total` values in the order of their ends, and returns true at the last. */
bool batch_means_add(struct batch_means *batches, const struct observation *observation,
		     uint64_t total, struct error *error);
/* Returns false if the run does not have that figure. */
bool batch_means_figure(struct batch_means *batches, enum figure figure,
			const struct run_extent *extent, struct run_figure *result);
/* There must be MAX_BATCHES. */
struct course batch_means_course(struct batch_means *batches, const struct run_extent *extent);
/* Frees them, and leaves them ready for another subject. */
void batch_means_clear(struct batch_means *batches);
