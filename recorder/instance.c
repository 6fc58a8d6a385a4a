#include "recorder/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "recorder/token.h"

#define NAME_PREFIX "tracemark-"
#define NAME_TOKEN_LENGTH 8
#define DEFAULT_BUFFER_KB (16 * 1024)
#define SMALLEST_DEFAULT_KB 1024
/* Longer than any recorder takes from creating its instance to locking it. */
#define SETTLING_SECONDS 10

int instance_open(const struct instance *instance, const char *file, int flags)
{
	return openat(instance->lock_fd, file, flags | O_CLOEXEC);
}

bool instance_write(struct instance *instance, const char *file, const char *value,
		    struct error *error)
{
	/* libtracefs would print its own complaint, and lose the errno. */
	const int fd = instance_open(instance, file, O_WRONLY | O_TRUNC);
	const bool written = fd >= 0 && write_all(fd, value, strlen(value));

	if (!written)
		error_set_errno(error, "cannot write '%s' to tracefs's %s", value, file);
	if (fd >= 0)
		close(fd);
	return written;
}

char *instance_read(struct instance *instance, const char *file, struct error *error)
{
	char *text = tracefs_instance_file_read(instance->tracefs, file, NULL);

	if (!text)
		error_set_errno(error, "cannot read tracefs's %s", file);
	return text;
}

char *read_top_level_file(const char *file)
{
	return tracefs_file_exists(NULL, file) ? tracefs_instance_file_read(NULL, file, NULL)
					       : NULL;
}

/* Takes over `tracefs`. Fails if another process has the lock. */
static bool lock(struct instance *instance, struct tracefs_instance *tracefs)
{
	char *folder = tracefs ? tracefs_instance_get_dir(tracefs) : NULL;
	const int fd = folder ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	const bool locked = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
	const int cause = errno;

	tracefs_put_tracing_file(folder);
	if (locked) {
		instance->tracefs = tracefs;
		instance->lock_fd = fd;
		return true;
	}
	if (fd >= 0)
		close(fd);
	tracefs_instance_free(tracefs);
	errno = cause;
	return false;
}

static void unlock(struct instance *instance)
{
	close(instance->lock_fd);
	tracefs_instance_free(instance->tracefs);
	instance->tracefs = NULL;
}

void instance_destroy(struct instance *instance)
{
	struct error ignored = { 0 };

	if (!instance->tracefs)
		return;
	if (tracefs_instance_destroy(instance->tracefs) != 0) {
		instance_write(instance, "tracing_on", "0", &ignored);
		instance_write(instance, "events/enable", "0", &ignored);
		instance_write(instance, "buffer_size_kb", "1", &ignored);
	}
	unlock(instance);
}

/* The process id in a name that instance_create() made, or 0. */
static pid_t creator_of(const char *name)
{
	struct text rest = text_of(name);
	uint64_t pid;

	if (text_take(&rest, TEXT(NAME_PREFIX)) && text_take_u64(&rest, &pid) && pid <= INT32_MAX &&
	    text_take(&rest, TEXT("-")) && is_token(rest.data, NAME_TOKEN_LENGTH))
		return (pid_t)pid;
	return 0;
}

/*
 * The lock tells whether a recorder lives, across PID namespaces and reused ids. Only for an
 * instance so new that its recorder may not have locked it yet does the id have to tell.
 */
static bool may_be_starting(const char *name, pid_t creator)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/instances/%s", tracefs_tracing_dir(), name);
	return stat(path, &status) == 0 && llabs(time(NULL) - status.st_ctime) < SETTLING_SECONDS &&
	       (kill(creator, 0) == 0 || errno != ESRCH);
}

static int remove_if_stale(const char *name, void *unused)
{
	const pid_t creator = creator_of(name);
	struct instance stale = { 0 };

	(void)unused;
	if (creator && !may_be_starting(name, creator) &&
	    lock(&stale, tracefs_instance_alloc(NULL, name)))
		instance_destroy(&stale);
	return 0;
}

void instance_remove_stale(void)
{
	if (tracefs_tracing_dir())
		tracefs_instances_walk(remove_if_stale, NULL);
}

/* Enough for a thread that writes markers flat out, but at most a 16th of memory in all. */
static uint64_t default_buffer_kb(void)
{
	const uint64_t memory_kb =
		(uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 1024;
	const uint64_t share = memory_kb / 16 / (uint64_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);

	return MAX(MIN(share, DEFAULT_BUFFER_KB), SMALLEST_DEFAULT_KB);
}

static bool configure(struct instance *instance, uint64_t buffer_kb, struct error *error)
{
	/* A new instance inherits the top one's options. Not every kernel has all of these. */
	static const char *const settings[][2] = {
		{ "buffer_percent", "10" },	   { "options/overwrite", "1" },
		{ "options/markers", "1" },	   { "options/record-cmd", "1" },
		{ "options/record-tgid", "1" },	   { "options/stacktrace", "0" },
		{ "options/userstacktrace", "0" },
	};
	struct error ignored = { 0 };
	char size[24];

	instance->buffer_kb = buffer_kb ? buffer_kb : default_buffer_kb();
	snprintf(size, sizeof(size), "%" PRIu64, instance->buffer_kb);
	if (!instance_write(instance, "tracing_on", "0", error) ||
	    !instance_write(instance, "trace_clock", "mono", error))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		instance_write(instance, settings[i][0], settings[i][1], &ignored);
	if (instance_write(instance, "buffer_size_kb", size, &ignored))
		return true;
	return error_set_errno(error, "cannot get a buffer of %s kB for each CPU", size);
}

bool instance_create(struct instance *instance, uint64_t buffer_kb, struct error *error)
{
	const char *folder = tracefs_tracing_dir();
	char token[NAME_TOKEN_LENGTH + 1];

	if (!folder) {
		errno = geteuid() == 0 ? ENODEV : EPERM;
		return error_set_errno(error, "tracefs is not mounted, and cannot be");
	}
	/* libtracefs cannot tell a folder that is closed to us from one that is absent. */
	if (faccessat(AT_FDCWD, folder, X_OK, AT_EACCESS) != 0)
		return error_set_errno(error, "cannot open %s", folder);
	if (!make_token(token, NAME_TOKEN_LENGTH, error))
		return false;
	snprintf(instance->name, sizeof(instance->name), NAME_PREFIX "%d-%s", getpid(), token);
	if (!lock(instance, tracefs_instance_create(instance->name)))
		return error_set_errno(error, "cannot create an instance in %s", folder);
	return configure(instance, buffer_kb, error);
}
