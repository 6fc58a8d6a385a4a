/* Reads the machine's load, clocks and temperature limits, and the quotas of a process's cgroups.
 */
#pragma once

#include <sys/types.h>

#include "common/buffer.h"

struct machine_counters;

/*
 * /proc and /sys lie under `root`, which is borrowed. With `keeps_all` false, readings older than
 * ten minutes may go. `knows_pids` says that the trace has the process ids that we see.
 */
struct machine_counters *machine_counters_create(const char *root, bool keeps_all, bool knows_pids,
						 struct error *error);
/* Call it ten times a second. The cgroups are those of `pid`, unless 0, and of its descendants. */
void machine_counters_read(struct machine_counters *counters, int64_t now, pid_t pid);
/* Appends parts of the private option. */
void machine_counters_put_parts(const struct machine_counters *counters, struct buffer *out);
/* The same for the readings from `time` on, and the one before them. */
void machine_counters_put_parts_since(const struct machine_counters *counters, int64_t time,
				      struct buffer *out);
/* Accepts NULL. */
void machine_counters_destroy(struct machine_counters *counters);
