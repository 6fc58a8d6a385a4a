/* Writes the zone workload as Windows would. Usage: generate-etl plain|compressed EVENTS FILE */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/workload.h"
#include "tests/parser/etl/etlgen.h"

#define PID 996
#define RUNDOWN 3

int main(int argc, char **argv)
{
	struct etlgen_shape shape = { .cpus = CPUS, .buffer_size = 1024 * 1024, .rate = 10000000 };
	struct zone_workload work = { 0 };
	struct etlgen *gen;

	if (argc != 4) {
		fputs("usage: generate-etl plain|compressed EVENTS FILE\n", stderr);
		return 2;
	}
	shape.algorithm = strcmp(argv[1], "compressed") == 0 ? 3 : 0;
	gen = etlgen_create(argv[3], shape);
	etlgen_process(gen, RUNDOWN, PID, "game.exe");
	for (int tid = FIRST_TID; tid < FIRST_TID + CPUS * THREADS_PER_CPU; tid++)
		etlgen_thread(gen, RUNDOWN, PID, tid, "worker");
	for (uint64_t left = strtoull(argv[2], NULL, 10); left; left--) {
		zone_workload_step(&work);
		etlgen_at(gen, work.time / 100, work.cpu, PID, work.tid);
		if (work.next_tid) /* waiting at the user's request, or ready */
			etlgen_switch(gen, work.tid, work.sleeps ? 5 : 1, 6, work.next_tid);
		else
			etlgen_marker(gen, work.marker);
	}
	etlgen_finish(gen);
	return 0;
}
