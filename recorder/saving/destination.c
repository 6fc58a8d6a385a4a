#include "recorder/saving/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"

#define ENDING ".dat"
#define MOST_LINKS 40

bool destination_fail(const struct destination *destination, struct error *error)
{
	return error_set_errno(error, "cannot write %s", destination->path);
}

/* Puts the link's target in place of its name, before the `rest` of `path`. Sets errno. */
static bool expand_link(int link, uid_t author, struct user owner, char *path, const char *rest)
{
	char target[PATH_MAX];
	const ssize_t length = readlinkat(link, "", target, sizeof(target));

	errno = EPERM;
	if (author != 0 && author != owner.uid)
		return false;
	errno = ENAMETOOLONG;
	if (length < 0 || (size_t)length + strlen(rest) >= sizeof(target))
		return false;
	memmove(path + length, rest, strlen(rest) + 1);
	memcpy(path, target, (size_t)length);
	return true;
}

/* Follows only the links that root or the owner made. `path` ends in a slash, and is used up. */
static int open_folder_for(struct user owner, char *path)
{
	int folder = open(*path == '/' ? "/" : ".", O_PATH | O_CLOEXEC), links = 0;

	for (char *name = path; folder >= 0 && *(name += strspn(name, "/"));) {
		char *slash = strchr(name, '/');
		struct stat status;
		int next;

		*slash = '\0';
		next = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		*slash = '/';
		name = slash;
		if (next >= 0 && fstat(next, &status) == 0 && S_ISLNK(status.st_mode)) {
			const int link = next;

			errno = ELOOP;
			next = ++links <= MOST_LINKS &&
					       expand_link(link, status.st_uid, owner, path, slash)
				       ? openat(folder, *path == '/' ? "/" : ".",
						O_PATH | O_CLOEXEC)
				       : -1;
			name = path;
			close(link);
		}
		close(folder);
		folder = next;
	}
	return folder;
}

static int open_folder(const char *path, const char *slash, struct user owner)
{
	char folder[PATH_MAX] = "./";

	if (slash)
		snprintf(folder, sizeof(folder), "%.*s", (int)(slash + 1 - path), path);
	errno = ENAMETOOLONG;
	if (slash && slash + 1 - path >= PATH_MAX)
		return -1;
	return geteuid() == 0 ? open_folder_for(owner, folder)
			      : open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static void remember_folder(struct destination *destination)
{
	if (fstat(destination->folder_fd, &destination->folder_status) != 0 ||
	    readlink(descriptor_path(destination->folder_fd).text, destination->folder_path,
		     sizeof(destination->folder_path) - 1) < 0)
		destination->folder_path[0] = '\0';
}

bool destination_open(struct destination *destination, const char *path, struct user owner,
		      struct error *error)
{
	const char *slash = strrchr(path, '/');

	*destination = (struct destination){
		.path = path,
		.folder_fd = open_folder(path, slash, owner),
		.owner = owner,
	};
	if (destination->folder_fd < 0 && errno == EPERM)
		return error_set(
			error, "cannot write %s: the way leads through another user's link", path);
	if (destination->folder_fd < 0)
		return destination_fail(destination, error);
	destination->name = slash ? slash + 1 : path;
	remember_folder(destination);
	return true;
}

/* Under sudo, a folder that was not root's is made again by the caller. */
static void remake_folder(const struct destination *destination, int parent, const char *name)
{
	struct own_rights own = { 0 };

	if (destination->folder_status.st_uid == geteuid() || rights_lower(&own))
		mkdirat(parent, name, destination->folder_status.st_mode & 0777);
	rights_restore(&own);
}

static int open_or_remake_folder(const struct destination *destination)
{
	const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	char path[sizeof(destination->folder_path)], *rest = NULL;
	int folder = open("/", flags);

	memcpy(path, destination->folder_path, sizeof(path));
	for (const char *name = strtok_r(path, "/", &rest); folder >= 0 && name;
	     name = strtok_r(NULL, "/", &rest)) {
		int next = openat(folder, name, flags);

		if (next < 0 && errno == ENOENT) {
			remake_folder(destination, folder, name);
			next = openat(folder, name, flags);
		}
		close(folder);
		folder = next;
	}
	return folder;
}

void destination_restore(const struct destination *destination)
{
	const int folder =
		destination->folder_path[0] == '/' ? open_or_remake_folder(destination) : -1;

	if (folder >= 0) {
		dup3(folder, destination->folder_fd, O_CLOEXEC);
		close(folder);
	}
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

/* EPERM comes from file systems that have no owners, or that squash root. */
static bool give_to(struct user owner, int fd)
{
	return fchown(fd, owner.uid, owner.gid) == 0 || errno == EPERM;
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
	if (give_to(owner, fd))
		return fd;
	error_set_errno(error, "cannot give %s to user %u", destination->path, owner.uid);
	close(fd);
	unlinkat(folder_fd, name, 0);
	return -1;
}

int destination_create_nameless(const struct destination *destination)
{
	const int fd = open_nameless(destination->folder_fd, ".");

	if (fd < 0 || give_to(destination->owner, fd))
		return fd;
	close(fd);
	return -1;
}

static bool rename_without_replacing(int from_fd, const char *from, int to_fd, const char *to)
{
	if (!from)
		return link_nameless(from_fd, to_fd, to);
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
