/* A plugin that is linked to GL, as an engine's renderer is. */
#include <dlfcn.h>
#include <stdint.h>

void glXSwapBuffers(void *display, unsigned long drawable);
int render(int64_t *swaps);

/* Returns whether the lookups that depend on who asks still see this plugin's libraries. */
int render(int64_t *swaps)
{
	glXSwapBuffers(swaps, 1);
	return dlsym(RTLD_DEFAULT, "render") && dlsym(RTLD_DEFAULT, "eglSwapBuffers") &&
	       !dlsym(RTLD_NEXT, "render");
}
