/*
 * A game to record for the benchmarks of reading: threads with zones, which hand work to each other
 * and sleep on timers, so that the recording has wakeups and interrupts. Usage: busy_game SECONDS
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

#include <tracemark.h>

#define WORKERS 4
#define JOBS_IN_FRAME 32

static sem_t ready, done;

static void pause_for(long ns)
{
	nanosleep(&(struct timespec){ .tv_nsec = ns }, NULL);
}

static void *work(void *unused)
{
	while (sem_wait(&ready) == 0) {
		TRACEMARK_ZONE("job");
		for (int i = 0; i < 3; i++) {
			TRACEMARK_ZONE("step");
		}
		pause_for(1000);
		sem_post(&done);
	}
	return unused;
}

int main(int argc, char **argv)
{
	const time_t end = time(NULL) + (argc > 1 ? strtol(argv[1], NULL, 10) : 1);
	pthread_t thread;

	sem_init(&ready, 0, 0);
	sem_init(&done, 0, 0);
	for (int i = 0; i < WORKERS; i++)
		if (pthread_create(&thread, NULL, work, NULL) != 0)
			return 1;
	for (int frame = 1; time(NULL) < end; frame++) {
		for (int i = 0; i < JOBS_IN_FRAME; i++)
			sem_post(&ready);
		for (int i = 0; i < JOBS_IN_FRAME; i++)
			sem_wait(&done);
		if (frame % 100 == 0)
			pause_for(5000000);
		TRACEMARK_FRAME();
	}
	return 0;
}
