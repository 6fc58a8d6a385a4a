/*
 * A CPU-bound game whose two threads hand a job to each other 10,000 times a second, from under a
 * deep stack. Usage: switching_game [STEPS]. Without STEPS it prints those that take 100 us.
 * With them it prints the mean microseconds of a frame.
 */
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#include <tracemark.h>

#define NS_PER_S 1000000000
#define JOB_NS 100000
#define ROUNDS_PER_FRAME 25
#define FRAMES 301
#define STACK_DEPTH 16
#define STACK_FRAME_SIZE 1024

static sem_t has_job, has_result;
static long steps;

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (int64_t)time.tv_sec * NS_PER_S + time.tv_nsec;
}

static __attribute__((noinline)) void compute(long count)
{
	uint64_t state = 1;

	for (long i = 0; i < count; i++) {
		state = state * 6364136223846793005u + 1;
		__asm__ volatile("" : "+r"(state));
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): to the depth of a game's stack */
static __attribute__((noinline)) void descend(int depth, void (*work)(void))
{
	volatile char locals[STACK_FRAME_SIZE];

	locals[0] = 0;
	if (depth)
		descend(depth - 1, work);
	else
		work();
	(void)locals[0];
}

static void serve(void)
{
	while (sem_wait(&has_job) == 0) {
		compute(steps);
		sem_post(&has_result);
	}
}

static void *run_worker(void *unused)
{
	descend(STACK_DEPTH, serve);
	return unused;
}

static void frame(void)
{
	for (int i = 0; i < ROUNDS_PER_FRAME; i++) {
		compute(steps);
		sem_post(&has_job);
		sem_wait(&has_result);
	}
	TRACEMARK_FRAME();
}

static int compare_lengths(const void *a, const void *b)
{
	const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;

	return (left > right) - (left < right);
}

int main(int argc, char **argv)
{
	const long trial = 100000;
	const int64_t began = now();
	int64_t lengths[FRAMES];
	pthread_t worker;

	steps = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	sem_init(&has_job, 0, 0);
	sem_init(&has_result, 0, 0);
	if (pthread_create(&worker, NULL, run_worker, NULL) != 0)
		return 1;
	for (int i = 0; i < FRAMES; i++) {
		const int64_t start = now();

		if (steps)
			descend(STACK_DEPTH, frame);
		else
			compute(trial);
		lengths[i] = now() - start;
	}
	qsort(lengths, FRAMES, sizeof(*lengths), compare_lengths);
	printf("%ld\n", (long)(steps ? (now() - began) / FRAMES / 1000
				     : trial * JOB_NS / lengths[FRAMES / 2]));
	return 0;
}
