#include "bench/workload.h"

#include <stdio.h>

uint32_t next_random(uint32_t limit)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005u + 1442695040888963407u;
	return (uint32_t)(state >> 33) % limit;
}

void zone_workload_step(struct zone_workload *work)
{
	static const char *const names[] = {
		"update", "physics",	     "broadphase", "animate",
		"cull",	  "record commands", "submit",	   "mix audio"
	};
	const uint32_t cpu = next_random(CPUS), name = next_random(8);
	const int first = FIRST_TID + (int)cpu * THREADS_PER_CPU;
	uint32_t *running = &work->running[cpu], *depth = &work->depths[cpu][*running];

	work->time += 100 + next_random(4000);
	work->cpu = cpu;
	work->tid = first + (int)*running;
	work->next_tid = 0;
	if (next_random(2)) {
		*running = (*running + 1 + next_random(THREADS_PER_CPU - 1)) % THREADS_PER_CPU;
		work->next_tid = first + (int)*running;
		work->sleeps = next_random(2);
	} else if (next_random(6) >= *depth) {
		snprintf(work->marker, sizeof(work->marker),
			 "%s\t(begin_ctx=%u) [tm z src/game.c:%u]", names[name],
			 4000000001u + (*depth)++, 100 + name);
	} else {
		snprintf(work->marker, sizeof(work->marker), "(end_ctx=%u)",
			 4000000001u + --*depth);
	}
}
