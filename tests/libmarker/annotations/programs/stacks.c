/* The tests build this with and without optimisation, as C and as C++. */
#include <errno.h>
#include <stdlib.h>
#include <tracemark_stacks.h>

static volatile int depth_left = 300;

static inline __attribute__((always_inline)) void complain(void)
{
	TRACEMARK_PRINTF_STACK("no texture %d", 7);
}

static __attribute__((noinline)) void load_texture(void)
{
	complain();
	TRACEMARK_PRINTF("plain");
}

static __attribute__((noinline)) void note_stack(void)
{
	TRACEMARK_ZONE_STACK();
}

static __attribute__((noinline)) void descend(void) /* NOLINT(misc-no-recursion) */
{
	depth_left = depth_left - 1;
	if (depth_left > 0)
		descend();
	else
		TRACEMARK_PRINTF_STACK("deep");
	depth_left = depth_left + 1;
}

int main(void)
{
	TRACEMARK_ZONE("level");

	errno = EDOM;
	note_stack();
	load_texture();
	descend();
	return errno == EDOM ? EXIT_SUCCESS : EXIT_FAILURE;
}
