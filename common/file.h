/* Whole reads and writes, scratch files, and outputs that appear only when complete. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "common/error.h"
#include "common/text.h"

/* Accepts -1. */
void close_if_open(int fd);

/* Returns false with errno set. */
bool write_all(int fd, const void *data, size_t size);
/* The same at an offset. It moves the file's position. */
bool write_at(int fd, const void *data, size_t size, uint64_t offset);
/* Returns the bytes read, fewer than `size` only at the end of the file; or -1 with errno set. */
ssize_t read_at(int fd, void *data, size_t size, uint64_t offset);
/* The first `size` bytes of a file, such as one in /proc; empty if it cannot be read. */
struct text read_small_file(const char *path, char *storage, size_t size);
/* Copies from `from`'s position to its end. Returns false with errno set. */
bool copy_to_end(int from, int to);

bool is_same_file(const struct stat *a, const struct stat *b);

/* A path that leads to whatever a descriptor is open on. */
struct descriptor_path {
	char text[32];
};

struct descriptor_path descriptor_path(int fd);

/* A private file in a folder, which vanishes however we end; -1 where the file system has none. */
int open_nameless(int at, const char *folder);
/* Gives such a file a name that is not taken. Returns false with errno set. */
bool link_nameless(int fd, int at, const char *path);

/* $TMPDIR, else /var/tmp, which unlike /tmp is seldom memory. */
const char *scratch_folder(void);
/* An unlinked file there, or -1. */
int scratch_open(struct error *error);
/* write_at(), with an error that says where scratch files go. */
bool scratch_write(int fd, const void *data, size_t size, uint64_t offset, struct error *error);

/*
 * A file that replaces `path` when committed, and until then has no name, or failing that a
 * temporary one beside it. Devices, pipes and /dev/stdout are written in place.
 */
struct output_file {
	int fd;
	char *path;
	char *temporary_path; /* or NULL */
	bool in_place;
};

/* Nobody can read the new file who cannot read `source`, the file that it is made from. */
bool output_file_open(struct output_file *file, const char *path, const struct stat *source,
		      struct error *error);
bool output_file_commit(struct output_file *file, struct error *error);
/* Removes what was not committed. Accepts a zeroed file. */
void output_file_finish(struct output_file *file);
