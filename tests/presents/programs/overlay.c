/* Another preloaded library that wraps the swap, and finds the real one through dlsym(). */
#include <dlfcn.h>
#include <stdio.h>

void glXSwapBuffers(void *display, unsigned long drawable);

void glXSwapBuffers(void *display, unsigned long drawable)
{
	void (*swap)(void *, unsigned long) = dlsym(dlopen("./gl.so", RTLD_NOW), "glXSwapBuffers");

	puts("overlay");
	swap(display, drawable);
}
