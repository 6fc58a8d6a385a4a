/*
 * Where a recording goes. Root may be working in another user's folder, so every step goes through
 * a descriptor that is held from the start, creates its file anew, and follows no symbolic link.
 */
#pragma once

#include <limits.h>

#include "recorder/workload.h"

/* Starts zeroed. */
struct destination {
	const char *path;
	const char *name; /* the path's last part; NULL unless it is open */
	int folder_fd;
	struct user owner;
};

struct file_path {
	char text[PATH_MAX];
};

/* Borrows the path. */
bool destination_open(struct destination *destination, const char *path, struct user owner,
		      struct error *error);
void destination_close(struct destination *destination);
/* Fails if the path exists and is no regular file. */
bool destination_check(const struct destination *destination, struct error *error);
/* Says "cannot write PATH", and errno's reason. Always false. */
bool destination_fail(const struct destination *destination, struct error *error);

/* The path of another name in the same folder. */
struct file_path destination_sibling(const struct destination *destination, const char *name);
/* A new file that only the owner can read; or -1. */
int destination_create(const struct destination *destination, int folder_fd, const char *name,
		       struct error *error);
/*
 * Renames a file to STEM + `suffix` + ".dat", for a path of STEM or STEM.dat; with no suffix, to
 * the path itself. Returns false with errno set, to EEXIST if the name is taken.
 */
bool destination_place(const struct destination *destination, int folder_fd, const char *name,
		       const char *suffix, struct file_path *placed);
