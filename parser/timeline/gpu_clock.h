/*
 * Turns a GPU's counter into the trace's time, from readings of both. Between two readings it
 * follows the line through them, so drift cancels; beyond them, the best known rate.
 */
#pragma once

#include "parser/model.h"

#define GPU_CLOCK_READINGS 64

struct gpu_reading {
	int64_t time;
	uint64_t ticks;
};

/* How a counter runs, as its API states it. */
struct gpu_counter {
	double period; /* ns for each tick; above 0 */
	uint32_t bits; /* it wraps at 2^bits; from 1 to 64 */
};

/* Starts zeroed. */
struct gpu_clock {
	struct gpu_counter counter;
	/* The oldest first. Their ticks count on past each wrap. */
	struct gpu_reading readings[GPU_CLOCK_READINGS];
	size_t count;
	bool has_doubted; /* the latest reading seemed late */
};

/* False if the counter was reset, has stood still or is another. Then set `count` to 0. */
bool gpu_clock_agrees(const struct gpu_clock *clock, struct gpu_reading reading,
		      struct gpu_counter counter);
/* Returns false for one that it leaves out: too close to the last to tell a rate, or late. */
bool gpu_clock_add(struct gpu_clock *clock, struct gpu_reading reading, struct gpu_counter counter);

/*
 * The times of two values of the counter. Of all the times at which it showed `last`, this takes
 * the one nearest to `near`. Returns whether readings lie on both sides. There must be a reading.
 */
bool gpu_clock_place(const struct gpu_clock *clock, uint64_t first, uint64_t last, int64_t near,
		     int64_t *start, int64_t *end);
