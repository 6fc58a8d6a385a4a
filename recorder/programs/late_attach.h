/*
 * Finds the programs that have tracemark.h but have not come to the socket, and calls them through
 * their pages. It also keeps track of the command's descendants.
 */
#pragma once

#include "recorder/programs/attached.h"

#define RECENT_LOOKS 3

/* Whose programs are wanted. With neither of the first two, those of all that we may open. */
struct attach_scope {
	pid_t pid;
	bool is_descendants;
	bool has_samples, has_presents; /* of the descendants, which a privileged one spoils */
	bool may_batch;
};

/* Starts zeroed but for its first three members. */
struct late_attach {
	const char *ticket; /* padded as in a page; it vouches for no seccomp filter */
	struct attach_scope scope;
	struct attached *programs;

	int64_t next_sweep, next_mappings_sweep;
	pid_t newest_pids[RECENT_LOOKS]; /* at the latest looks, the oldest first */
	pid_t newest_judged;		 /* for being a descendant */
	ARRAY(pid_t) descendants;
};

/* Call it on a timer. It looks at new processes each time, and at the others now and then. */
void late_attach_look(struct late_attach *search);
/* Looks only at the processes that are newer than that. It is cheap enough to call often. */
void late_attach_glance(struct late_attach *search);
/* Looks at all descendants now. Returns one that is running, or 0. */
pid_t late_attach_find_descendant(struct late_attach *search);
void late_attach_finish(struct late_attach *search);
