/* Scenes with the optional headers, for the tests to record. The argument names one. */
#include <dlfcn.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>

#include <tracemark_calls.h>
#include <tracemark_gpu.h>
#include <tracemark_locks.h>
#include <tracemark_memory.h>
#include <tracemark_stacks.h>

#define MS 1000 /* for usleep() */

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static sem_t ready;
static pid_t waiter;

static pthread_t start(void *(*function)(void *), const char *name)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, NULL) != 0)
		abort();
	pthread_setname_np(thread, name);
	return thread;
}

/* The next thing that this thread does is to block on a lock. */
static void announce_wait(void)
{
	waiter = gettid();
	sem_post(&ready);
}

static bool is_in_futex(pid_t tid)
{
	char text[64] = "";
	FILE *file;

	snprintf(text, sizeof(text), "/proc/self/task/%d/syscall", tid);
	file = fopen(text, "r");
	if (!file || !fgets(text, sizeof(text), file))
		abort();
	fclose(file);
	return strtol(text, NULL, 10) == SYS_futex;
}

static void await_waiter(void)
{
	sem_wait(&ready);
	while (!is_in_futex(waiter))
		usleep(MS);
}

static void *wait_for_mutex(void *unused)
{
	announce_wait();
	TRACEMARK_MUTEX_LOCK(&first, "assets");
	pthread_cond_signal(&changed);
	TRACEMARK_MUTEX_UNLOCK(&first);
	return unused;
}

static void *write_table(void *unused)
{
	if (TRACEMARK_RWLOCK_TRYRDLOCK(&table, "table") != 0)
		abort();
	TRACEMARK_RWLOCK_UNLOCK(&table);
	if (TRACEMARK_RWLOCK_TRYWRLOCK(&table, "table") != EBUSY)
		abort();
	announce_wait();
	TRACEMARK_RWLOCK_WRLOCK(&table, "table");
	TRACEMARK_RWLOCK_UNLOCK(&table);
	return unused;
}

static void *time_out(void *unused)
{
	if (TRACEMARK_MUTEX_TIMEDLOCK(&second, &((struct timespec){ 1, 0 }), "timed") != ETIMEDOUT)
		abort();
	return unused;
}

static void *die_holding(void *mutex)
{
	TRACEMARK_MUTEX_LOCK((pthread_mutex_t *)mutex, "robust");
	return NULL;
}

static void inherit_from_the_dead(void)
{
	pthread_mutexattr_t attributes;
	pthread_mutex_t mutex;
	pthread_t thread;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&mutex, &attributes);
	pthread_create(&thread, NULL, die_holding, &mutex);
	pthread_join(thread, NULL);
	if (TRACEMARK_MUTEX_LOCK(&mutex, "robust") != EOWNERDEAD)
		abort();
	TRACEMARK_MUTEX_UNLOCK(&mutex);
}

static void locks(void)
{
	pthread_t thread;

	TRACEMARK_ZONE("load");
	TRACEMARK_MUTEX_LOCK(&first, "assets");
	thread = start(wait_for_mutex, "waiter");
	await_waiter();
	usleep(30 * MS);
	TRACEMARK_COND_WAIT(&changed, &first, "assets");
	TRACEMARK_MUTEX_UNLOCK(&first);
	pthread_join(thread, NULL);

	TRACEMARK_RWLOCK_RDLOCK(&table, "table");
	thread = start(write_table, "writer");
	await_waiter();
	TRACEMARK_RWLOCK_UNLOCK(&table);
	pthread_join(thread, NULL);

	TRACEMARK_MUTEX_LOCK(&second, "timed");
	pthread_join(start(time_out, "impatient"), NULL);
	TRACEMARK_MUTEX_UNLOCK(&second);
	inherit_from_the_dead();
}

static void *lock_backwards(void *unused)
{
	TRACEMARK_MUTEX_LOCK(&second, "second");
	announce_wait();
	TRACEMARK_MUTEX_LOCK(&first, "first");
	return unused;
}

static void *lock_forwards(void *unused)
{
	TRACEMARK_MUTEX_LOCK(&first, "first");
	start(lock_backwards, "backwards");
	await_waiter();
	usleep(MS);
	__atomic_store_n(&waiter, -gettid(), __ATOMIC_RELEASE);
	TRACEMARK_MUTEX_LOCK(&second, "second");
	return unused;
}

static void deadlock(void)
{
	pid_t tid;

	start(lock_forwards, "forwards");
	while ((tid = -__atomic_load_n(&waiter, __ATOMIC_ACQUIRE)) <= 0 || !is_in_futex(tid))
		usleep(MS);
}

