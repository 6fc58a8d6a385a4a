/*
 * Preloaded, this fails the allocation that $FAIL_ALLOCATION counts to, of those that
 * tracemark and jansson make. If there are fewer, it says so on standard error at exit.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__libc_realloc");

static long left;

__attribute__((constructor)) static void start_counting(void)
{
	const char *setting = getenv("FAIL_ALLOCATION");

	left = setting ? strtol(setting, NULL, 10) : 0;
}

__attribute__((destructor)) static void report(void)
{
	if (left > 0)
		fputs("no allocation failed\n", stderr);
}

static bool fails(const void *caller)
{
	Dl_info module;

	if (!dladdr(caller, &module) ||
	    (strstr(module.dli_fname, ".so") && !strstr(module.dli_fname, "jansson")))
		return false;
	if (__atomic_sub_fetch(&left, 1, __ATOMIC_RELAXED) != 0)
		return false;
	errno = ENOMEM;
	return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *malloc(size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : real_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : real_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : real_realloc(memory, size);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
