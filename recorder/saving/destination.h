/*
 * Where a recording goes. Root may be working in another user's folder, so every step goes through
 * a descriptor that is held from the start, creates its file anew, and follows no symbolic link.
 */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "recorder/workload.h"

/* Starts zeroed. */
struct destination {
	const char *path;
	const char *name; /* the path's last part; NULL unless it is open */
	int folder_fd;
	struct user owner;
	/* The folder as it was when opened: its path, without links, and its owner and mode. */
	char folder_path[PATH_MAX];
	struct stat folder_status;
};

struct file_path {
	char text[PATH_MAX];
};

/* Borrows the path. */
bool destination_open(struct destination *destination, const char *path, struct user owner,
		      struct error *error);
void destination_close(struct destination *destination);
/*
 * If the folder has been deleted or moved, `folder_fd` comes to mean the one that has its path now,
 * which is made if need be. No link is followed. If that fails, the descriptor stays as it is.
 */
void destination_restore(const struct destination *destination);
/* Fails if the path exists and is no regular file. */
bool destination_check(const struct destination *destination, struct error *error);
/* Says "cannot write PATH", and errno's reason. Always false. */
bool destination_fail(const struct destination *destination, struct error *error);

/* The path of another name in the same folder. */
struct file_path destination_sibling(const struct destination *destination, const char *name);
/* A new file that only the owner can read; or -1. */
int destination_create(const struct destination *destination, int folder_fd, const char *name,
		       struct error *error);
/* The same in the output's folder, without a name. -1 where the file system has no such files. */
int destination_create_nameless(const struct destination *destination);
/*
 * Renames a file to STEM + `suffix` + ".dat", for a path of STEM or STEM.dat; with no suffix, to
 * the path itself. Returns false with errno set, to EEXIST if the name is taken. With
 * a `name` of NULL, `folder_fd` is the file itself, which has no name yet.
 */
bool destination_place(const struct destination *destination, int folder_fd, const char *name,
		       const char *suffix, struct file_path *placed);
