/* Opens and reads files that other people's processes name, perhaps as root. */
#pragma once

#include <sys/types.h>

#include "common/buffer.h"

/*
 * Opens for reading, relative to `folder` (or AT_FDCWD), without ever opening a device or
 * waiting for a pipe. `flags` may be O_NOFOLLOW. Returns -1 for all but regular files.
 */
int open_regular(int folder, int flags, const char *format, ...) PRINTF_LIKE(3);
/* The same, with the calling user's rights: for a path that a program or a file has named. */
int open_as_caller(const char *format, ...) PRINTF_LIKE(1);
/* The same, for a file in a folder that others can write to. It follows no symbolic link. */
int open_in_folder_as_caller(int folder, const char *name);
/* Whether the process is the user's own, and lets itself be inspected. */
bool process_belongs_to(uint32_t pid, uid_t user);
/*
 * Whether the calling user may reach files through the process's links in /proc. Root's
 * capabilities would follow them for any process, even with that user's rights.
 */
bool caller_may_inspect(uint32_t pid);
/* Appends all that the descriptor gives, and closes it. Accepts -1. */
void read_and_close(int fd, struct buffer *out);
/* Replaces the buffer's text with that of /proc/PID/FILE; empty if the process is gone. */
struct text read_process_file(uint32_t pid, const char *file, struct buffer *storage);
