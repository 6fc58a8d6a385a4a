/*
 * GLX and EGL have no layers, so the library is preloaded and stands in at each of the three
 * ways to a function: its symbol, dlsym(), and the API's own GetProcAddress.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

#include "presents/mark.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/*
 * A process may hold several functions of one name: libGL's, libGLX's, an overlay's, ANGLE's.
 * Each gets a wrapper that calls exactly it, so that those which call each other cannot loop.
 */
#define SLOTS 6
#define FOR_EACH_SLOT(X, ...) \
	X(0, __VA_ARGS__)     \
	X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__) X(5, __VA_ARGS__)

struct hook {
	const char *name;
	void *wrappers[SLOTS];
	void *targets[SLOTS];
	void *behind_symbol; /* the wrapper of what our own symbol hides */
};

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

#define BEGIN_PRESENT(name, surface)                                             \
	__attribute__((cleanup(present_end))) struct present present = {         \
		.call = (name), .surfaces = { (uintptr_t)(surface) }, .count = 1 \
	};                                                                       \
	present_begin(&present, API_GL)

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

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define DEFINE_WRAPPER(slot, name, type, parameters, arguments, body)                   \
	static type name##_##slot parameters                                            \
	{                                                                               \
		body(#name, ((name##_type *)LOAD(name##_hook.targets[slot]))arguments); \
	}
#define LIST_WRAPPER(slot, name) name##_##slot,
#define DEFINE_HOOK(function, type, shape, body)                                                   \
	typedef type function##_type shape##_PARAMETERS;                                           \
	static struct hook function##_hook;                                                        \
	FOR_EACH_SLOT(DEFINE_WRAPPER, function, type, shape##_PARAMETERS, shape##_ARGUMENTS, body) \
	static struct hook function##_hook = {                                                     \
		.name = #function, .wrappers = { FOR_EACH_SLOT(LIST_WRAPPER, function) }           \
	};
/* NOLINTEND(bugprone-macro-parentheses) */
#define LIST_HOOK(function, ...) &function##_hook,

FOR_EACH_SYMBOL(DEFINE_HOOK)
FOR_EACH_EXTENSION(DEFINE_HOOK)
static struct hook *const hooks[] = { FOR_EACH_SYMBOL(LIST_HOOK) FOR_EACH_EXTENSION(LIST_HOOK) };

/* ---- Handing out wrappers ---- */

/* Without strcmp(): a sanitizer calls dlsym() before its own strcmp() works. */
static struct hook *hook_named(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(hooks); i++)
		for (size_t at = 0; name[at] == hooks[i]->name[at]; at++)
			if (!name[at])
				return hooks[i];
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

static void *behind_symbol(struct hook *hook, const void *caller)
{
	/* For a plugin that jumped here, and so left no return address of its own. */
	static const char *const libraries[] = { "libGL.so.1", "libGLX.so.0", "libEGL.so.1",
						 "libEGL.so" };
	void *found = LOAD(hook->behind_symbol);

	if (found)
		return found;
	found = find_hidden(hook->name, caller);
	for (size_t i = 0; !found && i < ARRAY_SIZE(libraries); i++)
		found = find_in_loaded(libraries[i], hook->name);
	dlerror();
	found = wrap(hook, found);
	STORE(hook->behind_symbol, found);
	return found;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_SYMBOL(name, type, shape, body)                                                \
	EXPORTED name##_type name;                                                            \
	type name shape##_PARAMETERS                                                          \
	{                                                                                     \
		name##_type *next = behind_symbol(&name##_hook, __builtin_return_address(0)); \
                                                                                              \
		return next ? next shape##_ARGUMENTS : (type)0;                               \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

FOR_EACH_SYMBOL(DEFINE_SYMBOL)

/* Sets dlerror(), which a failure with RTLD_NEXT does only in newer versions of glibc. */
static void *fail_to_find(const char *name)
{
	return libc_dlsym()(dlopen("libdl.so.2", RTLD_LAZY), name);
}

static __attribute__((noinline)) void *look_up(struct hook *hook, void *handle, const void *caller)
{
	void *found = next_dlsym()(handle, hook->name);

	/* Our symbols must not make a program believe that it has GL. */
	if (found && is_ours(found) && !find_hidden(hook->name, caller) &&
	    libc_dlsym()(RTLD_DEFAULT, hook->name) == found)
		return fail_to_find(hook->name);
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
		return look_up(hook, handle, __builtin_return_address(0));
	TAIL_CALL return next_dlsym()(handle, name);
}
