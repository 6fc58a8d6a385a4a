#include "symbols/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/user.h"

#define LARGEST_TEXT (1024 * 1024 * 1024)

static __attribute__((format(printf, 3, 0))) int open_formatted(int folder, int flags,
								const char *format, va_list args)
{
	char path[PATH_MAX];
	struct stat status;
	const int length = vsnprintf(path, sizeof(path), format, args);
	int handle, fd = -1;

	if (length < 0 || (size_t)length >= sizeof(path))
		return -1;
	handle = openat(folder, path, O_PATH | O_CLOEXEC | flags);
	if (handle < 0)
		return -1;
	if (fstat(handle, &status) == 0 && S_ISREG(status.st_mode)) {
		snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	}
	close(handle);
	return fd;
}

int open_regular(int folder, int flags, const char *format, ...)
{
	va_list args;
	int fd;

	va_start(args, format);
	fd = open_formatted(folder, flags, format, args);
	va_end(args);
	return fd;
}

int open_as_caller(const char *format, ...)
{
	struct own_rights own;
	va_list args;
	int fd;

	va_start(args, format);
	fd = rights_lower(&own) ? open_formatted(AT_FDCWD, 0, format, args) : -1;
	rights_restore(&own);
	va_end(args);
	return fd;
}

int open_in_folder_as_caller(int folder, const char *name)
{
	struct own_rights own;
	const int fd = rights_lower(&own) ? open_regular(folder, O_NOFOLLOW, "%s", name) : -1;

	rights_restore(&own);
	return fd;
}

bool process_belongs_to(uint32_t pid, uid_t user)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/environ", pid);
	return stat(path, &status) == 0 && status.st_uid == user;
}

bool caller_may_inspect(uint32_t pid)
{
	const uid_t caller = calling_user().uid;

	return caller == getuid() || process_belongs_to(pid, caller);
}

void read_and_close(int fd, struct buffer *out)
{
	char block[64 * 1024];
	ssize_t size;

	if (fd < 0)
		return;
	while (!out->error->failed && buffer_text(out).length < LARGEST_TEXT &&
	       (size = read(fd, block, sizeof(block))) > 0)
		buffer_put_bytes(out, block, (size_t)size);
	close(fd);
}

struct text read_process_file(uint32_t pid, const char *file, struct buffer *storage)
{
	buffer_clear(storage);
	read_and_close(open_regular(AT_FDCWD, 0, "/proc/%u/%s", pid, file), storage);
	return buffer_text(storage);
}
