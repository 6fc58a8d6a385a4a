#include "recorder/kernel/marker_cost.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "format/marker_text.h"

#define ROUNDS 15
#define MARKERS_PER_ROUND 16

static int compare_times(const void *a, const void *b)
{
	const int64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

static int64_t time_writes(int fd)
{
	static const char marker[] = "update\t" TRACEMARK_KEY_BEGIN
				     "4000000001) " TRACEMARK_TAG_START "z src/game.c:100]\n";
	int64_t times[ROUNDS];

	for (size_t round = 0; round < ROUNDS; round++) {
		const int64_t start = monotonic_now();

		for (size_t i = 0; i < MARKERS_PER_ROUND; i++)
			if (!write_all(fd, marker, sizeof(marker) - 1))
				return 0;
		times[round] = (monotonic_now() - start) / MARKERS_PER_ROUND;
	}
	qsort(times, ROUNDS, sizeof(*times), compare_times);
	return times[ROUNDS / 2];
}

int64_t measure_text_marker(struct instance *instance)
{
	const int marker = instance_open(instance, "trace_marker", O_WRONLY);
	const int eraser = instance_open(instance, "trace", O_WRONLY); /* so we know that we may */
	struct error ignored = { 0 };
	int64_t cost = 0;

	if (marker >= 0 && eraser >= 0 && instance_write(instance, "tracing_on", "1", &ignored)) {
		cost = time_writes(marker);
		instance_write(instance, "tracing_on", "0", &ignored);
		close_if_open(instance_open(instance, "trace", O_WRONLY | O_TRUNC));
	}
	close_if_open(eraser);
	close_if_open(marker);
	return cost;
}
