/* Uses the header in the way that its first argument names. A failed check exits with 1. */
#include <dirent.h>
#include <dlfcn.h>
#include <locale.h>
#include <signal.h>
#include <sys/wait.h>

#include <tracemark.h>

#include "helper.h"

#define NOBODY 65534
#define THREADS 4
#define CHECK(condition) check(condition, #condition)

static char **arguments;

static void check(int holds, const char *condition)
{
	if (holds)
		return;
	fprintf(stderr, "failed: %s\n", condition);
	exit(1);
}

static long count_argument(void)
{
	return strtol(arguments[0], NULL, 10);
}

static int is_recorded(void)
{
	int evaluated = 0;

	TRACEMARK_COUNTER("probe", ++evaluated);
	return evaluated;
}

static int open_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	CHECK(folder != NULL);
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static void await_file(const char *path)
{
	for (int tries = 0; access(path, F_OK) != 0; tries++) {
		CHECK(tries < 6000);
		usleep(10000);
	}
}

static void create_file(const char *path)
{
	close(creat(path, 0644));
}

static void await_child(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void say(void)
{
	for (char **text = arguments; *text; text++)
		TRACEMARK_PRINTF("%s", *text);
}

static void name(void)
{
	for (char **text = arguments; *text; text++) {
		TRACEMARK_ZONE(*text);
		TRACEMARK_COUNTER(*text, 7);
	}
}

static void powers(void)
{
	for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10) {
		TRACEMARK_END_CTX(power - 1);
		TRACEMARK_END_CTX(power);
	}
}

static void idle(void)
{
	int calls = 0;

	TRACEMARK_ZONE(arguments[calls++]);
	TRACEMARK_ZONEF("%d", calls++);
	TRACEMARK_PRINTF("%d", calls++);
	TRACEMARK_BEGIN("%d", calls++);
	TRACEMARK_BEGIN_CTX(calls++, "ctx");
	TRACEMARK_END_CTX(calls++);
	TRACEMARK_DURATION(calls++, "duration");
	CHECK(calls == 0 && !is_recorded());
}

static void keep_errno(void)
{
	closefrom(3);
	errno = EDOM;
	{
		TRACEMARK_ZONEF("%d", errno);
		TRACEMARK_COUNTER("tiny", 5e-324);
	}
	CHECK(errno == EDOM);
}

static void comma_locale(void)
{
	CHECK(setlocale(LC_NUMERIC, "comma") != NULL);
	TRACEMARK_PRINTF("%.1f", 1.5);
	TRACEMARK_COUNTER("value", 2.5);
	printf("%.1f", 3.5);
}

static void innermost(void)
{
	TRACEMARK_ZONE("innermost");
}

static void files(void)
{
	TRACEMARK_BEGIN("main");
	helper_zone(innermost);
	helper_end();
}

static void call_plugin(void *plugin, const char *function, void (*inside)(void))
{
	void (*call)(void (*)(void));

	CHECK(plugin != NULL);
	*(void **)&call = dlsym(plugin, function);
	call(inside);
}

static void library(void)
{
	void *plugin = dlopen(arguments[0], RTLD_NOW);
	void (*end)(void);

	TRACEMARK_BEGIN("main");
	call_plugin(plugin, "helper_zone", innermost);
	*(void **)&end = dlsym(plugin, "helper_end");
	end();
}

static void reload(void)
{
	const int before = open_descriptors();
	pid_t child;

	for (int i = 0; i < 50; i++) {
		void *plugin = dlopen(arguments[0], RTLD_NOW);

		call_plugin(plugin, "helper_zone", NULL);
		dlclose(plugin);
	}
	CHECK(open_descriptors() == before);
	child = fork(); /* must not run the handlers of the libraries that are gone */
	if (child == 0)
		_exit(0);
	await_child(child);
}

