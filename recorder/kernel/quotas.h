/* The cgroups that limit a process's CPU time, in either version of the hierarchy. */
#pragma once

#include <sys/types.h>

#include "common/text.h"

/* `statistics` is the path of the cgroup's cpu.stat, and `name` the last part of its own. */
typedef void quota_visit(void *context, pid_t pid, const char *statistics, struct text name);

/* For the process and its nearest descendants. /proc and /sys lie under `root`. */
void quotas_visit(const char *root, pid_t pid, quota_visit *visit, void *context);
/* Takes the microseconds for which the cgroup has been held back from its cpu.stat. */
bool quota_parse_throttled(struct text statistics, uint64_t *microseconds);
