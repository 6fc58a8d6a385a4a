/* Preloaded, it ends a program at its twelfth swap. CALL is the swap's name. */
#include <dlfcn.h>
#include <unistd.h>

#ifndef CALL
#define CALL eglSwapBuffers
#endif

unsigned CALL(void *display, void *surface);

unsigned CALL(void *display, void *surface)
{
	static int swaps;
	unsigned (*swap)(void *, void *) = dlsym(RTLD_NEXT, __func__);

	if (++swaps == 12)
		_exit(0);
	return swap(display, surface);
}
