/*
 * Usage: hitches CGROUP
 * A game whose render thread uses /dev/fake_gpu, with the hitches of hitches.h. It must be in the
 * memory cgroup whose folder it is given.
 */
#include "tests/guest/hitches.h"

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tracemark.h>

#define USUAL_JOB_US 8000
#define LONG_JOB_US 300000
#define CACHE_SIZE (48 << 20)

static sem_t drawn, to_draw;

static int open_gpu(void)
{
	const int gpu = open("/dev/fake_gpu", O_WRONLY | O_CLOEXEC);

	if (gpu < 0)
		err(1, "/dev/fake_gpu");
	return gpu;
}

static void submit(int gpu, uint32_t microseconds)
{
	if (write(gpu, &microseconds, sizeof(microseconds)) < 0)
		err(1, "cannot submit a job");
}

/* Submits a long job for each byte that it gets, and answers before that is done. */
static void run_encoder(int requests, int answers)
{
	const int gpu = open_gpu();

	prctl(PR_SET_NAME, "encoder");
	for (char byte; read(requests, &byte, 1) == 1;) {
		submit(gpu, LONG_JOB_US);
		if (write(answers, &byte, 1) < 0 || fsync(gpu))
			err(1, "cannot encode");
	}
}

static void *render(void *unused)
{
	const int gpu = open_gpu();

	prctl(PR_SET_NAME, "render");
	for (int frame = 0; sem_wait(&to_draw) == 0; frame++) {
		submit(gpu, frame == LONG_JOB_FRAME ? LONG_JOB_US : USUAL_JOB_US);
		if (fsync(gpu))
			err(1, "cannot wait for the GPU");
		sem_post(&drawn);
	}
	return unused;
}

/* Pages that the kernel can take back with no swap. */
static void fill_cache(void)
{
	void *cache =
		mmap(NULL, CACHE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (cache == MAP_FAILED || madvise(cache, CACHE_SIZE, MADV_NOHUGEPAGE) ||
	    madvise(cache, CACHE_SIZE, MADV_POPULATE_WRITE) ||
	    madvise(cache, CACHE_SIZE, MADV_FREE))
		err(1, "cannot fill the cache");
}

/* An emulator is so slow at clearing pages that real allocations would hide their reclaim. */
static void reclaim(void)
{
	TRACEMARK_ZONE("allocate");
	const int file = open("memory.reclaim", O_WRONLY | O_CLOEXEC);

	if (file < 0 || write(file, "40M", 3) < 0)
		err(1, "cannot reclaim");
	close(file);
}

static void play(int requests, int answers)
{
	char byte = 0;

	TRACEMARK_FRAME();
	for (int frame = 0; frame < HITCH_FRAMES; frame++) {
		if (frame == FOREIGN_JOB_FRAME &&
		    (write(requests, &byte, 1) < 0 || read(answers, &byte, 1) < 0))
			err(1, "the encoder is gone");
		if (frame == RECLAIM_FRAME)
			reclaim();
		TRACEMARK_BEGIN("wait for render");
		sem_post(&to_draw);
		sem_wait(&drawn);
		TRACEMARK_END();
		TRACEMARK_FRAME();
	}
}

int main(int argc, char **argv)
{
	int requests[2], answers[2], status;
	pthread_t thread;
	pid_t encoder;

	if (argc != 2 || chdir(argv[1]))
		errx(2, "usage: hitches CGROUP");
	if (pipe(requests) || pipe(answers) || (encoder = fork()) < 0)
		err(1, "cannot start the encoder");
	if (encoder == 0) {
		close(requests[1]);
		run_encoder(requests[0], answers[1]);
		return 0;
	}
	fill_cache();
	if (sem_init(&drawn, 0, 0) || sem_init(&to_draw, 0, 0) ||
	    pthread_create(&thread, NULL, render, NULL))
		errx(1, "cannot start the render thread");
	play(requests[1], answers[0]);
	close(requests[1]);
	return waitpid(encoder, &status, 0) != encoder || status != 0;
}
