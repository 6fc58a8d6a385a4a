/* The command that a recording runs, and the user whom it runs as. */
#pragma once

#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "common/error.h"
#include "common/user.h"

struct command_death {
	int64_t time; /* when we learnt of it */
	uint32_t pid;
	uint32_t signal; /* 0 unless it has died of one */
};

/* Starts zeroed. */
struct workload {
	struct command_death death;
	pid_t pid;		  /* 0 unless it is running */
	int status;		  /* as a shell gives it, once it has ended or failed to start */
	struct rlimit file_limit; /* the command's, if ours was raised; else zeroes */
	char **environment;	  /* the command's, or NULL for ours */
};

/* Lets us open as many files as may be. The command still gets the limit that we had. */
void workload_raise_file_limit(struct workload *workload);
/* Returns after the exec. `variable` is a "NAME=VALUE" to add to its environment. */
bool workload_start(struct workload *workload, char *const *argv, struct user user,
		    const char *variable, const sigset_t *signal_mask, struct error *error);
/* Never waits. */
bool workload_has_ended(struct workload *workload);
/* "SEGV" or the like if it has died of a fault or was killed outright; else NULL. */
const char *workload_crash(const struct workload *workload);
/* Returns whether it ended in time. SIGCHLD must be blocked. */
bool workload_wait(struct workload *workload, int64_t timeout_ns);
