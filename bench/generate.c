/* Writes the traces that the reading benchmarks use. Usage: generate WORKLOAD EVENTS FILE */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/datgen.h"

#define CPUS 8
#define THREADS_PER_CPU 4
#define FIRST_TID 1000

static uint32_t next_random(uint32_t limit)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005u + 1442695040888963407u;
	return (uint32_t)(state >> 33) % limit;
}

/* Half switches and half tracemark's markers, with the CPUs interleaved at random. */
static void write_zones(struct datgen *gen, uint64_t events)
{
	static const char *const names[] = {
		"update", "physics",	     "broadphase", "animate",
		"cull",	  "record commands", "submit",	   "mix audio"
	};
	uint32_t depths[CPUS][THREADS_PER_CPU] = { 0 }, running[CPUS] = { 0 };
	uint64_t time = UINT64_C(5000000000000);

	for (uint64_t i = 0; i < events; i++) {
		const uint32_t cpu = next_random(CPUS), name = next_random(8);
		const int first = FIRST_TID + (int)cpu * THREADS_PER_CPU,
			  tid = first + (int)running[cpu];
		uint32_t *depth = &depths[cpu][running[cpu]];

		time += 100 + next_random(4000);
		datgen_at(gen, time, cpu, tid);
		if (next_random(2)) {
			running[cpu] = (running[cpu] + 1 + next_random(THREADS_PER_CPU - 1)) %
				       THREADS_PER_CPU;
			datgen_switch(gen, time, cpu, tid, (int)next_random(2),
				      first + (int)running[cpu]);
		} else if (next_random(6) >= *depth) {
			datgen_event(gen, "print", "%s\t(begin_ctx=%u) [tm z src/game.c:%u]",
				     names[name], 4000000001u + (*depth)++, 100 + name);
		} else {
			datgen_event(gen, "print", "(end_ctx=%u)", 4000000001u + --*depth);
		}
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*write)(struct datgen *gen, uint64_t events);
	} workloads[] = {
		{ "zones", write_zones },
	};

	for (size_t i = 0; argc == 4 && i < sizeof(workloads) / sizeof(workloads[0]); i++) {
		if (strcmp(argv[1], workloads[i].name) == 0) {
			struct datgen *gen = datgen_create((struct datgen_shape){ .cpus = CPUS });

			for (int tid = FIRST_TID; tid < FIRST_TID + CPUS * THREADS_PER_CPU; tid++)
				datgen_thread(gen, tid, FIRST_TID, "worker");
			workloads[i].write(gen, strtoull(argv[2], NULL, 10));
			datgen_save(gen, argv[3]);
			return 0;
		}
	}
	fputs("usage: generate WORKLOAD EVENTS FILE\n", stderr);
	return 2;
}