static void *nest(void *label)
{
	pthread_setname_np(pthread_self(), label);
	for (long i = count_argument(); i > 0; i--) {
		TRACEMARK_ZONE(label);
		innermost();
	}
	return NULL;
}

static void threads(void)
{
	static char labels[THREADS][16] = { "worker 0", "worker 1", "worker 2", "worker 3" };
	pthread_t all[THREADS];

	closefrom(3); /* so that they all attach at once */
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_create(&all[i], NULL, nest, labels[i]) == 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(all[i], NULL);
	printf("%d", getpid());
}

static void forks(void)
{
	pid_t child;

	{
		TRACEMARK_ZONE("parent");
		child = fork();
		if (child)
			await_child(child);
		else
			innermost();
	}
	if (child == 0)
		_exit(0);
}

static void close_all(void)
{
	struct stat status;

	TRACEMARK_ZONE("across");
	closefrom(3);
	for (int i = 0; i < 200; i++)
		CHECK(open("own", O_WRONLY | O_CREAT | O_APPEND, 0644) >= 0);
	TRACEMARK_PRINTF("after");
	CHECK(stat("own", &status) == 0 && status.st_size == 0);
}

static void drop_privilege(void)
{
	CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
	closefrom(3);
	TRACEMARK_PRINTF("as %d", (int)getuid());
}

static void flood(void)
{
	for (long i = 0, count = count_argument(); i < count; i++)
		TRACEMARK_COUNTER("flood", i);
}

/* Floods while the recorder, its parent, cannot drain. */
static void overrun(void)
{
	kill(getppid(), SIGSTOP);
	flood();
	kill(getppid(), SIGCONT);
}

/* Loses its marker file while the recorder, its parent, cannot answer. */
static void stall(void)
{
	kill(getppid(), SIGSTOP);
	closefrom(3);
	TRACEMARK_PRINTF("unheard");
	CHECK(!is_recorded());
	kill(getppid(), SIGCONT);
}

/* Starts a program while the recorder cannot answer, which must be called when it can. */
static void late_answer(void)
{
	pid_t child;

	kill(getppid(), SIGSTOP);
	child = fork();
	if (child == 0)
		execl("/proc/self/exe", "scenario", "await_call", NULL);
	await_file("gave-up");
	kill(getppid(), SIGCONT);
	await_child(child);
}

static void await_call(void)
{
	{
		TRACEMARK_ZONE("before the call");
		CHECK(!is_recorded());
		create_file("gave-up");
		for (int tries = 0; !is_recorded(); tries++) {
			CHECK(tries < 3000);
			usleep(10000);
		}
	}
	TRACEMARK_PRINTF("called");
}

/* Holds its marker file until told to go on; by then the recording is over. */
static void outlive(void)
{
	const int before = open_descriptors();

	signal(SIGTERM, SIG_IGN);
	flood();
	create_file("holding");
	await_file("go-on");
	TRACEMARK_PRINTF("too late");
	if (!is_recorded() && open_descriptors() == before - 1)
		create_file("let-go");
}

#define SCENARIO(function)          \
	{                           \
#function, function \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		SCENARIO(say),
		SCENARIO(name),
		SCENARIO(idle),
		SCENARIO(powers),
		SCENARIO(keep_errno),
		SCENARIO(comma_locale),
		SCENARIO(files),
		SCENARIO(library),
		SCENARIO(reload),
		SCENARIO(threads),
		SCENARIO(forks),
		SCENARIO(close_all),
		SCENARIO(drop_privilege),
		SCENARIO(flood),
		SCENARIO(overrun),
		SCENARIO(stall),
		SCENARIO(late_answer),
		SCENARIO(await_call),
		SCENARIO(outlive),
	};

	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(scenarios[0]); i++) {
		if (strcmp(scenarios[i].name, argv[1]) == 0) {
			arguments = argv + 2;
			scenarios[i].run();
			/* The leak checker cannot run in a program that has changed its user. */
			fflush(stdout);
			_exit(0);
		}
	}
	return 2;
}
