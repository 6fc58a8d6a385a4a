/*
 * The macros for functions, fibers and frame images, as C or C++. A job begins on one thread and
 * ends on another. Each step ends with a frame.
 */
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <tracemark_images.h>

#define WIDTH 256
#define HEIGHT 128

static ucontext_t scheduler, job;
static char job_stack[1 << 17];
static unsigned char pixels[HEIGHT][WIDTH][4];

static void run_job(void)
{
	TRACEMARK_FUNCTION();
	TRACEMARK_BEGIN("both steps");
	usleep(2000);
	swapcontext(&job, &scheduler);
	usleep(2000);
	TRACEMARK_END();
}

static void resume_job(void)
{
	TRACEMARK_FIBER_ENTER("job");
	swapcontext(&scheduler, &job);
	TRACEMARK_FIBER_LEAVE();
}

static void *step(void *name)
{
	TRACEMARK_THREAD_NAME("%s", (const char *)name);
	TRACEMARK_BEGIN("step");
	resume_job();
	TRACEMARK_END();
	return NULL;
}

int main(void)
{
	static char first[] = "first", second[] = "second";
	pthread_t thread;

	/* The upper half is red and the lower blue, and the left edge is white. */
	for (int y = 0; y < HEIGHT; y++) {
		for (int x = 0; x < WIDTH; x++)
			pixels[y][x][y < HEIGHT / 2 ? 0 : 2] = 255;
		memset(pixels[y], 255, 4 * sizeof(pixels[y][0]));
	}
	getcontext(&job);
	job.uc_stack.ss_sp = job_stack;
	job.uc_stack.ss_size = sizeof(job_stack);
	job.uc_link = &scheduler;
	makecontext(&job, run_job, 0);

	TRACEMARK_FRAME();
	step(first);
	TRACEMARK_FRAME_IMAGE(pixels, WIDTH, HEIGHT);
	TRACEMARK_FRAME();
	usleep(20000);
	if (pthread_create(&thread, NULL, step, second) != 0 || pthread_join(thread, NULL) != 0)
		return 1;
	TRACEMARK_FRAME();
	TRACEMARK_FRAME_IMAGE_OF(pixels, WIDTH, HEIGHT, 1, 1);
	TRACEMARK_FRAME();
	return 0;
}
