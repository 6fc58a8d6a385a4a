/*
 * With -DLIBRARY, a renderer that keeps GL's functions in global variables of their own names.
 * Without, a program that loads it from the path that it is given, and exits with 0 if that works.
 */
#include <dlfcn.h>
#include <stdint.h>

#ifdef LIBRARY
void (*glXSwapBuffers)(void *display, unsigned long drawable);
void (*glCompileShader)(unsigned shader);
int render(void);

/* The address is both in the library's data and in its table of offsets, which is read-only. */
void *renderer_variables[] = { &glXSwapBuffers };

int render(void)
{
	int64_t swaps[8] = { 0 };

	if (glCompileShader || glXSwapBuffers)
		return 1;
	*(void **)renderer_variables[0] = dlsym(dlopen("./gl.so", RTLD_LAZY), "glXSwapBuffers");
	glXSwapBuffers(swaps, 1);
	return swaps[0] != 1;
}
#else
int main(int argc, char **argv)
{
	int (*render)(void) = dlsym(dlopen(argv[argc - 1], RTLD_LAZY), "render");

	return render();
}
#endif
