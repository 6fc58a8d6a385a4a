/* Programs with known profiles. The first argument names one, and the second is its size. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <tracemark.h>

#define NOINLINE __attribute__((noinline))
/* After a call, this keeps the caller's frame on the stack. */
#define NO_TAIL_CALL() __asm__ volatile("")
#define STEPS 1000000
#define PAGE 4096

static char **arguments;

static inline __attribute__((always_inline)) void churn(long steps)
{
	for (volatile long i = 0; i < steps; i++) /* the hot line */
		continue;
}

static NOINLINE void heavy(void)
{
	churn(3 * STEPS); /* the inlined call */
}

static NOINLINE void light(void)
{
	churn(STEPS);
}

static int64_t cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define FOR_MS(ms) for (const int64_t end = cpu_ms() + (ms); cpu_ms() < end;)

/* By the clock, because two copies of one loop need not be equally fast. */
static void split(long ms)
{
	const long round = ms < 400 ? ms : 400;

	for (long done = 0; done < ms; done += round) {
		FOR_MS (round * 3 / 4)
			heavy();
		FOR_MS (round / 4)
			light();
	}
}

/* Each step waits for the last, so its speed hardly depends on what else the core does. */
static NOINLINE void multiply(void)
{
	unsigned long product = 3;

	for (long i = 0; i < STEPS; i++) {
		product *= product;
		__asm__ volatile("" : "+r"(product));
	}
}

static int compare_longs(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

/* Prints the microseconds that a median round takes. Other programs upset only a few rounds. */
static void timed(long rounds)
{
	long *times = calloc((size_t)rounds, sizeof(*times));
	struct timespec start, end;

	if (!times)
		exit(1);
	for (long i = 0; i < rounds; i++) {
		clock_gettime(CLOCK_MONOTONIC, &start);
		multiply();
		clock_gettime(CLOCK_MONOTONIC, &end);
		times[i] = (end.tv_sec - start.tv_sec) * 1000000 +
			   (end.tv_nsec - start.tv_nsec) / 1000;
	}
	qsort(times, (size_t)rounds, sizeof(*times), compare_longs);
	printf("%ld\n", times[rounds / 2]);
	free(times);
}

static void zones(long rounds)
{
	for (long i = 0; i < rounds; i++) {
		TRACEMARK_ZONE("frame");
		TRACEMARK_BEGIN("physics");
		heavy();
		TRACEMARK_END();
		light();
	}
}

/* Stops the recorder, its parent, for a while, and then runs on for `ms`. Prints its rounds. */
static void stall(long ms)
{
	long rounds = 1;

	zones(1);
	kill(getppid(), SIGSTOP);
	FOR_MS (100) {
		zones(1);
		rounds++;
	}
	kill(getppid(), SIGCONT);
	FOR_MS (ms)
		light();
	printf("%ld\n", rounds);
}

static NOINLINE void nap(long ms)
{
	usleep((useconds_t)ms * 1000);
	NO_TAIL_CALL();
}

static void waits(long ms)
{
	TRACEMARK_BEGIN("loading");
	nap(ms);
	TRACEMARK_END();
	FOR_MS (30)
		light();
}

static void *worker(void *ms)
{
	pthread_setname_np(pthread_self(), "worker");
	FOR_MS (*(long *)ms)
		heavy();
	return NULL;
}

static void family(long ms)
{
	pthread_t thread;

	if (fork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		FOR_MS (ms)
			light();
		_exit(0);
	}
	pthread_create(&thread, NULL, worker, &ms);
	pthread_join(thread, NULL);
	wait(NULL);
}

static void on_signal(int number)
{
	(void)number;
	light();
	NO_TAIL_CALL();
}

static void signals(long ms)
{
	signal(SIGUSR1, on_signal);
	FOR_MS (ms)
		raise(SIGUSR1);
}

static NOINLINE void descend(int levels) /* NOLINT(misc-no-recursion) */
{
	volatile char frame[PAGE];

	frame[0] = 0;
	if (levels)
		descend(levels - 1);
	else
		light();
	(void)frame[0];
}

static void deep(long ms)
{
	FOR_MS (ms)
		descend(8);
}

static void kernel(long ms)
{
	static char block[1 << 20];
	const int fd = open("/dev/urandom", O_RDONLY);

	FOR_MS (ms)
		if (read(fd, block, sizeof(block)) < 0)
			exit(1);
}

/* Spends its time in the root's file system, which may be a kernel module. */
static void paths(long ms)
{
	struct stat status;

	FOR_MS (ms)
		for (int i = 0; i < 100; i++)
			stat("/usr/bin/../lib/../bin/../lib/../bin", &status);
}

static void vdso(long ms)
{
	struct timespec now;

	FOR_MS (ms)
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
}

static void *map_anonymous(void *place, size_t size, int protection)
{
	return mmap(place, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0),
		    -1, 0);
}

