#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
static int create_unique(const char *prefix, const char *suffix, char **path)
{
	if (asprintf(path, "%s%s", prefix, suffix) < 0) {
		*path = NULL;
		return -1;
	}
	return mkostemp(*path, O_CLOEXEC);
}

int scratch_open(struct error *error)
{
	const char *folder = secure_getenv("TMPDIR");
	char *path;
	int fd;

	if (!folder || !*folder)
		folder = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
	fd = create_unique(folder, "/tracemark-XXXXXX", &path);
	if (fd < 0)
		error_set_errno(error,
				"cannot create a scratch file in %s (TMPDIR names another folder)",
				folder);
	else
		unlink(path);
	free(path);
	return fd;
}

static mode_t default_mode(void)
{
	const mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

bool output_file_open(struct output_file *file, const char *path, struct error *error)
{
	struct stat old;
	const bool exists = stat(path, &old) == 0;
	const bool in_place = exists && !S_ISREG(old.st_mode);

	/* Resolving the path keeps a symbolic link, and replaces the file behind it. */
	*file = (struct output_file){
		.fd = -1,
		.path = exists && !in_place ? realpath(path, NULL) : strdup(path),
	};
	if (file->path && in_place)
		file->fd = open(path, O_WRONLY | O_CLOEXEC);
	else if (file->path)
		file->fd = create_unique(file->path, ".part-XXXXXX", &file->temporary_path);
	if (file->fd < 0)
		return error_set_errno(error, "cannot write %s", path);
	if (!in_place)
		fchmod(file->fd, exists ? old.st_mode & 0777 : default_mode());
	return true;
}

bool output_file_commit(struct output_file *file, struct error *error)
{
	const int fd = file->fd;

	file->fd = -1;
	if (close(fd) == 0 &&
	    (!file->temporary_path || rename(file->temporary_path, file->path) == 0))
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
