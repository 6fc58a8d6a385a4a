/* What /proc tells of other processes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* 0 if it is unknown. */
pid_t process_parent(pid_t pid);
/* False for a zombie too. */
bool process_is_running(pid_t pid);
/* The most seccomp filters on any of its threads. Before Linux 5.9 that is 0 or 1. */
uint32_t process_filters(pid_t pid);
/* Whether it has gained privilege at an exec, by file capabilities or a set-ID bit. */
bool process_is_privileged(pid_t pid);
/* The inode of its network namespace, or 0. */
uint64_t process_network(pid_t pid);
/* The id that the kernel gave out last, or 0. */
pid_t newest_pid(void);

/* Shows each mapping that may be a page of tracemark.h. False if they cannot be read. */
bool process_visit_pages(pid_t pid, void (*visit)(void *context, uint64_t start, uint64_t end),
			 void *context);
