/* What a recording says about the machine, the command and itself. */
#pragma once

#include <sys/types.h>

#include "common/buffer.h"
#include "recorder/workload.h"

struct run_facts {
	char *const *command;	/* or NULL */
	bool keeps_arguments;	/* which may hold passwords */
	time_t started;		/* on the wall clock */
	int64_t marker_cost_ns; /* or 0 */
	struct command_death death;
};

/* Appends parts of the private option. Whatever this machine does not tell is left out. */
void host_facts_put_parts(const struct run_facts *run, struct buffer *out);
/* The same, from the /proc and /sys that lie under `root`. */
void host_facts_put_parts_from(const char *root, const struct run_facts *run, struct buffer *out);
