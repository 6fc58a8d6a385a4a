/* A game for the flight recorder's tests. Its arguments are pairs of a step and a value. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

#include <tracemark.h>

#define NS_PER_MS 1000000L

static long now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 + time.tv_nsec / NS_PER_MS;
}

static void rest(long ns)
{
	nanosleep(&(struct timespec){ ns / (1000 * NS_PER_MS), ns % (1000 * NS_PER_MS) }, NULL);
}

static long number(const char *value)
{
	return strtol(value, NULL, 10);
}

static long frame_ns = 150000;

static void pace(const char *ms)
{
	frame_ns = number(ms) * NS_PER_MS;
}

static void frame(void)
{
	{
		TRACEMARK_ZONE("update");
		rest(frame_ns);
	}
	TRACEMARK_FRAME();
}

static void frames(const char *count)
{
	for (long i = number(count); i > 0; i--)
		frame();
}

static void play(const char *ms)
{
	for (const long end = now_ms() + number(ms); now_ms() < end;)
		frame();
}

static void play_until(const char *file)
{
	while (access(file, F_OK) != 0)
		frame();
}

static void hitch(const char *ms)
{
	{
		TRACEMARK_ZONE("load level");
		rest(number(ms) * NS_PER_MS);
	}
	TRACEMARK_FRAME();
}

static void idle(const char *ms)
{
	rest(number(ms) * NS_PER_MS);
}

static void hang_until(const char *file)
{
	{
		TRACEMARK_ZONE("stuck");
		while (access(file, F_OK) != 0)
			rest(NS_PER_MS);
	}
	TRACEMARK_FRAME();
}

static void distinct_zones(const char *count)
{
	static long serial;

	for (long i = number(count); i > 0; i--) {
		TRACEMARK_ZONEF("zone number %ld", serial++);
		if (i % 50 == 0)
			frame();
	}
}

static __attribute__((noinline)) void burn(const char *ms)
{
	for (const long end = now_ms() + number(ms); now_ms() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

static void slow_tick(const char *ms)
{
	TRACEMARK_FRAME_NAMED("autosave");
	play(ms);
	TRACEMARK_FRAME_NAMED("autosave");
}

static void say(const char *text)
{
	TRACEMARK_PRINTF("%s", text);
}

static void plot(const char *value)
{
	TRACEMARK_COUNTER("enemies", number(value));
}

static void snapshot(const char *text)
{
	TRACEMARK_SNAPSHOT("%s", text);
}

static void introduce(const char *text)
{
	TRACEMARK_THREAD_NAME("%s", text);
	TRACEMARK_INFO("level", "%s", text);
}

static void signal_recorder(const char *signal)
{
	kill(getppid(), (int)number(signal));
}

/* The zone's beginning is drained, and then the recorder is stopped for that long. */
static void overrun(const char *ms)
{
	TRACEMARK_ZONE("overrun");

	play("250");
	kill(getppid(), SIGSTOP);
	play(ms);
	for (int i = 0; i < 10000; i++)
		TRACEMARK_COUNTER("flood", i);
	TRACEMARK_FRAME();
	kill(getppid(), SIGCONT);
}

static void crash(const char *signal)
{
	TRACEMARK_ZONE("doomed");
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	sigaction((int)number(signal), &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	raise((int)number(signal));
}

static void touch(const char *file)
{
	close(creat(file, 0644));
}

/* Sleeps without any event, until a line comes through a new FIFO of that name. */
static void wait_in(const char *fifo)
{
	TRACEMARK_ZONE("outer");
	TRACEMARK_ZONE("blocked");
	char text[256];
	int fd;

	mkfifo(fifo, 0600);
	fd = open(fifo, O_RDWR);
	snprintf(text, sizeof(text), "%s.reached", fifo);
	touch(text);
	if (read(fd, text, 1) == 1)
		close(fd);
}

static void write_half(const char *text)
{
	if (write(STDOUT_FILENO, text, strlen(text) / 2) < 0)
		exit(1);
}

static const struct {
	const char *name;
	void (*take)(const char *value);
} steps[] = {
	{ "pace", pace },
	{ "frames", frames },
	{ "play", play },
	{ "until", play_until },
	{ "hitch", hitch },
	{ "idle", idle },
	{ "hang", hang_until },
	{ "distinct", distinct_zones },
	{ "burn", burn },
	{ "slow-tick", slow_tick },
	{ "say", say },
	{ "plot", plot },
	{ "snapshot", snapshot },
	{ "introduce", introduce },
	{ "signal", signal_recorder },
	{ "overrun", overrun },
	{ "crash", crash },
	{ "touch", touch },
	{ "wait-in", wait_in },
	{ "write-half", write_half },
};

int main(int argc, char **argv)
{
	/* It mostly sleeps, and on a busy machine this keeps its frames short. */
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) != 0)
		setpriority(PRIO_PROCESS, 0, -20);
	TRACEMARK_FRAME();
	for (int i = 1; i + 1 < argc; i += 2) {
		size_t step = 0;

		while (strcmp(steps[step].name, argv[i]) != 0)
			if (++step == sizeof(steps) / sizeof(*steps))
				return 2;
		steps[step].take(argv[i + 1]);
	}
	/* A sanitizer's work at exit() would look like a last frame that hangs. */
	fflush(stdout);
	_exit(0);
}
