#include "analysis/distribution.h"

#include <stdlib.h>

#define EXACT_VALUES 2048
/* 64 buckets to each doubling, so a bucket's middle is within 0.8% of all that it holds. */
#define PRECISION_BITS 6
#define BUCKETS ((64 - PRECISION_BITS) << PRECISION_BITS)

static size_t bucket_of(int64_t value)
{
	const int shift =
		63 - PRECISION_BITS - __builtin_clzll((uint64_t)value | 1 << PRECISION_BITS);

	return ((size_t)shift << PRECISION_BITS) + (size_t)(value >> shift);
}

static int64_t bucket_middle(size_t bucket)
{
	const size_t shift = MAX(bucket >> PRECISION_BITS, 1) - 1;

	return (int64_t)((uint64_t)(bucket - (shift << PRECISION_BITS)) << shift) +
	       (INT64_C(1) << shift) / 2;
}

static void become_histogram(struct distribution *distribution, struct error *error)
{
	distribution->buckets = allocate(BUCKETS, sizeof(*distribution->buckets), error);
	if (!distribution->buckets)
		return;
	for (size_t i = 0; i < distribution->values.count; i++)
		distribution->buckets[bucket_of(distribution->values.items[i])]++;
	free(distribution->values.items);
	distribution->values.items = NULL;
}

void distribution_add(struct distribution *distribution, int64_t value, struct error *error)
{
	int64_t *slot;

	if (distribution->count == 2 && array_reserve(&distribution->values, 3, error)) {
		distribution->values.items[0] = distribution->least;
		distribution->values.items[1] = distribution->greatest;
		distribution->values.count = 2;
	}
	distribution->is_sorted = false;
	if (distribution->count == EXACT_VALUES)
		become_histogram(distribution, error);
	if (distribution->buckets)
		distribution->buckets[bucket_of(value)]++;
	else if (distribution->count >= 2 && (slot = array_push(&distribution->values, error)))
		*slot = value;
	distribution->least = distribution->count++ ? MIN(distribution->least, value) : value;
	distribution->greatest = MAX(distribution->greatest, value);
	distribution->total = saturating_add(distribution->total, value);
}

static int compare_values(const void *a, const void *b)
{
	const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;

	return (left > right) - (left < right);
}

/* Ranks count from 1, the least. There must be no histogram. */
static int64_t value_at(struct distribution *distribution, uint64_t rank)
{
	if (distribution->count <= 2)
		return rank == 1 ? distribution->least : distribution->greatest;
	if (!distribution->is_sorted)
		array_sort(&distribution->values, compare_values);
	distribution->is_sorted = true;
	return distribution->values.items[rank - 1];
}

int64_t distribution_quantile(struct distribution *distribution, uint32_t millionths)
{
	const uint64_t rank = MAX((distribution->count * millionths + MILLION - 1) / MILLION, 1);
	size_t bucket = 0;

	if (!distribution->buckets)
		return value_at(distribution, rank);
	for (uint64_t seen = distribution->buckets[0]; seen < rank;)
		seen += distribution->buckets[++bucket];
	return MIN(MAX(bucket_middle(bucket), distribution->least), distribution->greatest);
}

int64_t distribution_mean_of_greatest(struct distribution *distribution, uint32_t one_in)
{
	const uint64_t wanted = MAX((distribution->count + one_in - 1) / one_in, 1);
	double sum = 0;

	for (uint64_t i = 0; !distribution->buckets && i < wanted; i++)
		sum += (double)value_at(distribution, distribution->count - i);
	for (uint64_t left = wanted, bucket = BUCKETS; distribution->buckets && left && bucket--;) {
		const uint64_t taken = MIN(distribution->buckets[bucket], left);

		sum += (double)taken * (double)MIN(bucket_middle(bucket), distribution->greatest);
		left -= taken;
	}
	return (int64_t)(sum / (double)wanted);
}

void distribution_finish(struct distribution *distribution)
{
	free(distribution->values.items);
	free(distribution->buckets);
}
