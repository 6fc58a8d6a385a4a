/* Preloaded into the recorder, it makes a mishap happen at the worst moment. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* This file defines both widths' functions by their own names. */
void *map_file(void *place, size_t size, int access, int flags, int fd,
	       off_t offset) __asm__("mmap");
void *map_large_file(void *place, size_t size, int access, int flags, int fd,
		     off_t offset) __asm__("mmap64") __attribute__((alias("mmap")));
int open_at(int folder, const char *path, int flags, ...) __asm__("openat");
int open_large_at(int folder, const char *path, int flags, ...) __asm__("openat64")
	__attribute__((alias("openat")));

/* The file $CUT_WHEN_MAPPED is emptied, as by a linker, as soon as the recorder has mapped it. */
void *map_file(void *place, size_t size, int access, int flags, int fd, off_t offset)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	void *mapping = (void *)syscall(SYS_mmap, place, size, access, flags, fd, offset);
	const char *path = fd >= 0 ? getenv("CUT_WHEN_MAPPED") : NULL;
	struct stat mapped, named;

	if (path && fstat(fd, &mapped) == 0 && stat(path, &named) == 0 &&
	    mapped.st_ino == named.st_ino && truncate(path, 0) != 0)
		abort();
	return mapping;
}

/* With $NO_TMPFILE, file systems have no files without a name. */
int open_at(int folder, const char *path, int flags, ...)
{
	const int is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
	mode_t mode = 0;
	va_list args;

	va_start(args, flags);
	if (flags & O_CREAT || is_nameless)
		mode = va_arg(args, mode_t);
	va_end(args);
	if (is_nameless && getenv("NO_TMPFILE")) {
		errno = EOPNOTSUPP;
		return -1;
	}
	return (int)syscall(SYS_openat, folder, path, flags, mode);
}

/* $KILL_AT_SYNC is "saver", or "both" for its recorder too. */
int fsync(int fd)
{
	const char *victims = getenv("KILL_AT_SYNC");

	if (victims && *victims == 'b')
		kill(getppid(), SIGKILL);
	if (victims)
		raise(SIGKILL);
	return (int)syscall(SYS_fsync, fd);
}
