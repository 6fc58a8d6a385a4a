/* Presents once by each way that a program can reach GL. Exits with the line of a failed check. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : exit(__LINE__))

typedef void glx_swap(void *, unsigned long);
typedef int64_t glx_swap_at(void *, unsigned long, int64_t, int64_t, int64_t);
typedef uint32_t egl_swap(void *, void *);
typedef uint32_t egl_damage(void *, void *, const int32_t *, int32_t);
typedef void *look_up(const char *);
typedef int render(int64_t *);

static void *need(void *found)
{
	CHECK(found && !dlerror());
	return found;
}

int main(void)
{
	const int64_t large = INT64_C(1) << 40;
	int64_t swaps = 0, one = 1;
	look_up *glx, *egl;
	void *gl;

	CHECK(!dlsym(RTLD_DEFAULT, "eglSwapBuffers") && dlerror());
	for (int load = 0; load < 10; load++) {
		gl = need(dlopen("./gl.so", RTLD_NOW));
		need(dlsym(gl, "glXSwapBuffers"));
		dlclose(gl);
	}
	gl = need(dlopen("./gl.so", RTLD_NOW));
	glx = need(dlsym(gl, "glXGetProcAddressARB"));
	egl = need(dlsym(gl, "eglGetProcAddress"));
	CHECK(!dlsym(gl, "glXGetProcAddress") && dlerror());
	CHECK(!egl("eglSwapBuffersWithDamageEXT") && !glx("glClear"));

	((glx_swap *)need(dlsym(gl, "glXSwapBuffers")))(&swaps, 1);
	CHECK(((egl_swap *)need(dlsym(gl, "eglSwapBuffers")))(&swaps, &one) == 7);
	((glx_swap *)glx("glXSwapBuffers"))(&swaps, 1);
	CHECK(((glx_swap_at *)glx("glXSwapBuffersMscOML"))(&swaps, 1, large, 2, 3) == large + 5);
	CHECK(((egl_damage *)egl("eglSwapBuffersWithDamageKHR"))(&swaps, &one, (int32_t[]){ 0, 30 },
								 2) == 37);
	CHECK(((render *)need(dlsym(need(dlopen("./renderer.so", RTLD_NOW)), "render")))(&swaps));
	CHECK(swaps == 6);
	return 0;
}
