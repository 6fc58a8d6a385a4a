/* The processes whose markers or samples a recording lacks. */
#pragma once

#include <sys/types.h>

#include "common/map.h"
#include "format/omission.h"

#define MOST_LISTED_OMISSIONS 32

typedef void omission_listener(const struct omission *omission);

/* Starts zeroed but for its first two members. */
struct omissions {
	omission_listener *listener; /* hears of each that is listed, at once */
	struct buffer parts;	     /* of the private option */
	struct map seen;
	struct omission first;
};

/* Counts each reason once for a process. */
void omissions_add(struct omissions *omissions, pid_t pid, enum omission_reason reason);
/* The same, for a process that may have ended. */
void omissions_add_named(struct omissions *omissions, pid_t pid, const char *name,
			 enum omission_reason reason);
void omissions_finish(struct omissions *omissions);
