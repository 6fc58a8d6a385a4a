#include "recorder/programs/batch_clock.h"

#include "common/clock.h"
#include "common/file.h"

#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define TRIES 4
#define MEASURED_ENTRIES 256

/* 0 where tracemark.h reads none. */
static inline uint64_t read_counter(void)
{
#if defined(__x86_64__) || defined(__i386__)
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

bool counter_is_safe(void)
{
	char name[8];

	return text_equals(read_small_file(CLOCK_SOURCE, name, sizeof(name)), TEXT("tsc\n")) &&
	       read_counter();
}

/* The tightest of a few readings, because an interrupt may split any one. */
static struct moment read_both(void)
{
	uint64_t narrowest = UINT64_MAX;
	struct moment best = { 0 };

	for (int try = 0; try < TRIES; try++) {
		const uint64_t before = read_counter();
		const int64_t ns = monotonic_now();
		const uint64_t width = read_counter() - before;

		if (width < narrowest) {
			narrowest = width;
			best = (struct moment){ before + width / 2, ns };
		}
	}
	return best;
}

struct moment moment_now(bool uses_counter)
{
	int64_t ns;

	if (uses_counter)
		return read_both();
	ns = monotonic_now();
	return (struct moment){ (uint64_t)ns, ns };
}

int64_t measure_batched_marker(void)
{
	const bool uses_counter = counter_is_safe();
	volatile uint64_t entries[MEASURED_ENTRIES][2];
	int64_t best = INT64_MAX;

	for (int try = 0; try < TRIES; try++) {
		const int64_t start = monotonic_now();
		int64_t took;

		for (size_t i = 0; i < MEASURED_ENTRIES; i++) {
			entries[i][0] = uses_counter ? read_counter() : (uint64_t)monotonic_now();
			entries[i][1] = i;
		}
		took = monotonic_now() - start;
		best = took < best ? took : best;
	}
	(void)entries;
	return best / MEASURED_ENTRIES;
}
