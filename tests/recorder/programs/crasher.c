/* Dies in the way that its argument names, in fail(), which run() has called. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile union {
	uintptr_t number;
	volatile int *data;
	void (*code)(void);
} target;

static void raise_again(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static NOINLINE int recurse(volatile const int *outer)
{
	volatile const int depth = *outer + 1;

	return depth ? recurse(&depth) + depth : 0;
}

static NOINLINE void fail(const char *how)
{
	if (strcmp(how, "abort") == 0)
		abort();
	if (strcmp(how, "sent") == 0)
		raise(SIGSEGV);
	if (strcmp(how, "recurse") == 0)
		recurse(&(int){ 0 });
	if (strcmp(how, "call") == 0)
		target.code();
	else
		*target.data = 1; /* the fault */
	target.number++;
}

static NOINLINE void *run(void *how)
{
	fail(how);
	target.number++;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 3)
		return 2;
	target.number = (uintptr_t)strtoull(argv[2], NULL, 0);
	if (strcmp(argv[1], "handled") == 0)
		signal(SIGSEGV, raise_again);
	while (strcmp(argv[1], "later") == 0 && access("go", F_OK) != 0)
		usleep(1000);
	return pthread_create(&thread, NULL, run, argv[1]) || pthread_join(thread, NULL);
}
