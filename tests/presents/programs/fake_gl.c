/* Stands in for libGL and libEGL, where there is no 32-bit Mesa or no display. */
#include <stdint.h>
#include <string.h>

void glXSwapBuffers(void *display, unsigned long drawable);
uint32_t eglSwapBuffers(void *display, void *surface);
void *glXGetProcAddressARB(const char *name);
void *eglGetProcAddress(const char *name);

/* Each adds its arguments to the counter that `display` points to. */
void glXSwapBuffers(void *display, unsigned long drawable)
{
	*(int64_t *)display += (int64_t)drawable;
}

uint32_t eglSwapBuffers(void *display, void *surface)
{
	*(int64_t *)display += *(int64_t *)surface;
	return 7;
}

static int64_t swap_at(void *display, unsigned long drawable, int64_t count, int64_t divisor,
		       int64_t remainder)
{
	*(int64_t *)display += (int64_t)drawable;
	return count + divisor + remainder;
}

static uint32_t swap_with_damage(void *display, void *surface, const int32_t *boxes, int32_t count)
{
	return eglSwapBuffers(display, surface) + (uint32_t)boxes[count - 1];
}

void *glXGetProcAddressARB(const char *name)
{
	if (strcmp(name, "glXSwapBuffers") == 0)
		return glXSwapBuffers;
	return strcmp(name, "glXSwapBuffersMscOML") == 0 ? swap_at : NULL;
}

void *eglGetProcAddress(const char *name)
{
	return strcmp(name, "eglSwapBuffersWithDamageKHR") == 0 ? swap_with_damage : NULL;
}
