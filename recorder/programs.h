/*
 * The executables and libraries that have attached, each with its page. Those that cannot use the
 * socket are served through that.
 */
#pragma once

#include "recorder/batcher.h"
#include "recorder/omissions.h"

struct program;

/* Starts zeroed but for its first three members, which it borrows. */
struct programs {
	struct batcher *batcher;
	struct omissions *omissions;
	struct error *error;
	ARRAY(struct program) all;
	bool has_had_any;
};

/* `page_fd` stays the caller's, and may be -1. Adding one again changes nothing. */
void programs_add(struct programs *programs, pid_t pid, int page_fd);
/* Adds it, and calls it to batch without the socket. */
void programs_grant(struct programs *programs, pid_t pid, int page_fd);

/* Takes the rings that are on offer. Returns whether any program needs this done often. */
bool programs_poll(struct programs *programs);
/* Counts the markers that had no ring, and forgets what has ended. Call it on a timer. */
void programs_tend(struct programs *programs);
/* One of their processes that is running and has not exec'd something else; or 0. */
pid_t programs_find_running(struct programs *programs);
/* Tells those that batch to let go. */
void programs_finish(struct programs *programs);