static void faults(long pages)
{
	volatile char *memory = map_anonymous(NULL, (size_t)pages * PAGE, PROT_READ | PROT_WRITE);

	for (long i = 0; i < pages; i++)
		memory[i * PAGE] = 1;
}

/* Each further argument is a library to run and unload, or a shell command after a '!'. */
static void plugins(long ms)
{
	for (char **word = arguments; *word; word++) {
		void *library = **word == '!' ? NULL : dlopen(*word, RTLD_NOW);
		void (*entry)(long);

		if (!library) {
			if (**word != '!' || system(*word + 1) != 0) /* NOLINT(cert-env33-c) */
				exit(1);
			continue;
		}
		*(void **)&entry = dlsym(library, "entry");
		FOR_MS (ms)
			entry(STEPS);
		dlclose(library);
	}
}

/* x86-64: push rbp; mov rbp, rsp; 1: dec rdi; jnz 1b; pop rbp; ret */
static const uint8_t countdown[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
				     0xcf, 0x75, 0xfb, 0x5d, 0xc3 };

static void *place_code(void *place)
{
	void *code = map_anonymous(place, PAGE, PROT_READ | PROT_WRITE);

	memcpy(code, countdown, sizeof(countdown));
	mprotect(code, PAGE, PROT_READ | PROT_EXEC);
	return code;
}

static void run_code(void *code, long ms)
{
	void (*function)(long);

	*(void **)&function = code;
	FOR_MS (ms)
		function(STEPS);
}

/* Writes its map only at the end, and prints the map's path. */
static void jit(long ms)
{
	void *code = place_code(NULL);
	char path[64];
	FILE *map;

	run_code(code, ms);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "wx");
	if (!map)
		exit(1);
	fprintf(map, "%lx %zx script:update; \"hot\"\n", (unsigned long)code, sizeof(countdown));
	fclose(map);
	puts(path);
}

/* Loads an ntdll and a PE file as Wine does: its code is mapped at 0x1000 and copied to 0x3000. */
static void wine(long ms)
{
	char *image = map_anonymous(NULL, 4 * PAGE, PROT_NONE);
	const int fd = open(arguments[1], O_RDWR);

	if (!dlopen(arguments[0], RTLD_NOW) ||
	    pwrite(fd, countdown, sizeof(countdown), 2 * PAGE) < 0 ||
	    mmap(image, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) != image)
		exit(1);
	run_code(place_code(image + 3 * PAGE), 2 * ms);
	run_code(mmap(image + PAGE, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd,
		      2 * PAGE),
		 ms);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long size);
	} programs[] = {
		{ "split", split },
#ifndef ONLY_SPLIT /* which compiles in a third of the time */
		{ "timed", timed },	{ "zones", zones },	{ "waits", waits },
		{ "family", family },	{ "signals", signals }, { "deep", deep },
		{ "kernel", kernel },	{ "vdso", vdso },	{ "faults", faults },
		{ "plugins", plugins }, { "jit", jit },		{ "wine", wine },
		{ "paths", paths },	{ "stall", stall },
#endif
	};

	for (size_t i = 0; argc >= 3 && i < sizeof(programs) / sizeof(programs[0]); i++) {
		if (strcmp(argv[1], programs[i].name) == 0) {
			arguments = argv + 3;
			programs[i].run(strtol(argv[2], NULL, 10));
			return 0;
		}
	}
	return 2;
}
