/* Workloads that measure batched zones; bench/batching runs them. */
#include <time.h>

#include <tracemark.h>

#define NS_PER_S 1000000000
#define ZONES 10000000
#define ROUNDS 10
#define MOST_THREADS 2
#define DRIFT_SECONDS 20

struct worker {
	pthread_t thread;
	int count;		     /* in each round */
	int64_t zones_ns, clocks_ns; /* of its CPU time */
};

/* Unless NULL, a name that is no literal. */
static const char *name;

static int64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (int64_t)time.tv_sec * NS_PER_S + time.tv_nsec;
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	for (int round = 0; round < ROUNDS; round++) {
		const int64_t start = now(CLOCK_THREAD_CPUTIME_ID);
		int64_t middle;

		for (int i = 0; name && i < worker->count; i++) {
			TRACEMARK_ZONE(name);
		}
		for (int i = 0; !name && i < worker->count; i++) {
			TRACEMARK_ZONE("update physics");
		}
		middle = now(CLOCK_THREAD_CPUTIME_ID);
		for (int i = 0; i < 2 * worker->count; i++)
			now(CLOCK_MONOTONIC);
		worker->zones_ns += middle - start;
		worker->clocks_ns += now(CLOCK_THREAD_CPUTIME_ID) - middle;
	}
	return NULL;
}

static void measure_cost(int threads)
{
	struct worker workers[MOST_THREADS] = { 0 };
	double zone = 0, clocks = 0;

	for (int i = 0; i < threads; i++) {
		workers[i].count = ZONES / ROUNDS / threads;
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
			exit(1);
	}
	for (int i = 0; i < threads; i++) {
		pthread_join(workers[i].thread, NULL);
		zone += (double)workers[i].zones_ns / ZONES;
		clocks += (double)workers[i].clocks_ns / ZONES;
	}
	printf("batched zone, %d thread%s%s: %.1f ns, %.2fx two clock reads of %.1f ns "
	       "(target: at most 1x)\n",
	       threads, threads > 1 ? "s" : "", name ? ", name from a variable" : "", zone,
	       zone / clocks, clocks);
}

/* Prints the two readings of the clock that each zone lies between. */
static void bracket_zones(void)
{
	for (const int64_t end = now(CLOCK_MONOTONIC) + DRIFT_SECONDS * (int64_t)NS_PER_S;;) {
		const int64_t before = now(CLOCK_MONOTONIC);

		TRACEMARK_BEGIN("timed");
		TRACEMARK_END();
		printf("%lld,%lld\n", (long long)before, (long long)now(CLOCK_MONOTONIC));
		if (before > end)
			return;
		usleep(1000);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	name = argc > 2 ? argv[2] : NULL;
	if (!strcmp(mode, "1") || !strcmp(mode, "2"))
		measure_cost(mode[0] - '0');
	else if (!strcmp(mode, "drift"))
		bracket_zones();
	else
		return 2;
	return 0;
}
