/* Percentiles of any number of durations in bounded memory. */
#pragma once

#include <stdint.h>

#include "common/memory.h"

#define MILLION 1000000
#define PER_PERCENT (MILLION / 100)

/* Starts zeroed. The first 2048 values are kept; past that, a histogram is within 1%. */
struct distribution {
	uint64_t count;
	int64_t total, least, greatest;
	ARRAY(int64_t) values; /* empty while `least` and `greatest` are all there are */
	bool is_sorted;
	uint64_t *buckets;
};

static inline int64_t saturating_add(int64_t a, int64_t b)
{
	return a + MIN(b, INT64_MAX - a);
}

/* `value` must not be negative. */
void distribution_add(struct distribution *distribution, int64_t value, struct error *error);
/* The least value that so many millionths of all are no greater than. There must be values. */
int64_t distribution_quantile(struct distribution *distribution, uint32_t millionths);

static inline int64_t distribution_percentile(struct distribution *distribution, uint32_t percent)
{
	return distribution_quantile(distribution, percent * PER_PERCENT);
}

/* The mean of the greatest `one_in`-th of the values, rounded up to one. There must be values. */
int64_t distribution_mean_of_greatest(struct distribution *distribution, uint32_t one_in);
void distribution_finish(struct distribution *distribution);
