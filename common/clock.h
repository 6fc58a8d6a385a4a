/* The system's clocks, in nanoseconds. */
#pragma once

#include <time.h>

#include "common/units.h"

static inline int64_t clock_now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* The clock of our recordings. */
static inline int64_t monotonic_now(void)
{
	return clock_now(CLOCK_MONOTONIC);
}
