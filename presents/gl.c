/*
 * GLX and EGL have no layers, so the library is preloaded and stands in at each of the three
 * ways to a function: its symbol, dlsym(), and the API's own GetProcAddress.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

#include "presents/gl.h"
#include "presents/gl_timing.h"

typedef void *dlsym_function(void *handle, const char *name);

static void *wrap_by_name(const char *name, void *target);

/* ---- What a wrapper does, by the function's shape; the types are those of the ABI. ---- */

#define GLX_SWAP_PARAMETERS (void *display, unsigned long drawable)
#define GLX_SWAP_ARGUMENTS (display, drawable)
#define GLX_SWAP_AT_PARAMETERS \
	(void *display, unsigned long drawable, int64_t count, int64_t divisor, int64_t remainder)
#define GLX_SWAP_AT_ARGUMENTS (display, drawable, count, divisor, remainder)
#define EGL_SWAP_PARAMETERS (void *display, void *surface)
#define EGL_SWAP_ARGUMENTS (display, surface)
#define EGL_DAMAGE_PARAMETERS (void *display, void *surface, const int32_t *boxes, int32_t count)
#define EGL_DAMAGE_ARGUMENTS (display, surface, boxes, count)
#define LOOK_UP_PARAMETERS (const char *wanted)
#define LOOK_UP_ARGUMENTS (wanted)

static void begin_swap(struct present *present)
{
	present_begin(present, API_GL);
	if (present->is_frame)
		gl_timing_before_swap(present->call);
}

static void end_swap(const struct present *present)
{
	present_end(present);
	if (present->is_frame)
		gl_timing_after_swap();
}

#define BEGIN_PRESENT(name, surface)                                             \
	__attribute__((cleanup(end_swap))) struct present present = {            \
		.call = (name), .surfaces = { (uintptr_t)(surface) }, .count = 1 \
	};                                                                       \
	begin_swap(&present)

static uint32_t egl_result(struct present *present, uint32_t succeeded)
{
	present->failed = !succeeded;
	return succeeded;
}

static int64_t glx_result(struct present *present, int64_t swap_count)
{
	present->failed = swap_count < 0;
	return swap_count;
}

/* glXSwapBuffers has no result, and the X server reports its errors later. */
#define GLX_PRESENT(name, call)        \
	BEGIN_PRESENT(name, drawable); \
	call
#define GLX_PRESENT_AT(name, call)     \
	BEGIN_PRESENT(name, drawable); \
	return glx_result(&present, call)
#define EGL_PRESENT(name, call)       \
	BEGIN_PRESENT(name, surface); \
	return egl_result(&present, call)
#define LOOK_UP(name, call) return wrap_by_name(wanted, call)

/* The name, the result's type, the shape and the wrapper's body. */
#define FOR_EACH_SYMBOL(X)                                 \
	X(glXSwapBuffers, void, GLX_SWAP, GLX_PRESENT)     \
	X(eglSwapBuffers, uint32_t, EGL_SWAP, EGL_PRESENT) \
	X(glXGetProcAddress, void *, LOOK_UP, LOOK_UP)     \
	X(glXGetProcAddressARB, void *, LOOK_UP, LOOK_UP)  \
	X(eglGetProcAddress, void *, LOOK_UP, LOOK_UP)
#define FOR_EACH_EXTENSION(X)                                             \
	X(glXSwapBuffersMscOML, int64_t, GLX_SWAP_AT, GLX_PRESENT_AT)     \
	X(eglSwapBuffersWithDamageKHR, uint32_t, EGL_DAMAGE, EGL_PRESENT) \
	X(eglSwapBuffersWithDamageEXT, uint32_t, EGL_DAMAGE, EGL_PRESENT)

FOR_EACH_SYMBOL(DEFINE_HOOK)
FOR_EACH_EXTENSION(DEFINE_HOOK)
static struct hook *const hooks[] = { FOR_EACH_SYMBOL(LIST_HOOK) FOR_EACH_EXTENSION(LIST_HOOK)
					      NULL };
#ifdef PRESENTS_ONLY
struct hook *const gl_call_hooks[] = { NULL };
#endif

/* ---- Handing out wrappers ---- */

/* What follows `start` in `text`, or NULL. A sanitizer calls dlsym() before its strcmp() works. */
static const char *after(const char *text, const char *start)
{
	for (; *start; start++)
		if (*text++ != *start)
			return NULL;
	return text;
}

static bool is_suffix(const char *rest)
{
	static const char suffixes[][4] = { "", "ARB", "EXT", "KHR", "OES" };

	for (size_t i = 0; rest && i < ARRAY_SIZE(suffixes); i++)
		if (after(rest, suffixes[i]) && after(suffixes[i], rest))
			return true;
	return false;
}

static struct hook *hook_named(const char *name)
{
	if (!name || (!after(name, "gl") && !after(name, "egl")))
		return NULL;
	for (struct hook *const *hook = hooks; *hook; hook++)
		if (after(name, (*hook)->name) && after((*hook)->name, name))
			return *hook;
	for (struct hook *const *hook = gl_call_hooks; *hook; hook++)
		if (is_suffix(after(name, (*hook)->name)))
			return *hook;
	return NULL;
}

