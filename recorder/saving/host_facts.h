/* What a recording says about the machine, the command and itself. */
#pragma once

#include <sys/types.h>

#include "common/buffer.h"
#include "recorder/workload.h"

/* The command, or the process of --pid. This is also the layout of its part. */
struct followed_process {
	int64_t stopped; /* when the recording ended; 0 in a snapshot */
	uint32_t pid;	 /* or 0 */
	uint32_t has_ended;
};

struct run_facts {
	char *const *command;	/* or NULL */
	bool keeps_arguments;	/* which may hold passwords */
	time_t started;		/* on the wall clock */
	int64_t marker_cost_ns; /* or 0 */
	struct command_death death;
	struct followed_process followed;
	struct text fates; /* a whole part, or empty */
};

/* Appends parts of the private option. Whatever this machine does not tell is left out. */
void host_facts_put_parts(const struct run_facts *run, struct buffer *out);
/* The same, from the /proc and /sys that lie under `root`. */
void host_facts_put_parts_from(const char *root, const struct run_facts *run, struct buffer *out);
