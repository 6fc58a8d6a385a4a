/*
 * The pages and rings of Windows programs under Wine. Those cannot make a memfd, so they share
 * memory by CreateFileMapping(), for which wineserver makes a file without a name.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether /proc's name for a descriptor or a mapping is that of such a file. */
bool is_wine_memory_name(const char *path);
/* Whether `fd` is open on one, in a local file system. */
bool is_wine_memory(int fd);
/* The server has every such file open, besides the program. */
bool is_wineserver(pid_t pid);
/* Opens the ring that the thread has on offer, and readies it for use. -1 if there is none. */
int wine_memory_take_ring(pid_t pid, uint32_t own_tid);
