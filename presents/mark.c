#include "presents/mark.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc has had a symbol `fstat` only since 2.33, and `fcntl64` since 2.28. */
static int kernel_fstat(int fd, struct stat *status)
{
#ifdef SYS_fstat64
	return (int)syscall(SYS_fstat64, fd, status);
#else
	return (int)syscall(SYS_fstat, fd, status);
#endif
}
#define fstat kernel_fstat
#define fcntl(fd, command, value) \
	(int)syscall(SYS_fcntl, (long)(fd), (long)(command), (long)(value))

/*
 * Attach at the first present, not at loading: every shell and daemon that the command starts
 * loads us too, and one that held the marker file would keep the instance in the kernel.
 */
#define constructor(priority) unused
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
		TRACEMARK_TAG(call, "P");
	return TRACEMARK_MARK(SCOPE, 0, call);
}

void present_end(uint64_t zone)
{
	depth--;
	tracemark_leave(&zone);
}
