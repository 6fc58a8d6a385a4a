/* Writes the traces that the reading benchmarks use. Usage: generate WORKLOAD COUNT FILE */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/workload.h"
#include "tests/support/datgen.h"

#define EVENTS_IN_FRAME 8000

/* About 60 frames a second, on one thread, of which one in 19 takes twice as long. */
static void mark_frame(struct datgen *gen, uint64_t event, uint64_t time)
{
	if (event % EVENTS_IN_FRAME == 0 && event / EVENTS_IN_FRAME % 20 != 19) {
		datgen_at(gen, time, 0, FIRST_TID);
		datgen_event(gen, "print", "frame\t[tm f]");
	}
}

static void write_zones(struct datgen *gen, uint64_t events)
{
	struct zone_workload work = { .time = UINT64_C(5000000000000) };

	for (uint64_t i = 0; i < events; i++) {
		zone_workload_step(&work);
		mark_frame(gen, i, work.time);
		datgen_at(gen, work.time, work.cpu, work.tid);
		if (work.next_tid)
			datgen_switch(gen, work.time, work.cpu, work.tid, work.sleeps,
				      work.next_tid);
		else
			datgen_event(gen, "print", "%s", work.marker);
	}
}

#define WIDE_CPUS 256
#define WIDE_THREADS 50000
#define WIDE_NAMES 1000000

/* The same mixture, where each thread keeps to one CPU and nearly every zone has a new name. */
static void write_wide(struct datgen *gen, uint64_t events)
{
	static uint32_t depths[WIDE_THREADS], running[WIDE_CPUS];
	uint64_t time = UINT64_C(5000000000000);
	uint32_t names = 0;

	for (uint32_t cpu = 0; cpu < WIDE_CPUS; cpu++)
		running[cpu] = cpu;
	for (uint64_t i = 0; i < events; i++) {
		const uint32_t cpu = next_random(WIDE_CPUS), thread = running[cpu];

		mark_frame(gen, i, time);
		datgen_at(gen, time += 100 + next_random(4000), cpu, FIRST_TID + (int)thread);
		if (next_random(2)) {
			do
				running[cpu] =
					cpu + WIDE_CPUS * next_random(WIDE_THREADS / WIDE_CPUS + 1);
			while (running[cpu] == thread || running[cpu] >= WIDE_THREADS);
			datgen_switch(gen, time, cpu, FIRST_TID + (int)thread, (int)next_random(2),
				      FIRST_TID + (int)running[cpu]);
		} else if (next_random(6) >= depths[thread]) {
			datgen_event(gen, "print", "job %u\t(begin_ctx=%u) [tm z src/game.c:100]",
				     names++ % WIDE_NAMES, 4000000001u + depths[thread]++);
		} else {
			datgen_event(gen, "print", "(end_ctx=%u)", 4000000001u + --depths[thread]);
		}
	}
}

/* amdgpu's submit, run and done, for four processes on two rings. */
static void write_jobs(struct datgen *gen, uint64_t jobs)
{
	static const char *const rings[] = { "gfx_0.0.0", "comp_1.0.0" };
	static const char job_fields[] =
		"u64 sched_job_id,str timeline,u32 context,u32 seqno,str ring,u32 num_ibs";
	uint64_t time = UINT64_C(5000000000000);
	uint32_t seqnos[4] = { 0 };

	datgen_define(gen, "amdgpu", "amdgpu_cs_ioctl", job_fields);
	datgen_define(gen, "amdgpu", "amdgpu_sched_run_job", job_fields);
	datgen_define(gen, "dma_fence", "dma_fence_signaled",
		      "str driver,str timeline,u32 context,u32 seqno");
	for (uint64_t id = 0; id < jobs; id++) {
		const uint32_t client = next_random(4), context = 101 + 2 * client,
			       seqno = ++seqnos[client];
		const char *ring = rings[client % 2];

		for (int stage = 0; stage < 2; stage++) {
			datgen_at(gen, time += 1000 + next_random(20000), next_random(CPUS),
				  FIRST_TID + (stage ? 4 : (int)client));
			datgen_event(gen, stage ? "amdgpu_sched_run_job" : "amdgpu_cs_ioctl",
				     "%" PRIu64 "|%s|%u|%u|%s|1", id, ring, context, seqno, ring);
		}
		/* The scheduled fence, the ring's own, and the finished one. */
		datgen_event(gen, "dma_fence_signaled", "drm_sched|%s|%u|%u", ring, context - 1,
			     seqno);
		datgen_at(gen, time += 1000 + next_random(500000), 0, 0);
		datgen_event(gen, "dma_fence_signaled", "amdgpu|%s|%u|%u", ring, client % 2,
			     (uint32_t)id);
		datgen_event(gen, "dma_fence_signaled", "drm_sched|%s|%u|%u", ring, context, seqno);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*write)(struct datgen *gen, uint64_t events);
		uint32_t cpus;
		int threads;
	} workloads[] = {
		{ "zones", write_zones, CPUS, CPUS * THREADS_PER_CPU },
		{ "jobs", write_jobs, CPUS, CPUS * THREADS_PER_CPU },
		{ "wide", write_wide, WIDE_CPUS, WIDE_THREADS },
	};

	for (size_t i = 0; argc == 4 && i < sizeof(workloads) / sizeof(workloads[0]); i++) {
		if (strcmp(argv[1], workloads[i].name) == 0) {
			struct datgen *gen =
				datgen_create((struct datgen_shape){ .cpus = workloads[i].cpus });

			for (int tid = FIRST_TID; tid < FIRST_TID + workloads[i].threads; tid++)
				datgen_thread(gen, tid, FIRST_TID, "worker");
			workloads[i].write(gen, strtoull(argv[2], NULL, 10));
			datgen_save(gen, argv[3]);
			return 0;
		}
	}
	fputs("usage: generate WORKLOAD COUNT FILE\n", stderr);
	return 2;
}
