#include "recorder/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENDING ".dat"

bool destination_fail(const struct destination *destination, struct error *error)
{
	return error_set_errno(error, "cannot write %s", destination->path);
}

bool destination_open(struct destination *destination, const char *path, struct user owner,
		      struct error *error)
{
	const char *slash = strrchr(path, '/');
	char *folder = slash ? strndup(path, (size_t)(slash + 1 - path)) : strdup(".");

	*destination = (struct destination){
		.path = path,
		.folder_fd = folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1,
		.owner = owner,
	};
	if (destination->folder_fd < 0)
		destination_fail(destination, error);
	else
		destination->name = slash ? slash + 1 : path;
	free(folder);
	return destination->name;
}

void destination_close(struct destination *destination)
{
	if (destination->name)
		close(destination->folder_fd);
	destination->name = NULL;
}

bool destination_check(const struct destination *destination, struct error *error)
{
	struct stat old;

	if (fstatat(destination->folder_fd, destination->name, &old,
		    AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0)
		return errno == ENOENT || destination_fail(destination, error);
	return S_ISREG(old.st_mode) ||
	       error_set(error, "cannot replace %s: it is not a regular file", destination->path);
}

struct file_path destination_sibling(const struct destination *destination, const char *name)
{
	struct file_path path;

	snprintf(path.text, sizeof(path.text), "%.*s%s",
		 (int)(destination->name - destination->path), destination->path, name);
	return path;
}

int destination_create(const struct destination *destination, int folder_fd, const char *name,
		       struct error *error)
{
	const struct user owner = destination->owner;
	const int fd = openat(folder_fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0) {
		destination_fail(destination, error);
		return -1;
	}
	/* EPERM comes from file systems that have no owners, or that squash root. */
	if (fchown(fd, owner.uid, owner.gid) == 0 || errno == EPERM)
		return fd;
	error_set_errno(error, "cannot give %s to user %u", destination->path, owner.uid);
	close(fd);
	unlinkat(folder_fd, name, 0);
	return -1;
}

static bool rename_without_replacing(int from_fd, const char *from, int to_fd, const char *to)
{
	if (renameat2(from_fd, from, to_fd, to, RENAME_NOREPLACE) == 0)
		return true;
	/* NFS lacks the flag. */
	if (errno != EINVAL || linkat(from_fd, from, to_fd, to, 0) != 0)
		return false;
	unlinkat(from_fd, from, 0);
	return true;
}

bool destination_place(const struct destination *destination, int folder_fd, const char *name,
		       const char *suffix, struct file_path *placed)
{
	const char *stem = destination->name, *dot = strrchr(stem, '.');
	const size_t length = dot && !strcmp(dot, ENDING) ? (size_t)(dot - stem) : strlen(stem);
	char new_name[2 * NAME_MAX];

	if (suffix)
		snprintf(new_name, sizeof(new_name), "%.*s%s" ENDING, (int)length, stem, suffix);
	else
		snprintf(new_name, sizeof(new_name), "%s", stem);
	if (!rename_without_replacing(folder_fd, name, destination->folder_fd, new_name))
		return false;
	*placed = destination_sibling(destination, new_name);
	return true;
}