static long shared_count;

static void *increment(void *unused)
{
	for (int i = 0; i < 2000; i++) {
		TRACEMARK_MUTEX_LOCK(&first, "count");
		shared_count++;
		if (i % 100 == 0)
			sched_yield();
		TRACEMARK_MUTEX_UNLOCK(&first);
	}
	return unused;
}

static void crowd(void)
{
	pthread_t threads[4];

	for (size_t i = 0; i < 4; i++)
		threads[i] = start(increment, "crowd");
	for (size_t i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	if (shared_count != 8000)
		abort();
}

static char arena[4096];

static void *free_second_block(void *unused)
{
	TRACEMARK_FREE("meshes", arena + 100);
	return unused;
}

static __attribute__((noinline)) void leak(void)
{
	TRACEMARK_STACK();
	TRACEMARK_ALLOC("meshes", arena, 100);
	TRACEMARK_PRINTF("this has no stack");
}

static void memory(void)
{
	TRACEMARK_ZONE("level");
	leak();
	TRACEMARK_ALLOC("meshes", arena + 100, 900);
	pthread_join(start(free_second_block, "freer"), NULL);
	TRACEMARK_ALLOC("meshes", NULL, SIZE_MAX);
	TRACEMARK_FREE("meshes", NULL);
	for (size_t i = 0; i < 3; i++)
		TRACEMARK_ALLOC("scratch", arena + 8 * i, 8);
	TRACEMARK_FREE_ALL("scratch");
}

/* A counter of 30 bits that says that it ticks every 50 ns, and does so every 51. */
static uint64_t gpu_ticks(uint64_t now)
{
	static uint64_t origin;

	/* It wraps after a quarter of a second, and then not within any pause of the machine. */
	origin = origin ? origin : now;
	return ((now - origin) / 51 - 5000000) % (1 << 30);
}

/* It prints each zone's true start and length. */
static void gpu(void)
{
	for (int frame = 0; frame < 50; frame++) {
		const uint64_t begin = tracemark_time_ns();
		const uint64_t begin_ticks = gpu_ticks(begin);
		uint64_t end;

		usleep(10 * MS);
		end = tracemark_time_ns();
		TRACEMARK_GPU_CALIBRATE_AT("model", gpu_ticks(end), end, 50, 30);
		TRACEMARK_GPU_ZONE("model", begin_ticks, gpu_ticks(end), "pass");
		printf("%llu %llu\n", TRACEMARK_WIDE(begin), TRACEMARK_WIDE(end - begin));
	}
}

static void hot(int calls)
{
	while (calls--)
		TRACEMARK_COUNT_CALLS();
}

static void *count_and_end(void *unused)
{
	hot(200);
	return unused;
}

static void *count_and_stay(void *unused)
{
	hot(300);
	sem_post(&ready);
	pause();
	return unused;
}

static void count_many_names(void)
{
	static char names[600][2];

	for (size_t i = 0; i < 1200; i++) {
		names[i % 600][0] = 'x';
		TRACEMARK_COUNT_CALLS_AS(names[i % 600]);
	}
}

static void calls(void)
{
	hot(100000);
	usleep(10 * MS);
	count_many_names();
	hot(5);
	if (fork() == 0) {
		pthread_setname_np(pthread_self(), "child");
		hot(7);
		exit(0);
	}
	wait(NULL);
	pthread_join(start(count_and_end, "ends"), NULL);
	start(count_and_stay, "stays");
	sem_wait(&ready);
}

/* Nothing calls `hot` again before the end. */
static void killed(void)
{
	hot(500);
	usleep(60 * MS);
	TRACEMARK_COUNT_CALLS();
	raise(SIGKILL);
}

/* The thread ends after the library that it counted in has gone. */
static void *count_in_plugin(void *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	void (*function)(void);

	*(void **)&function = plugin ? dlsym(plugin, "in_plugin") : NULL;
	if (!function)
		abort();
	for (int i = 0; i < 9; i++)
		function();
	dlclose(plugin);
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { { "locks", locks },   { "deadlock", deadlock }, { "crowd", crowd },
		       { "memory", memory }, { "gpu", gpu },	       { "calls", calls },
		       { "killed", killed } };
	pthread_t thread;

	sem_init(&ready, 0, 0);
	if (argc == 3 && strcmp(argv[1], "plugin") == 0)
		return pthread_create(&thread, NULL, count_in_plugin, argv[2]) ||
		       pthread_join(thread, NULL);
	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
