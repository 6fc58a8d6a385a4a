/* Is an awkward host to the header, in the way that its first argument names. */
#include <dlfcn.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>

#include <tracemark.h>

#include "filters.h"

#define CHECK(condition) ((condition) ? (void)0 : _exit(1))

static char **arguments;

static void mark_zones(const char *name, long count)
{
	for (long i = 0; i < count; i++) {
		TRACEMARK_ZONE(name);
	}
}

static void *mark_ten(void *unused)
{
	mark_zones("thread", 10);
	return unused;
}

static void run_thread(void *(*run)(void *))
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, run, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void await_child(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Answers each line with whether it is being recorded, by read() and write() alone. */
static void obey(void)
{
	for (char byte; read(STDIN_FILENO, &byte, 1) == 1;) {
		const char *state = "idle\n";

		if (byte != '\n')
			continue;
		TRACEMARK_PRINTF("%s", state = "recorded\n");
		CHECK(write(STDOUT_FILENO, state, strlen(state)) > 0);
	}
}

static void obey_sandboxed(void)
{
	CHECK(install_filter("tight"));
	obey();
	syscall(SYS_exit_group, 0);
}

static void obey_with_all_closed(void)
{
	closefrom(3);
	obey();
}

static void sandbox_child(void)
{
	const pid_t child = fork();

	if (child == 0) {
		CHECK(install_filter("tight"));
		mark_zones("child", 1);
		syscall(SYS_exit_group, 0);
	}
	await_child(child);
}

/* It has attached by then, and goes on to need a new page and new rings. */
static void sandbox_midway(void)
{
	pid_t child;

	mark_zones("before", 10);
	{
		TRACEMARK_ZONE("across");

		CHECK(install_filter("harsh"));
		run_thread(mark_ten);
		mark_zones("after", 100000);
	}
	child = fork();
	if (child == 0) {
		mark_zones("child", 10);
		_exit(0);
	}
	await_child(child);
}

/* Gives every number that the header may have to a file of its own. */
static void take_descriptors(void)
{
	struct stat status;

	mark_zones("before", 1);
	closefrom(3);
	for (int i = 0; i < 1000; i++)
		CHECK(open("own", O_WRONLY | O_CREAT | O_APPEND, 0644) >= 0);
	mark_zones("after", 1);
	CHECK(stat("own", &status) == 0 && status.st_size == 0);
}

static void lack_descriptors(void)
{
	struct rlimit limit;

	CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max }) == 0);
	run_thread(mark_ten);
	CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

static int count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	int count = 0;

	while (fgets(line, sizeof(line), maps))
		count += strstr(line, "memfd:tracemark") || strstr(line, "/dev/shm/#");
	fclose(maps);
	return count;
}

static pthread_barrier_t barrier;
static void (*plugin_zone)(void (*)(void));

static void *call_plugin_for_ever(void *unused)
{
	for (;;) {
		pthread_barrier_wait(&barrier);
		plugin_zone(NULL);
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

/* PLUGIN: which two threads use, and outlive. */
static void reload(void)
{
	const int before = count_mappings();
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	CHECK(pthread_create(&thread, NULL, call_plugin_for_ever, NULL) == 0);
	for (int i = 0; i < 5; i++) {
		void *plugin = dlopen(arguments[0], RTLD_NOW);

		CHECK(plugin != NULL);
		*(void **)&plugin_zone = dlsym(plugin, "helper_zone");
		pthread_barrier_wait(&barrier);
		plugin_zone(NULL);
		pthread_barrier_wait(&barrier);
		CHECK(count_mappings() > before);
		dlclose(plugin);
		CHECK(count_mappings() == before);
	}
}

static void *flood_plugin(void *unused)
{
	for (;;)
		plugin_zone(NULL);
	return unused;
}

/* PLUGIN: whose destructor runs at exit, while a thread is still marking in it. */
static void exit_while_marking(void)
{
	void *plugin = dlopen(arguments[0], RTLD_NOW);
	pthread_t thread;

	CHECK(plugin != NULL);
	*(void **)&plugin_zone = dlsym(plugin, "helper_zone");
	CHECK(pthread_create(&thread, NULL, flood_plugin, NULL) == 0);
	usleep(5000);
	exit(0);
}

static ucontext_t fiber, scheduler;

static void run_job(void)
{
	{
		TRACEMARK_ZONE("job");
		swapcontext(&fiber, &scheduler);
	}
	swapcontext(&fiber, &scheduler);
}

static void *resume_job(void *unused)
{
	TRACEMARK_ZONE("worker");
	swapcontext(&scheduler, &fiber);
	mark_zones("inside", 1);
	return unused;
}

static void move_fiber(void)
{
	static char stack[1 << 18];

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&fiber, run_job, 0);
	swapcontext(&scheduler, &fiber);
	{
		TRACEMARK_ZONE("meanwhile");
		run_thread(resume_job);
	}
	mark_zones("later", 1);
}

/* Forks and exits, as daemon() does. */
static void leave_child(void)
{
	const pid_t parent = getpid();

	if (fork() != 0)
		return;
	while (getppid() == parent)
		usleep(1000);
	usleep(200000);
	mark_zones("orphan", 10);
}

/* Shrinks the page under the recorder's mapping. */
static void shrink_page(void)
{
	mark_zones("before", 1);
	CHECK(ftruncate(tracemark_self.page_file.fd, 0) == 0);
	usleep(300000);
}

/* Few markers for much work. */
static void mark_coarsely(void)
{
	for (int i = 0; i < 20; i++) {
		const clock_t start = clock();
		TRACEMARK_ZONE("work");

		while (clock() - start < CLOCKS_PER_SEC / 200)
			continue;
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{ "obey", obey },
		{ "obey_sandboxed", obey_sandboxed },
		{ "obey_with_all_closed", obey_with_all_closed },
		{ "sandbox_child", sandbox_child },
		{ "sandbox_midway", sandbox_midway },
		{ "take_descriptors", take_descriptors },
		{ "lack_descriptors", lack_descriptors },
		{ "reload", reload },
		{ "exit_while_marking", exit_while_marking },
		{ "move_fiber", move_fiber },
		{ "leave_child", leave_child },
		{ "shrink_page", shrink_page },
		{ "mark_coarsely", mark_coarsely },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(scenarios[0]); i++) {
		if (strcmp(scenarios[i].name, argv[1]) == 0) {
			arguments = argv + 2;
			scenarios[i].run();
			_exit(0);
		}
	}
	return 2;
}
