/* A game at 144 Hz with 100 zones a frame, which measures the recorder that runs it. */
#include <time.h>

#include <tracemark.h>

#define NS_PER_S 1000000000
#define HERTZ 144
#define ZONES_PER_FRAME 100
#define TIMES_AS_LONG 10

struct usage {
	double time, cpu_time; /* in seconds */
	long resident_kb, written_bytes;
};

static double seconds(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / NS_PER_S;
}

static long recorders_figure(const char *file, const char *key)
{
	char path[64], line[128];
	long figure = -1;
	FILE *stream;

	snprintf(path, sizeof(path), "/proc/%d/%s", getppid(), file);
	stream = fopen(path, "re");
	if (!stream)
		return -1;
	while (fgets(line, sizeof(line), stream))
		if (strncmp(line, key, strlen(key)) == 0)
			figure = strtol(line + strlen(key), NULL, 10);
	fclose(stream);
	return figure;
}

static struct usage recorders_usage(void)
{
	clockid_t clock;

	if (clock_getcpuclockid(getppid(), &clock) != 0)
		exit(1);
	return (struct usage){ seconds(CLOCK_MONOTONIC), seconds(clock),
			       recorders_figure("status", "VmRSS:"),
			       recorders_figure("io", "write_bytes:") };
}

static void frame(void)
{
	for (int i = 0; i < ZONES_PER_FRAME / 4; i++) {
		TRACEMARK_ZONE("update object");
		{
			TRACEMARK_ZONE("physics");
		}
		{
			TRACEMARK_ZONE("animate");
		}
		{
			TRACEMARK_ZONE("draw mesh");
		}
	}
	TRACEMARK_FRAME();
}

static void play(long duration)
{
	struct timespec next;

	clock_gettime(CLOCK_MONOTONIC, &next);
	for (long i = 0; i < duration * HERTZ; i++) {
		frame();
		next.tv_nsec += NS_PER_S / HERTZ;
		next.tv_sec += next.tv_nsec / NS_PER_S;
		next.tv_nsec %= NS_PER_S;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

int main(int argc, char **argv)
{
	const long duration = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	struct usage start, early, late;

	if (duration <= 0)
		return 2;
	start = recorders_usage();
	play(duration);
	early = recorders_usage();
	play((TIMES_AS_LONG - 1) * duration);
	late = recorders_usage();
	printf("  CPU: %.2f%% of a core (target: under 1%%)\n",
	       100 * (late.cpu_time - start.cpu_time) / (late.time - start.time));
	printf("  written to disk: %ld bytes\n", late.written_bytes - start.written_bytes);
	printf("  memory: %ld kB after %ld s, %ld kB after %ld s: %.2fx\n", early.resident_kb,
	       duration, late.resident_kb, TIMES_AS_LONG * duration,
	       (double)late.resident_kb / (double)early.resident_kb);
	return 0;
}
