#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/user.h"

#define TEMPORARY_SUFFIX ".part-XXXXXX"
#define MOST_LINKS 40

void close_if_open(int fd)
{
	if (fd >= 0)
		close(fd);
}

bool write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t count = write(fd, (const char *)data + done, size - done);

		if (count < 0 && errno != EINTR)
			return false;
		if (count > 0)
			done += (size_t)count;
	}
	return true;
}

bool write_at(int fd, const void *data, size_t size, uint64_t offset)
{
	return lseek(fd, (off_t)offset, SEEK_SET) >= 0 && write_all(fd, data, size);
}

ssize_t read_at(int fd, void *data, size_t size, uint64_t offset)
{
	size_t done = 0;

	while (done < size && offset <= (uint64_t)INT64_MAX - size) {
		const ssize_t count =
			pread(fd, (char *)data + done, size - done, (off_t)(offset + done));

		if (count == 0)
			break;
		if (count < 0 && errno != EINTR)
			return -1;
		if (count > 0)
			done += (size_t)count;
	}
	return (ssize_t)done;
}

struct text read_small_file(const char *path, char *storage, size_t size)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t length = fd >= 0 ? read_at(fd, storage, size, 0) : 0;

	close_if_open(fd);
	return (struct text){ storage, length > 0 ? (size_t)length : 0 };
}

bool copy_to_end(int from, int to)
{
	char block[128 * 1024];

	for (;;) {
		const ssize_t count = read(from, block, sizeof(block));

		if (count == 0)
			return true;
		if (count < 0 ? errno != EINTR : !write_all(to, block, (size_t)count))
			return false;
	}
}

/* Creates PREFIXSUFFIX, whose last six characters are XXXXXX. `*path` is the caller's to free. */
static int create_unique(struct text prefix, const char *suffix, char **path)
{
	if (asprintf(path, "%.*s%s", TEXT_ARGS(prefix), suffix) < 0) {
		*path = NULL;
		return -1;
	}
	return mkostemp(*path, O_CLOEXEC);
}

