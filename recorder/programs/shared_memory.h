/* The ways into the pages and rings of programs, none of which is trusted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Whether /proc's name for a descriptor or a mapping may be that of the header's `memfd_name`. */
bool is_shared_memory_name(const char *path, const char *memfd_name);
/* Opens such a file through a link in /proc, to read and write. Returns -1 for any other. */
int shared_memory_open(int folder, const char *link, const char *memfd_name);
/* The size of a file in memory that has no name; -1 for any other descriptor. */
off_t shared_memory_size(int fd);

/* NULL unless the file has that size. If the program shrinks it later, it turns to zeroes. */
void *shared_memory_map(int fd, size_t size);
void shared_memory_unmap(void *memory, size_t size);
