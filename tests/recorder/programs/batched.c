/* Strains batching in the way that its first argument names. A failed check exits with 1. */
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

#include <tracemark.h>

#define MOST_THREADS 8
#define CHECK(condition) ((condition) ? (void)0 : exit(1))

static char **arguments;
static volatile sig_atomic_t interruptions;

static long number_argument(int index)
{
	return strtol(arguments[index], NULL, 10);
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void mark_zones(const char *name, long count)
{
	for (long i = 0; i < count; i++) {
		TRACEMARK_ZONE(name);
	}
}

static void *work(void *name)
{
	pthread_setname_np(pthread_self(), name);
	mark_zones(name, number_argument(0));
	return NULL;
}

static pthread_t start(void *(*run)(void *), const char *name)
{
	void *text;
	pthread_t thread;

	memcpy(&text, &name, sizeof(text)); /* it is only read */
	CHECK(pthread_create(&thread, NULL, run, text) == 0);
	return thread;
}

/* ZONES THREADS */
static void flood(void)
{
	pthread_t threads[MOST_THREADS];
	const long count = number_argument(1);

	for (long i = 0; i < count; i++)
		threads[i] = start(work, "worker");
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static pthread_barrier_t barrier;

static void *work_then_sleep(void *name)
{
	work(name);
	pthread_barrier_wait(&barrier);
	pause();
	return NULL;
}

/* ZONES HOW */
static void end(void)
{
	const char *how = arguments[1];
	pid_t child;

	TRACEMARK_BEGIN("open");
	mark_zones("before", number_argument(0));
	pthread_join(start(work, "ended"), NULL);
	child = fork();
	if (child == 0) {
		mark_zones("child", number_argument(0));
		_exit(0);
	}
	waitpid(child, NULL, 0);
	pthread_barrier_init(&barrier, NULL, 2);
	start(work_then_sleep, "quiet");
	pthread_barrier_wait(&barrier);
	mark_zones("after", number_argument(0));
	if (strcmp(how, "abort") == 0)
		abort();
	if (strcmp(how, "kill") == 0)
		raise(SIGKILL);
	if (strcmp(how, "_exit") == 0)
		_exit(0);
	if (strcmp(how, "exec") == 0)
		execlp("true", "true", NULL);
}

static int count_ring_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	int count = 0;

	while (fgets(line, sizeof(line), maps))
		count += strstr(line, "tracemark-ring") != NULL;
	fclose(maps);
	return count;
}

/* ZONES THREADS */
static void churn(void)
{
	for (long i = 0; i < number_argument(1); i++)
		pthread_join(start(work, "brief"), NULL);
	CHECK(count_ring_mappings() == 0);
}

/* ZONES: of which the stopped recorder has room for only some. */
static void stall(void)
{
	mark_zones("first", 1);
	kill(getppid(), SIGSTOP);
	pthread_join(start(work, "unheard"), NULL);
	kill(getppid(), SIGCONT);
	mark_zones("last", 1);
}

static int is_recorded(void)
{
	int evaluated = 0;

	TRACEMARK_COUNTER("probe", ++evaluated);
	return evaluated;
}

/* ZONES: which the recorder gets before it is killed. */
static void orphan(void)
{
	const pid_t recorder = getppid();

	mark_zones("kept", number_argument(0));
	usleep(500000); /* for them to reach the disk */
	kill(recorder, SIGKILL);
	while (getppid() == recorder)
		usleep(1000);
	mark_zones("lost", 50000);
	CHECK(!is_recorded());
	puts("idle");
}

/* Prints the clock's readings around each zone. */
static void bracket(void)
{
	for (int i = 0; i < 250; i++) {
		const long long before = now();

		mark_zones("timed", 1);
		printf("%lld %lld\n", before, now());
		usleep(1000);
	}
}

/* NAMES: each three times, from one buffer. */
static void rename_zones(void)
{
	static char name[128]; /* its address is a constant, yet it is no literal */

	for (long i = 0; i < number_argument(0); i++) {
		snprintf(name, sizeof(name), "%0*ld", i % 16 ? 64 : (int)(i % 11), i);
		for (int round = 0; round < 3; round++) {
			TRACEMARK_ZONE(name);
		}
	}
}

static void *end_jobs(void *pipe_end)
{
	for (uint64_t id; read(*(int *)pipe_end, &id, sizeof(id)) > 0;)
		TRACEMARK_END_CTX(id);
	return NULL;
}

/* JOBS */
static void hand_over(void)
{
	pthread_t thread;
	int ends[2];

	CHECK(pipe(ends) == 0 && pthread_create(&thread, NULL, end_jobs, ends) == 0);
	for (uint64_t id = 0; id < (uint64_t)number_argument(0); id++) {
		TRACEMARK_BEGIN_CTX(id, "job");
		CHECK(write(ends[1], &id, sizeof(id)) > 0);
	}
	close(ends[1]);
	pthread_join(thread, NULL);
}

static void on_alarm(int number)
{
	(void)number;
	TRACEMARK_PRINTF("alarm"); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
	interruptions++;
}

/* Prints the number of zones, and that of the messages that handlers wrote among them. */
static void interrupt(void)
{
	long zones = 0;

	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	for (; interruptions < 50; zones++)
		mark_zones("calm", 1);
	signal(SIGALRM, SIG_IGN);
	printf("%ld %d\n", zones, interruptions);
}

/* ZONES: marked under a hail of signals, while the recorder is stopped for a tenth of a second. */
static void hail(void)
{
	const pid_t recorder = getppid();

	mark_zones("first", 1);
	kill(recorder, SIGSTOP);
	if (fork() == 0) {
		usleep(100000);
		_exit(kill(recorder, SIGCONT));
	}
	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	mark_zones("calm", number_argument(0));
	signal(SIGALRM, SIG_IGN);
	wait(NULL);
}

/* SEED: fills its rings with noise, and then has a well-behaved thread. */
static void scribble(void)
{
	uint64_t noise = (uint64_t)number_argument(0) + 1;

	for (int round = 0; round < 12; round++) {
		struct tracemark_ring *ring;

		mark_zones("noisy", 10);
		ring = tracemark_local.slot->ring;
		for (size_t i = 0; ring && i < 4096; i++) {
			noise = noise * 6364136223846793005u + 1442695040888963407u;
			ring->words[ring->head / 8 + i] =
				noise >> (i % 2 ? 48 + round : 0) &
				(round % 3 ? ~(uint64_t)0x7ff0 : UINT64_MAX);
		}
		if (ring)
			ring->head +=
				round % 4 ? 16 * 1024 + (uint32_t)round : (uint32_t)(noise >> 32);
		tracemark_drop_ring(tracemark_local.slot);
	}
	pthread_join(start(work, "sane"), NULL);
}

/* Marks each line of its input as a message, and answers whether it is being recorded. */
static void obey(void)
{
	char line[64];

	TRACEMARK_THREAD_NAME("named %s", "early");
	TRACEMARK_INFO("version", "%d.%d", 1, 2);
	setvbuf(stdout, NULL, _IOLBF, 0);
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		if (*line) {
			TRACEMARK_ZONE("heard");
			TRACEMARK_PRINTF("%s", line);
		}
		puts(is_recorded() ? "recorded" : "idle");
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{ "flood", flood },	    { "end", end },
		{ "churn", churn },	    { "stall", stall },
		{ "orphan", orphan },	    { "bracket", bracket },
		{ "rename", rename_zones }, { "hand_over", hand_over },
		{ "interrupt", interrupt }, { "scribble", scribble },
		{ "obey", obey },	    { "hail", hail },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(scenarios[0]); i++) {
		if (strcmp(scenarios[i].name, argv[1]) == 0) {
			arguments = argv + 2;
			scenarios[i].run();
			return 0;
		}
	}
	return 2;
}
