/*
 * Usage: generate EVENTS FILE
 * Writes a busy machine with a game on it, for timing `frames`. One frame in twenty is three
 * times as long as the rest.
 */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/datgen.h"

#define CPUS 8
#define THREADS_PER_CPU 4
#define GAME 1000
#define STEPS_PER_FRAME 1000
#define HARD_INTERRUPT 0x08

struct machine {
	struct datgen *gen;
	uint64_t time, events, random;
	uint32_t running[CPUS], depths[CPUS][THREADS_PER_CPU];
};

static uint32_t random_below(struct machine *machine, uint32_t limit)
{
	machine->random = machine->random * 6364136223846793005u + 1442695040888963407u;
	return (uint32_t)(machine->random >> 33) % limit;
}

static int thread_on(const struct machine *machine, uint32_t cpu)
{
	return GAME + (int)(cpu * THREADS_PER_CPU + machine->running[cpu]);
}

static void write_timer(struct machine *machine, uint32_t cpu, int current, const char *event)
{
	datgen_at(machine->gen, ++machine->time, cpu, current);
	datgen_flags(machine->gen, HARD_INTERRUPT);
	datgen_event(machine->gen, event, "0");
	machine->events++;
}

/* The next thread is woken by a timer, or by whichever thread runs on some CPU. */
static void write_switch(struct machine *machine, uint32_t cpu)
{
	const uint32_t waker_cpu = random_below(machine, CPUS);
	const int previous = thread_on(machine, cpu), waker = thread_on(machine, waker_cpu);
	const bool by_timer = random_below(machine, 4) == 0;

	machine->running[cpu] =
		(machine->running[cpu] + 1 + random_below(machine, THREADS_PER_CPU - 1)) %
		THREADS_PER_CPU;
	if (by_timer)
		write_timer(machine, waker_cpu, waker, "hrtimer_expire_entry");
	datgen_wakeup(machine->gen, ++machine->time, waker_cpu, waker, thread_on(machine, cpu),
		      by_timer ? HARD_INTERRUPT : 0);
	if (by_timer)
		write_timer(machine, waker_cpu, waker, "hrtimer_expire_exit");
	datgen_switch(machine->gen, machine->time += 2000, cpu, previous, 1,
		      thread_on(machine, cpu));
	machine->events += 2;
}

static void write_marker(struct machine *machine, uint32_t cpu)
{
	uint32_t *depth = &machine->depths[cpu][machine->running[cpu]];

	datgen_at(machine->gen, machine->time, cpu, thread_on(machine, cpu));
	if (random_below(machine, 6) >= *depth)
		datgen_event(machine->gen, "print",
			     "stage %u\t(begin_ctx=%u) [tm z src/game.c:100]",
			     random_below(machine, 8), 4000000001u + (*depth)++);
	else
		datgen_event(machine->gen, "print", "(end_ctx=%u)", 4000000001u + --*depth);
	machine->events++;
}

static void write_frame(struct machine *machine, uint32_t steps)
{
	for (uint32_t step = 0; step < steps || thread_on(machine, 0) != GAME; step++) {
		const uint32_t cpu = random_below(machine, CPUS);

		machine->time += 100 + random_below(machine, 30000);
		(random_below(machine, 3) ? write_marker : write_switch)(machine, cpu);
	}
	datgen_marker(machine->gen, ++machine->time, GAME, "frame\t[tm f]");
}

int main(int argc, char **argv)
{
	struct machine machine = { .time = UINT64_C(5000000000000) };

	if (argc != 3) {
		fputs("usage: generate EVENTS FILE\n", stderr);
		return 2;
	}
	machine.gen = datgen_create((struct datgen_shape){ .cpus = CPUS });
	datgen_define(machine.gen, "timer", "hrtimer_expire_entry", "u64 now");
	datgen_define(machine.gen, "timer", "hrtimer_expire_exit", "u64 now");
	for (int tid = GAME; tid < GAME + CPUS * THREADS_PER_CPU; tid++)
		datgen_thread(machine.gen, tid, GAME, "worker");
	while (machine.events < strtoull(argv[1], NULL, 10))
		write_frame(&machine, STEPS_PER_FRAME * (random_below(&machine, 20) ? 1 : 3));
	datgen_save(machine.gen, argv[2]);
	return 0;
}
