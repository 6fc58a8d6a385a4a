/* The environment of the user who called sudo, which sudo keeps from the recorder. */
#pragma once

#include "common/memory.h"
#include "common/user.h"

/* Starts zeroed. */
struct environment {
	ARRAY(char *) variables; /* "NAME=VALUE", and a NULL at the end */
	struct arena arena;
};

/*
 * Builds what a command of `caller` would have got without sudo, plus the variables that were set
 * on the way to us, as in `sudo NAME=VALUE tracemark`. It is for the command alone: root must not
 * act on it.
 */
bool environment_of_caller(struct environment *environment, struct user caller,
			   struct error *error);
void environment_finish(struct environment *environment);
