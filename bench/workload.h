/* The events that the reading benchmarks write, the same for every kind of file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CPUS 8
#define THREADS_PER_CPU 4
#define FIRST_TID 1000

/* Half switches and half tracemark's markers, with the CPUs interleaved at random. */
struct zone_workload {
	uint64_t time;
	uint32_t cpu;
	int tid;
	int next_tid; /* of a switch; 0 for a marker */
	bool sleeps;
	char marker[128];

	uint32_t depths[CPUS][THREADS_PER_CPU], running[CPUS];
};

uint32_t next_random(uint32_t limit);
/* Moves on to the next event. The workload starts zeroed, but for its time. */
void zone_workload_step(struct zone_workload *work);