const char *scratch_folder(void)
{
	const char *folder = secure_getenv("TMPDIR");

	if (folder && *folder)
		return folder;
	return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

int scratch_open(struct error *error)
{
	const char *folder = scratch_folder();
	char *path;
	const int fd = create_unique(text_of(folder), "/tracemark-XXXXXX", &path);

	if (fd < 0)
		error_set_errno(error,
				"cannot create a scratch file in %s (TMPDIR names another folder)",
				folder);
	else
		unlink(path);
	free(path);
	return fd;
}

bool scratch_write(int fd, const void *data, size_t size, uint64_t offset, struct error *error)
{
	return write_at(fd, data, size, offset) ||
	       error_set_errno(error, "cannot write a scratch file (TMPDIR names their folder)");
}

static mode_t default_mode(void)
{
	const mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

struct descriptor_path descriptor_path(int fd)
{
	struct descriptor_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

int open_nameless(int at, const char *folder)
{
	const int fd = openat(at, folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd < 0 || access(descriptor_path(fd).text, F_OK) == 0)
		return fd;
	close(fd);
	return -1;
}

bool link_nameless(int fd, int at, const char *path)
{
	return linkat(AT_FDCWD, descriptor_path(fd).text, at, path, AT_SYMLINK_FOLLOW) == 0;
}

static int open_nameless_beside(const char *path)
{
	char *copy = strdup(path);
	const int fd = copy ? open_nameless(AT_FDCWD, dirname(copy)) : -1;

	free(copy);
	return fd;
}

/* The length of all before a path's last name. */
static size_t folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (size_t)(slash + 1 - path) : 0;
}

/* A name near the greatest length gives up its end to the suffix, between characters. */
static int create_temporary(struct output_file *file)
{
	const size_t folder = folder_length(file->path);
	size_t length = strnlen(file->path, folder + NAME_MAX - strlen(TEMPORARY_SUFFIX));

	while (length > folder && (file->path[length] & 0xc0) == 0x80)
		length--;
	return create_unique((struct text){ file->path, length }, TEMPORARY_SUFFIX,
			     &file->temporary_path);
}

/* linkat() replaces nothing, so the file takes a temporary name first. */
static bool give_temporary_name(struct output_file *file)
{
	const int holder = create_temporary(file);

	if (holder >= 0) {
		close(holder);
		unlink(file->temporary_path);
		if (link_nameless(file->fd, AT_FDCWD, file->temporary_path))
			return true;
	}
	free(file->temporary_path);
	file->temporary_path = NULL;
	return false;
}

/* Such a path means what a descriptor is open on, as after ">>log", not a file to replace. */
static bool names_descriptor(const char *path)
{
	const struct text text = text_of(path);

	return text_starts_with(text, TEXT("/dev/std")) ||
	       text_starts_with(text, TEXT("/dev/fd/")) ||
	       text_starts_with(text, TEXT("/proc/self/fd/"));
}

/* Where symbolic links lead, even if nothing is there yet. NULL, with errno set, on failure. */
static char *follow_links(const char *path)
{
	char *now = strdup(path), target[PATH_MAX];

	for (size_t i = 0; now && i < MOST_LINKS; i++) {
		const ssize_t length = readlink(now, target, sizeof(target));
		char *next;

		if (length <= 0)
			break;
		if (asprintf(&next, "%.*s%.*s", *target == '/' ? 0 : (int)folder_length(now), now,
			     (int)length, target) < 0)
			next = NULL;
		free(now);
		now = next;
	}
	return now;
}

/* Gives the file `mode`, less the rights of everyone who cannot read the source. */
static void set_access(int fd, mode_t mode, const struct stat *source)
{
	const struct user caller = calling_user();
	bool group_reads = source->st_mode & S_IRGRP, others_read = source->st_mode & S_IROTH;
	struct stat status;

	/* Root's private file would be of no use to the user who called sudo. */
	if (caller.uid != geteuid() && caller.uid == source->st_uid &&
	    fchown(fd, caller.uid, caller.gid) != 0 && errno != EPERM)
		return;
	if (fstat(fd, &status) != 0 || status.st_gid != source->st_gid)
		group_reads = others_read = group_reads && others_read;
	fchmod(fd, mode & (S_IRWXU | (group_reads ? S_IRWXG : 0) | (others_read ? S_IRWXO : 0)));
}

bool output_file_open(struct output_file *file, const char *path, const struct stat *source,
		      struct error *error)
{
	struct stat old;
	const bool exists = stat(path, &old) == 0;
	const bool in_place = exists && (!S_ISREG(old.st_mode) || names_descriptor(path));

	*file = (struct output_file){ .fd = -1, .in_place = in_place };
	/* A symbolic link is kept, and the file behind it is replaced. */
	if (exists || (errno == ENOENT && *path))
		file->path = in_place ? strdup(path) : follow_links(path);
	if (file->path && in_place)
		file->fd = open(path, O_WRONLY | O_CLOEXEC | (S_ISREG(old.st_mode) ? O_APPEND : 0));
	else if (file->path && (file->fd = open_nameless_beside(file->path)) < 0)
		file->fd = create_temporary(file);
	if (file->fd < 0)
		return error_set_errno(error, "cannot write %s", path);
	if (!in_place)
		set_access(file->fd, exists ? old.st_mode : default_mode(), source);
	return true;
}

bool output_file_commit(struct output_file *file, struct error *error)
{
	const int fd = file->fd;

	if (!file->in_place && !file->temporary_path && !give_temporary_name(file))
		return error_set_errno(error, "cannot write %s", file->path);
	file->fd = -1;
	if (close(fd) == 0 && (file->in_place || rename(file->temporary_path, file->path) == 0))
		return true;
	error_set_errno(error, "cannot write %s", file->path);
	if (file->temporary_path)
		unlink(file->temporary_path);
	return false;
}

void output_file_finish(struct output_file *file)
{
	if (file->path && file->fd >= 0) {
		close(file->fd);
		if (file->temporary_path)
			unlink(file->temporary_path);
	}
	free(file->path);
	free(file->temporary_path);
	*file = (struct output_file){ 0 };
}
