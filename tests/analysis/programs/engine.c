/*
 * Frames of real computation, whose load wanders as a game's does.
 * Usage: engine FRAMES STEPS PERCENT [ns]. A zone does about STEPS steps, and "physics" PERCENT of
 * that. With "ns" a step is a nanosecond, however fast the CPU is.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include <tracemark.h>

#define CELLS 16384

static volatile uint32_t cells[CELLS];
static bool follows_clock;

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static __attribute__((noinline)) void work(long steps)
{
	static uint32_t state = 1;

	for (const int64_t end = now() + steps; follows_clock;)
		if (now() >= end)
			return;
	while (steps-- > 0) {
		state = state * 1664525 + 1013904223 + (cells[state >> 18] & 1);
		cells[state % CELLS] = state;
	}
}

static void update(long steps, long percent)
{
	TRACEMARK_ZONE("update");

	TRACEMARK_BEGIN("physics");
	work(steps * percent / 100);
	TRACEMARK_END();

	TRACEMARK_BEGIN("ai");
	work(steps / 2);
	TRACEMARK_END();
}

int main(int argc, char **argv)
{
	long frames, steps, percent;

	if (argc < 4)
		return 2;
	follows_clock = argc > 4;
	frames = strtol(argv[1], NULL, 10);
	steps = strtol(argv[2], NULL, 10);
	percent = strtol(argv[3], NULL, 10);
	TRACEMARK_FRAME();
	for (long frame = 0; frame < frames; frame++) {
		const long load = steps * (95 + labs(frame % 40 - 20) / 2) / 100;

		update(load, percent);
		TRACEMARK_BEGIN("render");
		work(load);
		TRACEMARK_END();
		nanosleep(&(struct timespec){ .tv_nsec = 1000000 }, NULL);
		TRACEMARK_FRAME();
	}
	return 0;
}
