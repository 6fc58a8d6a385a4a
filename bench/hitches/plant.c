/*
 * Usage: plant SEED HITCHES FOLDER
 * The seed chooses the frame rate, the pacing, the threads and the hitches. Each line of the output
 * is "FRAME,KIND,CAUSE,CULPRIT".
 */
#include "bench/hitches/plant.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <tracemark.h>

#define ZONES 5

enum pacing {
	PACE_NOT,
	PACE_BY_FIXED_SLEEP,
	PACE_BY_DEADLINE,
	PACE_BY_NEXT_SLOT, /* as a display does */
};

struct game {
	int64_t hitches, period;
	enum pacing pacing;
	int64_t workers;
	sem_t work, done, finished;
};

static uint64_t random_state;

void require(bool ok, const char *what)
{
	if (!ok) {
		fprintf(stderr, "plant: %s: %s\n", what, strerror(errno));
		exit(1);
	}
}

int64_t random_between(int64_t least, int64_t most)
{
	random_state = random_state * 6364136223846793005u + 1442695040888963407u;
	return least + (int64_t)(random_state >> 24) % (most - least + 1);
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

int64_t now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

void spin(int64_t length)
{
	const int64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + length;

	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end)
		continue;
}

void pause_for(int64_t length)
{
	if (length > 0)
		nanosleep(&(struct timespec){ length / (1000 * MS), length % (1000 * MS) }, NULL);
}

void start_thread(const char *name, void *(*run)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, run, argument);
	require(!errno, "cannot start a thread");
	pthread_setname_np(thread, name);
	pthread_detach(thread);
}

static void *run_jobs(void *argument)
{
	struct game *game = argument;

	while (sem_wait(&game->work) == 0) {
		TRACEMARK_BEGIN("job");
		spin(game->period / 12);
		TRACEMARK_END();
		sem_post(&game->done);
	}
	return NULL;
}

/* A bystander: interrupts land on it, and it takes the CPU now and then. */
static void *mix_audio(void *argument)
{
	for (;;) {
		spin(MS / 2);
		pause_for(2 * MS);
	}
	return argument;
}

static void pace(const struct game *game, int64_t frame_start)
{
	TRACEMARK_ZONE("pace");

	if (game->pacing == PACE_BY_FIXED_SLEEP)
		pause_for(game->period / 2);
	else if (game->pacing == PACE_BY_DEADLINE)
		pause_for(frame_start + game->period - now());
	else if (game->pacing == PACE_BY_NEXT_SLOT)
		pause_for(game->period - now() % game->period);
}

static void plant(const struct game *game, int64_t frame, const struct hitch_kind *kind,
		  const char *zone)
{
	const struct truth truth =
		kind->plant(random_between(game->period * 3 / 2, game->period * 5));

	printf("%lld,%s,%s,%s\n", (long long)frame, kind->name, truth.cause,
	       truth.culprit ? truth.culprit : zone);
}

/* `kind` may be NULL. A hitch is in one of the usual zones, or in a new one inside it. */
static void play_frame(struct game *game, int64_t frame, const struct hitch_kind *kind)
{
	static const char *const zones[ZONES] = { "input", "physics", "animate", "cull", "draw" };
	const int64_t start = now(), victim = random_between(0, ZONES - 1);

	TRACEMARK_FRAME();
	for (int64_t i = 0; i < game->workers; i++)
		sem_post(&game->work);
	for (int64_t i = 0; i < ZONES; i++) {
		TRACEMARK_ZONEF("%s", zones[i]);

		spin(random_between(game->period / 20, game->period / 12));
		if (kind && i == victim && random_between(0, 1)) {
			plant(game, frame, kind, zones[i]);
		} else if (kind && i == victim) {
			TRACEMARK_ZONE("load");

			plant(game, frame, kind, "load");
		}
	}
	TRACEMARK_BEGIN("join");
	for (int64_t i = 0; i < game->workers; i++)
		sem_wait(&game->done);
	TRACEMARK_END();
	pace(game, start);
}

static void *play(void *argument)
{
	struct game *game = argument;
	int64_t frame = 0;

	for (int64_t i = 0; i < game->hitches; i++) {
		for (int64_t quiet = random_between(4, 9); quiet; quiet--)
			play_frame(game, frame++, NULL);
		play_frame(game, frame++, &hitch_kinds[random_between(0, HITCH_KINDS - 1)]);
	}
	TRACEMARK_FRAME();
	sem_post(&game->finished);
	return NULL;
}

static void keep_to_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	require(sched_setaffinity(0, sizeof(one), &one) == 0, "cannot choose a CPU");
}

int main(int argc, char **argv)
{
	static struct game game;

	if (argc != 4) {
		fputs("usage: plant SEED HITCHES FOLDER\n", stderr);
		return 2;
	}
	random_state = strtoull(argv[1], NULL, 10) * 0x9e3779b97f4a7c15u;
	game.hitches = strtoll(argv[2], NULL, 10);
	game.period = random_between(4 * MS, 11 * MS);
	game.pacing = (enum pacing)random_between(PACE_NOT, PACE_BY_NEXT_SLOT);
	game.workers = random_between(0, 3);
	if (random_between(0, 3) == 0)
		keep_to_one_cpu();
	hitches_prepare(argv[3]);

	sem_init(&game.work, 0, 0);
	sem_init(&game.done, 0, 0);
	sem_init(&game.finished, 0, 0);
	for (int64_t i = 0; i < game.workers; i++)
		start_thread("jobs", run_jobs, &game);
	if (random_between(0, 1))
		start_thread("audio", mix_audio, NULL);
	if (random_between(0, 1))
		start_thread("render", play, &game);
	else
		play(&game);
	sem_wait(&game.finished);
	return 0;
}
