/* Finds running programs that have tracemark.h, and gives them a ticket through their pages. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/map.h"

enum program_obstacle {
	PROGRAM_IS_TAKEN, /* by a recorder that came first */
	PROGRAM_IS_IN_OTHER_NETWORK,
	PROGRAM_IS_FORBIDDEN,
};

/* Hears once of each process whose markers cannot be had. Of all processes, only the taken. */
typedef void obstacle_listener(pid_t pid, const char *name, enum program_obstacle obstacle);

#define SUMMONS_RECENT_LOOKS 3

/* Whose programs are wanted. With neither, those of every process that we may open. */
struct summons_scope {
	pid_t pid;
	bool is_descendants; /* ours, which have lost the ticket from their environment */
};

/* Starts zeroed but for its first three members. */
struct summons {
	const char *ticket; /* padded as in a page */
	struct summons_scope scope;
	obstacle_listener *listener;

	int64_t next_sweep;
	pid_t newest_pids[SUMMONS_RECENT_LOOKS]; /* at the latest looks, the oldest first */
	struct map reported;
};

/* Call it on a timer. It looks at new processes each time, and at the others now and then. */
void summons_look(struct summons *summons);
void summons_finish(struct summons *summons);
