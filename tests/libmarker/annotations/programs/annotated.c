/* Annotates its markers, or ends in the way that its argument names. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <tracemark.h>
#include <unistd.h>

static pthread_barrier_t ready;
static const char *way;

static void annotate(void)
{
	TRACEMARK_THREAD_NAME("the main thread of the %s", "game");
	TRACEMARK_INFO("version", "%d.%d max=3", 1, 2);
	TRACEMARK_ZONE("load");
	TRACEMARK_ZONE_NAME("load %s", "forest");
	{
		TRACEMARK_ZONE_IF(getpid() < 0, "never");
	}
	{
		TRACEMARK_ZONE_IF(getpid() > 0, "mesh");
		TRACEMARK_ZONE_VALUE(-7);
		TRACEMARK_ZONE_COLOR(0x00ff80);
	}
	TRACEMARK_ZONE_TEXT("%d trees", 12);
	TRACEMARK_PRINTF_COLOR(0xff0000, "late by %d", 3);
	TRACEMARK_COUNTER_UNIT("heap", 2.5, "MB");
}

static void handle(int signal)
{
	(void)signal;
}

static void *work(void *unused)
{
	TRACEMARK_THREAD_NAME("worker");
	TRACEMARK_ZONE("job");
	for (int i = 0; i < 20; i++)
		TRACEMARK_PRINTF("step %d", i);
	TRACEMARK_ZONE("decode");
	pthread_barrier_wait(&ready);
	if (!strcmp(way, "abort"))
		abort();
	if (!strcmp(way, "kill"))
		kill(getpid(), SIGKILL);
	if (!strcmp(way, "term"))
		kill(getpid(), SIGTERM);
	if (!strcmp(way, "handle")) {
		signal(SIGTERM, handle);
		raise(SIGTERM);
		_exit(0);
	}
	if (!strcmp(way, "sigwait")) {
		sigset_t set;
		int taken;

		sigemptyset(&set);
		sigaddset(&set, SIGUSR2);
		kill(getpid(), SIGUSR2);
		sigwait(&set, &taken);
		_exit(0);
	}
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t worker;
	sigset_t blocked;

	if (argc < 2) {
		annotate();
		return 0;
	}
	way = argv[1];
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR2);
	pthread_sigmask(SIG_BLOCK, &blocked, NULL);
	pthread_barrier_init(&ready, NULL, 2);
	{
		TRACEMARK_ZONE("start");
	}
	TRACEMARK_ZONE("wait");
	pthread_create(&worker, NULL, work, NULL);
	pthread_barrier_wait(&ready);
	return pthread_join(worker, NULL);
}
