#include "presents/mark.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc has had symbols `fstat` and `stat` only since 2.33, and `fcntl64` since 2.28. */
static int kernel_fstat(int fd, struct stat *status)
{
#ifdef SYS_fstat64
	return (int)syscall(SYS_fstat64, fd, status);
#else
	return (int)syscall(SYS_fstat, fd, status);
#endif
}

static int kernel_stat(const char *path, struct stat *status)
{
#ifdef SYS_fstatat64
	return (int)syscall(SYS_fstatat64, AT_FDCWD, path, status, 0);
#else
	return (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);
#endif
}

static int kernel_fcntl(int fd, int command, long value)
{
	return (int)syscall(SYS_fcntl, (long)fd, (long)command, value);
}
#define fstat kernel_fstat
#define stat(path, status) kernel_stat(path, status)
#define fcntl kernel_fcntl

/*
 * Attach at the first present, not at loading: every shell and daemon that the command starts
 * loads us too, and one that held the marker file would keep the instance in the kernel.
 */
#define TRACEMARK_START_AT_FIRST_MARKER
#include "libmarker/tracemark.h"

/* Wrappers of one API call each other: libGL's calls libGLX's, and an overlay's calls either. */
static __thread uint32_t depth;
/* A GL that is built on Vulkan, such as zink, presents each frame again from another thread. */
static bool presents_with_gl;

uint64_t present_begin(enum graphics_api api, const char *call)
{
	if (api == API_GL)
		__atomic_store_n(&presents_with_gl, true, __ATOMIC_RELAXED);
	if (depth++ || !tracemark_active())
		return 0;
	if (api == API_GL || !__atomic_load_n(&presents_with_gl, __ATOMIC_RELAXED))
		TRACEMARK_NOTE(TRACEMARK_TAG_PRESENT, call);
	return TRACEMARK_OPEN(TRACEMARK_SCOPED, call);
}

void present_end(uint64_t zone)
{
	depth--;
	tracemark_leave(&zone);
}
