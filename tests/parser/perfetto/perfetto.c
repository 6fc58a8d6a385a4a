#include "tests/parser/perfetto/perfetto.h"

#include <unistd.h>

#include "tests/parser/perfetto/protogen.h"

#define TRACES SOURCE_DIR "/../shared/traces/"
#define CPUS 3
#define FIRST_TID 10
#define THREADS 8
#define STEPS 4000

void write_pftrace(const char *notation)
{
	FILE *file = fopen(PFTRACE, "we");

	ck_assert(file);
	protogen_write(file, notation);
	ck_assert_int_eq(fclose(file), 0);
}

const char *needs_real_pftraces(void)
{
	return access(TRACES, R_OK) == 0 ? NULL : "there are no real traces beside the project";
}

const char *unpack_real_trace(size_t index)
{
	static const char *const names[REAL_TRACE_COUNT] = {
		"vkms_linux6.12.pftrace", "android_sched.pftrace",
		"vkms_linux6.12.dat",	  "i915_requests.txt",
		"atrace_markers.txt",	  "win8_samples_stacks_compressed_x64app.etl",
	};

	output_of("xz -dc " TRACES "%s.xz >%s", names[index], names[index]);
	return names[index];
}

struct machine {
	struct datgen *gen;
	uint64_t seed, time;
	int running[CPUS]; /* 0 is idle */
	unsigned int depths[THREADS];
	unsigned int submitted, done, vblanks;
};

static unsigned int below(struct machine *machine, unsigned int limit)
{
	return (unsigned int)random_below(&machine->seed, limit);
}

/* One that is on no CPU. */
static int waiting_thread(struct machine *machine)
{
	for (;;) {
		const int tid = FIRST_TID + (int)below(machine, THREADS);

		if (tid != machine->running[0] && tid != machine->running[1] &&
		    tid != machine->running[2])
			return tid;
	}
}

static void schedule(struct machine *machine, uint32_t cpu)
{
	static const uint8_t flags[] = { 0, 0x08, 0x10 };
	const int other = waiting_thread(machine), next = below(machine, 4) ? other : 0;

	if (below(machine, 2)) {
		datgen_wakeup(machine->gen, machine->time, cpu, machine->running[cpu], other,
			      flags[below(machine, 3)]);
	} else if (next != machine->running[cpu]) {
		datgen_switch(machine->gen, machine->time, cpu, machine->running[cpu],
			      (int)below(machine, 3), next);
		machine->running[cpu] = next;
	}
}

/* Half the threads write our markers, and half atrace's. */
static void begin_or_end_zone(struct machine *machine, int tid, int pid, unsigned int name)
{
	unsigned int *depth = &machine->depths[tid - FIRST_TID];
	const bool begins = below(machine, 5) >= *depth;
	const unsigned int id = 4000000001u + (begins ? (*depth)++ : --*depth);

	if (tid % 2 && begins)
		datgen_event(machine->gen, "print", "zone %u\t(begin_ctx=%u) [tm z game.c:%u]",
			     name, id, 10 + name);
	else if (tid % 2)
		datgen_event(machine->gen, "print", "(end_ctx=%u)", id);
	else if (begins)
		datgen_event(machine->gen, "print", "B|%d|plain %u", pid, name);
	else
		datgen_event(machine->gen, "print", "E|%d", pid);
}

static void mark(struct machine *machine, int tid)
{
	const unsigned int kind = below(machine, 20), name = below(machine, 5);
	const int pid = tid < FIRST_TID + 4 ? FIRST_TID : tid;
	struct datgen *gen = machine->gen;

	if (kind < 12)
		begin_or_end_zone(machine, tid, pid, name);
	else if (kind == 12)
		datgen_event(gen, "print", "stated %u (lduration=-%u)", name,
			     1 + below(machine, 90000));
	else if (kind < 15)
		datgen_event(gen, "print", "%c|%d|async %u|7", kind == 13 ? 'S' : 'F', pid, name);
	else if (kind == 15)
		datgen_event(gen, "print", "C|%d|count %u|%s%u%s", pid, name, name % 2 ? "-" : "",
			     1 + below(machine, 1000), name > 2 ? ".25" : "");
	else if (kind == 16)
		datgen_event(gen, "print", "message \"%u\", caf\xc3\xa9", below(machine, 1000));
	else if (pid == FIRST_TID)
		datgen_event(gen, "print", "frame\t[tm f]");
}

static void drive_gpu(struct machine *machine, int tid)
{
	struct datgen *gen = machine->gen;

	if (!below(machine, 3)) {
		datgen_event(gen, "drm_vblank_event", "0|%u", ++machine->vblanks);
	} else if (tid && machine->submitted < machine->done + 3) {
		datgen_event(gen, "drm_sched_job", "%u|gfx", 4096 * ++machine->submitted);
		datgen_event(gen, "drm_run_job", "%u|gfx", 4096 * machine->submitted);
	} else if (machine->done < machine->submitted) {
		datgen_event(gen, "drm_sched_process_job", "%u", 4096 * ++machine->done);
	}
}

/* The thread exits, and its id goes to a new process. */
static void reuse_id(struct machine *machine, uint32_t cpu, int tid)
{
	datgen_event(machine->gen, "sched_process_exit", "t%d|%d", tid, tid);
	datgen_switch(machine->gen, machine->time, cpu, tid, 0x10, 0);
	machine->running[cpu] = 0;
	machine->depths[tid - FIRST_TID] = 0;
	datgen_at(machine->gen, machine->time += 200000, cpu, 0);
	datgen_event(machine->gen, "task_newtask", "%d|t%d|0", tid, tid);
	machine->time += 200000;
}

void write_random_trace(uint64_t seed)
{
	struct machine machine = { .gen = datgen_create((struct datgen_shape){ .cpus = CPUS }),
				   .seed = seed,
				   .time = 1000000000 };

	datgen_define(machine.gen, "drm", "drm_vblank_event", "s32 crtc,u32 seq");
	datgen_define(machine.gen, "gpu_scheduler", "drm_sched_job", "ptr fence,str name");
	datgen_define(machine.gen, "gpu_scheduler", "drm_run_job", "ptr fence,str name");
	datgen_define(machine.gen, "gpu_scheduler", "drm_sched_process_job", "ptr fence");
	datgen_define(machine.gen, "sched", "sched_process_exit", "comm comm,s32 pid");
	for (int tid = FIRST_TID; tid < FIRST_TID + THREADS - 1; tid++)
		datgen_thread(machine.gen, tid, tid < FIRST_TID + 4 ? FIRST_TID : tid, "listed");
	for (int step = 0; step < STEPS; step++) {
		const uint32_t cpu = below(&machine, CPUS), kind = below(&machine, 1000);
		const int tid = machine.running[cpu];

		/* A file orders equal times by their CPUs, so only those of one CPU are made equal.
		 */
		machine.time += 1 + below(&machine, below(&machine, 300) ? 30000 : 9000000);
		datgen_at(machine.gen, machine.time, cpu, tid);
		if (kind < 2 && seed % 2)
			datgen_lose(machine.gen, cpu, 5);
		else if (kind < 10 && tid >= FIRST_TID + 4)
			reuse_id(&machine, cpu, tid);
		else if (kind < 100)
			drive_gpu(&machine, tid);
		else if (kind < 500 || !tid)
			do
				schedule(&machine, cpu);
			while (!below(&machine, 4));
		else
			do
				mark(&machine, tid);
			while (!below(&machine, 3));
	}
	datgen_save(machine.gen, TRACE);
}
