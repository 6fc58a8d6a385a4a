/*
 * Among many thousands of threads, one that comes back onto a CPU finds its state in no cache.
 * A reader that can look ahead names such threads a group at a time, so that the misses overlap.
 */
#pragma once

#include "parser/timeline/timeline.h"

#define PREFETCH_GROUP 64

static inline bool prefetching_pays(const struct catalog *catalog)
{
	return catalog->facts.threads.count > 4096;
}

static inline bool prefetching_names_pays(const struct catalog *catalog)
{
	return catalog->names.count > 65536;
}

/* Only a hint, for at most PREFETCH_GROUP ids, which need not be any thread's. */
void prefetch_threads(const struct timeline *timeline, const int32_t *tids, size_t count);
