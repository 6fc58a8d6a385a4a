/* A second of a pretend game at 60 frames a second, which uses the common macros of tracemark.h. */
#define _GNU_SOURCE 1

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <time.h>

#include <tracemark.h>

#define FRAMES 60
#define SLOW_FRAME 40
#define US INT64_C(1000)
#define SECOND (1000000 * US)

static sem_t frame_ready;

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static void work(int64_t ns)
{
	for (const int64_t end = now() + ns; now() < end;)
		continue;
}

static void update(int frame)
{
	const int enemies = 20 + frame % 16;

	TRACEMARK_ZONE("update");
	TRACEMARK_COUNTER("enemies", enemies);

	TRACEMARK_BEGIN("physics");
	work(2000 * US);
	TRACEMARK_END();

	TRACEMARK_BEGIN("ai");
	work(50 * US * enemies);
	TRACEMARK_END();

	if (frame == SLOW_FRAME) {
		TRACEMARK_ZONE("load level");
		TRACEMARK_PRINTF("level 2 has %d enemies", enemies);
		work(25000 * US);
	}
}

static void draw_pass(const char *pass, int64_t cost)
{
	TRACEMARK_ZONEF("draw %s", pass);
	work(cost);
}

static void *render(void *unused)
{
	pthread_setname_np(pthread_self(), "render");
	for (int frame = 0; frame < FRAMES; frame++) {
		sem_wait(&frame_ready);
		TRACEMARK_END_CTX(frame);

		TRACEMARK_ZONE("render");
		draw_pass("shadows", 1000 * US);
		draw_pass("scene", 3000 * US);
	}
	return unused;
}

static void wait_for_vsync(int64_t deadline)
{
	const struct timespec until = { deadline / SECOND, deadline % SECOND };
	const int64_t start = now();

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	TRACEMARK_DURATION(now() - start, "wait for vsync");
}

int main(void)
{
	const int64_t start = now();
	pthread_t renderer;

	sem_init(&frame_ready, 0, 0);
	if (pthread_create(&renderer, NULL, render, NULL) != 0)
		return 1;
	TRACEMARK_FRAME();
	for (int frame = 0; frame < FRAMES; frame++) {
		update(frame);
		TRACEMARK_BEGIN_CTX(frame, "queued for render");
		sem_post(&frame_ready);
		wait_for_vsync(start + (frame + 1) * SECOND / FRAMES);
		TRACEMARK_FRAME();
	}
	return pthread_join(renderer, NULL);
}
