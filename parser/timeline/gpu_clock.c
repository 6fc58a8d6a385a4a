#include "parser/timeline/gpu_clock.h"

#include <math.h>

#include "common/units.h"

/* A reading is off by some microseconds, which must be little beside the time between two. */
#define LEAST_SPACING (50 * NS_PER_MS)
/* Over this long, the measured rate is better than the stated one. */
#define TRUSTED_SPAN NS_PER_S
/* Stated periods are off by up to a few percent. More than this is no drift. */
#define MOST_DRIFT 0.1
#define MOST_NOISE (20 * NS_PER_MS)
#define MOST_LATENESS (100 * NS_PER_US)

/* Rounds, and keeps what a damaged file leads to within the range of times. */
static int64_t bounded(double value)
{
	return llround(fmax(fmin(value, (double)TIME_LIMIT / 4), (double)-TIME_LIMIT / 4));
}

/* The difference of two values of the counter, taking the shorter way round. */
static int64_t difference(const struct gpu_clock *clock, uint64_t to, uint64_t from)
{
	const uint32_t unused = 64 - clock->counter.bits;

	return (int64_t)((to - from) << unused) >> unused;
}

static double period_between(const struct gpu_reading *from, const struct gpu_reading *to)
{
	return (double)(to->time - from->time) / (double)(to->ticks - from->ticks);
}

static const struct gpu_reading *newest(const struct gpu_clock *clock)
{
	return &clock->readings[clock->count - 1];
}

static double best_period(const struct gpu_clock *clock)
{
	return newest(clock)->time - clock->readings[0].time >= TRUSTED_SPAN
		       ? period_between(clock->readings, newest(clock))
		       : clock->counter.period;
}

/* The count that ends in the same bits as `ticks`, and is nearest to the one expected at `near`. */
static uint64_t unwrap(const struct gpu_clock *clock, uint64_t ticks, int64_t near)
{
	const struct gpu_reading *last = newest(clock);
	const uint64_t expected =
		last->ticks + (uint64_t)bounded((double)(near - last->time) / best_period(clock));

	return expected + (uint64_t)difference(clock, ticks, expected);
}

bool gpu_clock_agrees(const struct gpu_clock *clock, struct gpu_reading reading,
		      struct gpu_counter counter)
{
	double passed, counted;

	if (!clock->count)
		return true;
	if (counter.bits != clock->counter.bits || counter.period != clock->counter.period)
		return false;
	passed = (double)(reading.time - newest(clock)->time);
	counted = (double)(int64_t)(unwrap(clock, reading.ticks, reading.time) -
				    newest(clock)->ticks) *
		  counter.period;
	return fabs(counted - passed) <= fabs(passed) * MOST_DRIFT + MOST_NOISE;
}

/* A thread that is preempted between reading the counter and the clock gives such a reading. */
static bool seems_late(const struct gpu_clock *clock, struct gpu_reading reading)
{
	const struct gpu_reading *last = newest(clock);
	const double counted = (double)(int64_t)(reading.ticks - last->ticks);

	return clock->count > 1 &&
	       (double)(reading.time - last->time) >
		       counted * period_between(clock->readings, last) + MOST_LATENESS;
}

bool gpu_clock_add(struct gpu_clock *clock, struct gpu_reading reading, struct gpu_counter counter)
{
	if (clock->count) {
		if (reading.time - newest(clock)->time < LEAST_SPACING)
			return false;
		reading.ticks = unwrap(clock, reading.ticks, reading.time);
		/* Two in a row mean that the counter has changed its pace. */
		clock->has_doubted = !clock->has_doubted && seems_late(clock, reading);
		if (clock->has_doubted)
			return false;
	}
	if (clock->count == GPU_CLOCK_READINGS)
		memmove(clock->readings, clock->readings + 1, --clock->count * sizeof(reading));
	clock->counter = counter;
	clock->readings[clock->count++] = reading;
	return true;
}

static bool precedes(uint64_t ticks, const struct gpu_reading *reading)
{
	return (int64_t)(ticks - reading->ticks) < 0;
}

static int64_t time_of(const struct gpu_clock *clock, uint64_t ticks, bool *is_between)
{
	const struct gpu_reading *base = newest(clock);
	double period = best_period(clock);

	while (base > clock->readings && precedes(ticks, base))
		base--;
	if (base < newest(clock) && !precedes(ticks, base))
		period = period_between(base, base + 1);
	else if (ticks != base->ticks)
		*is_between = false;
	return base->time + bounded((double)(int64_t)(ticks - base->ticks) * period);
}

bool gpu_clock_place(const struct gpu_clock *clock, uint64_t first, uint64_t last, int64_t near,
		     int64_t *start, int64_t *end)
{
	const int64_t length = MAX(difference(clock, last, first), 0);
	const uint64_t ticks = unwrap(clock, last, near);
	bool is_between = true;

	*start = time_of(clock, ticks - (uint64_t)length, &is_between);
	*end = time_of(clock, ticks, &is_between);
	*end = MAX(*end, *start);
	return is_between;
}
