#include "presents/mark.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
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
#include "libmarker/tracemark_support.h"

#define LIST_SIZE (MOST_SURFACES * sizeof(" 18446744073709551615"))

/* Wrappers of one API call each other: libGL's calls libGLX's, and an overlay's calls either. */
static __thread uint32_t depth;
/* A GL that is built on Vulkan, such as zink, presents each frame again from another thread. */
static bool presents_with_gl;

/* The surfaces whose bits are set, each after a space. */
static const char *list_surfaces(char list[static LIST_SIZE], const struct present *present,
				 uint32_t bits)
{
	int length = 0;

	*list = '\0';
	for (uint32_t i = 0; i < present->count; i++)
		if (bits >> i & 1)
			length += snprintf(list + length, LIST_SIZE - (size_t)length, " %" PRIu64,
					   present->surfaces[i]);
	return list;
}

void present_begin(struct present *present, enum graphics_api api)
{
	char list[LIST_SIZE];

	if (api == API_GL)
		__atomic_store_n(&presents_with_gl, true, __ATOMIC_RELAXED);
	if (depth++ || !tracemark_active())
		return;
	present->is_frame = api == API_GL || !__atomic_load_n(&presents_with_gl, __ATOMIC_RELAXED);
	if (present->is_frame)
		TRACEMARK_TAG(present->call, "%c%s", TRACEMARK_TAG_PRESENT,
			      list_surfaces(list, present, UINT32_MAX));
	present->zone = mark_call_begin(present->call);
}

void present_end(const struct present *present)
{
	char list[LIST_SIZE];

	depth--;
	tracemark_leave(&present->zone);
	if (present->is_frame)
		TRACEMARK_TAG(present->call, "%c%s", TRACEMARK_TAG_PRESENTED,
			      list_surfaces(list, present, present->failed));
}

bool mark_is_active(void)
{
	return tracemark_active();
}

/* A place in our own source would tell the user nothing, so these zones have none. */
uint64_t mark_call_begin(const char *name)
{
	return name && tracemark_active() ? tracemark_begin(TRACEMARK_SCOPED, "", 0, name, 1) : 0;
}

void mark_call_end(const uint64_t *zone)
{
	tracemark_leave(zone);
}

void mark_duration(const char *name, uint64_t ns)
{
	const struct tracemark_marker zone = { TRACEMARK_TAG_DURATION, name, ns, "", 0, 1, "", "" };

	if (tracemark_active())
		tracemark_send(&zone);
}

void mark_gpu_tag(const char *text, const char *arguments)
{
	TRACEMARK_DO(tracemark_note(TRACEMARK_TAG_GPU, text, "", arguments));
}
