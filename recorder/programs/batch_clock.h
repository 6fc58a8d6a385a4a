/* The clock that programs stamp their batches with, and its way to the trace's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One instant on both clocks. */
struct moment {
	uint64_t ticks;
	int64_t ns;
};

/* Whether the kernel keeps its own time by the CPU's counter, and so has found it steady. */
bool counter_is_safe(void);
/* Without the counter, ticks are the trace's nanoseconds. */
struct moment moment_now(bool uses_counter);
/* The nanoseconds that reading that clock and storing an entry take: most of a batched marker. */
int64_t measure_batched_marker(void);