static bool is_ours(const void *address)
{
	Dl_info ours, other;

	return dladdr(hooks, &ours) && dladdr(address, &other) && ours.dli_fbase == other.dli_fbase;
}

/* A slot is never freed, so its library must not come back at another address. */
static void keep_loaded(const void *address)
{
	Dl_info library;

	if (dladdr(address, &library) && !dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
		dlerror();
}

static void *wrap(struct hook *hook, void *target)
{
	/* Some programs look a function up for each frame; those must not wait for the linker. */
	for (size_t slot = 0; target && slot < SLOTS; slot++)
		if (LOAD(hook->targets[slot]) == target)
			return hook->wrappers[slot];
	if (!target || is_ours(target))
		return target;
	keep_loaded(target);
	for (size_t slot = 0; slot < SLOTS; slot++) {
		void *held = NULL;

		if (__atomic_compare_exchange_n(&hook->targets[slot], &held, target, false,
						__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
		    held == target)
			return hook->wrappers[slot];
	}
	return target;
}

static void *wrap_by_name(const char *name, void *target)
{
	struct hook *hook = hook_named(name);

	return hook ? wrap(hook, target) : target;
}

/* ---- Finding what we hide ---- */

static dlsym_function *libc_dlsym(void)
{
	/* The version is that of the architecture's first glibc, until 2.34 moved the function. */
	static const char *const versions[] = { "GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.0",
						"GLIBC_2.17", "GLIBC_2.4",   "GLIBC_2.27" };
	static dlsym_function *found;

	for (size_t i = 0; !LOAD(found) && i < ARRAY_SIZE(versions); i++)
		STORE(found, (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", versions[i]));
	return found;
}

/* The volatile prevents a jump, after which "next" would count from our caller. */
static void *find_next(const char *name)
{
	void *volatile found = libc_dlsym()(RTLD_NEXT, name);

	return found;
}

/* Overlays stand in for dlsym() too. */
static dlsym_function *next_dlsym(void)
{
	static dlsym_function *found;

	if (!LOAD(found))
		STORE(found, (dlsym_function *)find_next("dlsym"));
	return found;
}

static void *find_in_loaded(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD), *found;

	if (!handle)
		return NULL;
	found = libc_dlsym()(handle, name);
	dlclose(handle);
	return found && !is_ours(found) ? found : NULL;
}

/* What the name would mean to the caller without us. A plugin's libraries are not "next". */
static void *find_hidden(const char *name, const void *caller)
{
	void *found = find_next(name);
	Dl_info module;

	if (!found && dladdr(caller, &module))
		found = find_in_loaded(module.dli_fname, name);
	return found;
}

void *gl_find_in_libraries(const char *name)
{
	static const char *const libraries[] = { "libGL.so.1", "libGLX.so.0",	 "libEGL.so.1",
						 "libEGL.so",  "libOpenGL.so.0", "libGLESv2.so.2" };
	void *found = NULL;

	for (size_t i = 0; !found && i < ARRAY_SIZE(libraries); i++)
		found = find_in_loaded(libraries[i], name);
	dlerror();
	return found;
}

void *gl_find_behind_symbol(struct hook *hook, const void *caller)
{
	void *found = find_hidden(hook->name, caller);

	dlerror();
	/* A plugin that jumped here has left no return address of its own. */
	found = wrap(hook, found ? found : gl_find_in_libraries(hook->name));
	STORE(hook->behind_symbol, found);
	return found;
}

FOR_EACH_SYMBOL(DEFINE_SYMBOL)

/* Sets dlerror(), which a failure with RTLD_NEXT does only in newer versions of glibc. */
static void *fail_to_find(const char *name)
{
	return libc_dlsym()(dlopen("libdl.so.2", RTLD_LAZY), name);
}

static __attribute__((noinline)) void *look_up(struct hook *hook, void *handle, const char *name,
					       const void *caller)
{
	void *found = next_dlsym()(handle, name);

	/* Our symbols must not make a program believe that it has GL. */
	if (found && is_ours(found) && !find_hidden(name, caller) &&
	    libc_dlsym()(RTLD_DEFAULT, name) == found)
		return fail_to_find(name);
	found = wrap(hook, found);
	if (found)
		dlerror();
	return found;
}

#ifdef __clang__
#define TAIL_CALL __attribute__((musttail))
#else
#define TAIL_CALL /* at the -O2 that the build insists on */
#endif

/* glibc tells who is asking by the return address, so all other lookups must leave by a jump. */
EXPORTED void *dlsym(void *restrict handle, const char *restrict name)
{
	struct hook *hook = handle == RTLD_NEXT ? NULL : hook_named(name);

	if (hook)
		return look_up(hook, handle, name, __builtin_return_address(0));
	TAIL_CALL return next_dlsym()(handle, name);
}
