/*
 * Usage: workload DRM_DRIVER
 * Acts out workload.h on a display and on /dev/fake_gpu. Prints as CSV what a recording must show:
 * each job with its least length, and each flip and awaited vblank with its time.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <tracemark.h>

#include "tests/guest/screen.h"
#include "tests/guest/workload.h"

#define MS INT64_C(1000000)

static int gpu;
static uint32_t jobs_submitted;

static void print_fact(const char *kind, uint32_t seq, int64_t ns)
{
	printf("%s,%d,%" PRIu32 ",%" PRId64 "\n", kind, getpid(), seq, ns);
}

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void work(int64_t ns)
{
	for (const int64_t end = now() + ns; now() < end;)
		continue;
}

static void become(const char *name)
{
	prctl(PR_SET_NAME, name);
	gpu = open("/dev/fake_gpu", O_WRONLY | O_CLOEXEC);
	if (gpu < 0)
		err(1, "/dev/fake_gpu");
}

static void submit(int64_t ns)
{
	const uint32_t microseconds = (uint32_t)(ns / 1000);

	if (write(gpu, &microseconds, sizeof(microseconds)) < 0)
		err(1, "cannot submit a job");
	print_fact("job", ++jobs_submitted, ns);
}

static void wait_for_gpu(void)
{
	TRACEMARK_ZONE("wait for GPU");
	if (fsync(gpu))
		err(1, "cannot wait for the GPU");
}

/* Starts when the game closes its end of `cue`. */
static void run_encoder(int cue)
{
	char byte;

	become("encoder");
	if (read(cue, &byte, 1) < 0)
		err(1, "cannot wait for the game");

	TRACEMARK_ZONE("encode");
	for (int job = 0; job < ENCODER_JOBS; job++)
		submit(12 * MS);
	wait_for_gpu();
}

static void update(int frame)
{
	TRACEMARK_ZONE("update");
	TRACEMARK_COUNTER("enemies", 20 + frame % 16);
	work(3 * MS);
	if (frame == LOADING_FRAME) {
		TRACEMARK_ZONE("load level");
		work(40 * MS);
	}
}

static void render(void)
{
	TRACEMARK_ZONE("render");
	for (int job = 1; job <= JOBS_PER_FRAME; job++)
		submit(job * MS);
	wait_for_gpu();
}

static void present(struct screen *screen)
{
	TRACEMARK_ZONE("present");
	const struct refresh refresh = screen_flip(screen);

	print_fact("flip", refresh.seq, refresh.ns);
}

static void run_game(const char *driver, int cue)
{
	struct screen screen = screen_open(driver);
	struct refresh refresh;

	become("game");
	TRACEMARK_PRINTF("display is on");
	if (screen_wait(&screen, &refresh))
		print_fact("wait", refresh.seq, refresh.ns);
	TRACEMARK_FRAME();
	for (int frame = 0; frame < FRAMES; frame++) {
		if (frame == ENCODING_FRAME)
			close(cue);
		update(frame);
		render();
		present(&screen);
		TRACEMARK_FRAME();
	}
}

int main(int argc, char **argv)
{
	int cue[2], status;
	pid_t encoder;

	if (argc != 2)
		errx(2, "usage: workload DRM_DRIVER");
	puts("kind,pid,seq,ns");
	if (fflush(stdout) || pipe(cue) || (encoder = fork()) < 0)
		err(1, "cannot start the encoder");
	if (encoder == 0) {
		close(cue[1]);
		run_encoder(cue[0]);
		return 0;
	}
	run_game(argv[1], cue[1]);
	return waitpid(encoder, &status, 0) != encoder || status != 0;
}
