#include "parser/dat/clock.h"

#include <stdlib.h>

#include "format/limits.h"

#define FLAG_INTERPOLATE 1

static bool is_time(int64_t time)
{
	return time > -TIME_LIMIT && time < TIME_LIMIT;
}

static int64_t clamp_time(int64_t time)
{
	return MIN(MAX(time, 1 - TIME_LIMIT), TIME_LIMIT - 1);
}

/* The number is text, in any of C's notations. */
bool dat_clock_add_offset(struct dat_clock *clock, struct text option, int64_t unit)
{
	char digits[32] = "", *end;
	int64_t offset;

	memcpy(digits, option.data, MIN(option.length, sizeof(digits) - 1));
	/* A negative DATE may be written as its 64 bits in hexadecimal. */
	offset = (int64_t)strtoull(digits, &end, 0);
	if (end == digits || __builtin_mul_overflow(offset, unit, &offset) || !is_time(offset) ||
	    !is_time(clock->offset + offset))
		return false;
	clock->offset += offset;
	return true;
}

bool dat_clock_set_rate(struct dat_clock *clock, struct cursor option)
{
	const uint32_t multiplier = cursor_u32(&option), shift = cursor_u32(&option);

	if (option.overrun || shift > 32)
		return false;
	clock->multiplier = multiplier;
	clock->shift = shift;
	return true;
}

/* A count, and then that many times, offsets and scales. */
static bool read_cpu(struct dat_clock *clock, struct cursor *at, struct error *error)
{
	const uint64_t count = cursor_u32(at);
	struct cursor times = cursor_slice(at, 8 * count), offsets = cursor_slice(at, 8 * count),
		      scales = cursor_slice(at, 8 * count);

	if (at->overrun || !array_extend(&clock->cpus, error))
		return false;
	clock->cpus.items[clock->cpus.count - 1] =
		(struct cpu_corrections){ clock->corrections.count, (size_t)count };
	while (times.left) {
		struct clock_correction *correction = array_push(&clock->corrections, error);

		if (!correction)
			return false;
		*correction = (struct clock_correction){ (int64_t)cursor_u64(&times),
							 (int64_t)cursor_u64(&offsets),
							 cursor_u64(&scales), 0 };
		if (!is_time(correction->time) || !is_time(correction->offset))
			return false;
	}
	return true;
}

static int compare_corrections(const void *a, const void *b)
{
	const struct clock_correction *left = a, *right = b;

	return (left->time > right->time) - (left->time < right->time);
}

/* Leaves one correction for each time. */
static void sort_cpu(struct dat_clock *clock, struct cpu_corrections *cpu)
{
	struct clock_correction *corrections = clock->corrections.items + cpu->first;
	size_t kept = 1;

	qsort(corrections, cpu->count, sizeof(*corrections), compare_corrections);
	for (size_t i = 1; i < cpu->count; i++)
		if (corrections[i].time != corrections[kept - 1].time)
			corrections[kept++] = corrections[i];
	cpu->count = kept;
}

bool dat_clock_set_corrections(struct dat_clock *clock, struct cursor option, struct error *error)
{
	uint32_t cpus;
	bool is_whole;

	clock->cpus.count = clock->corrections.count = 0;
	cursor_u64(&option); /* the id of the host's trace */
	clock->interpolates = cursor_u32(&option) & FLAG_INTERPOLATE;
	cpus = cursor_u32(&option);
	is_whole = !option.overrun && cpus <= MAX_CPUS;
	while (is_whole && clock->cpus.count < cpus)
		is_whole = read_cpu(clock, &option, error);
	/* Older files end here, and their scales are whole numbers. */
	for (size_t i = 0; is_whole && option.left && i < clock->corrections.count; i++) {
		clock->corrections.items[i].scale_shift = cursor_u64(&option);
		is_whole = !option.overrun && clock->corrections.items[i].scale_shift < 64;
	}
	if (!is_whole)
		clock->cpus.count = 0;
	for (size_t i = 0; i < clock->cpus.count; i++)
		if (clock->cpus.items[i].count)
			sort_cpu(clock, &clock->cpus.items[i]);
	return is_whole;
}

void dat_clock_finish(struct dat_clock *clock)
{
	free(clock->corrections.items);
	free(clock->cpus.items);
}

/* `ticks * factor >> shift`, through 128 bits. The shift is less than 64. */
static int64_t scale(uint64_t ticks, uint64_t factor, uint64_t shift)
{
	const uint64_t ticks_low = (uint32_t)ticks, factor_low = (uint32_t)factor,
		       first = (ticks >> 32) * factor_low + (ticks_low * factor_low >> 32),
		       second = ticks_low * (factor >> 32) + (uint32_t)first,
		       high = (ticks >> 32) * (factor >> 32) + (first >> 32) + (second >> 32),
		       result = (shift ? high << (64 - shift) : 0) | ticks * factor >> shift;

	return high >> shift ? TIME_LIMIT : (int64_t)MIN(result, (uint64_t)TIME_LIMIT);
}

/* On the line through this correction and the next, rounded as trace-cmd rounds. */
static int64_t interpolate(const struct clock_correction *from, int64_t time)
{
	const int64_t span = from[1].time - from->time;
	int64_t change;

	if (__builtin_mul_overflow(time - from->time, from[1].offset - from->offset, &change) ||
	    __builtin_add_overflow(change, span / 2, &change))
		return from->offset;
	return from->offset + clamp_time(change / span);
}

static int64_t host_time(const struct dat_clock *clock, struct cpu_corrections cpu, int64_t time)
{
	const struct clock_correction *from = clock->corrections.items + cpu.first;

	if (cpu.count == 1)
		return time + from->offset;
	/* Finds the two that lie around the time, or else the two that are nearest. */
	for (size_t pairs = cpu.count - 1; pairs > 1; pairs -= pairs / 2)
		if (from[pairs / 2].time <= time)
			from += pairs / 2;
	return scale((uint64_t)time, from->scale, from->scale_shift) +
	       (clock->interpolates ? interpolate(from, time) : from->offset);
}

int64_t dat_clock_time(const struct dat_clock *clock, uint32_t cpu, int64_t timestamp)
{
	int64_t time = timestamp;

	if (cpu < clock->cpus.count && clock->cpus.items[cpu].count)
		time = clamp_time(host_time(clock, clock->cpus.items[cpu], time));
	if (clock->multiplier)
		time = scale((uint64_t)MAX(time, 0), clock->multiplier, clock->shift);
	return clamp_time(time + clock->offset);
}
