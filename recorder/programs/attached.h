/*
 * The executables and libraries that have attached, each with its page. Those that cannot use the
 * socket are served through that.
 */
#pragma once

#include "format/process_fate.h"
#include "recorder/omissions.h"
#include "recorder/programs/batcher.h"

struct program;

/* Starts zeroed but for its first three members, which it borrows. */
struct attached {
	struct batcher *batcher;
	struct omissions *omissions;
	struct error *error;
	ARRAY(struct program) all;
	ARRAY(struct process_fate) ended; /* the latest ones */
	bool has_had_any;
};

/* `page_fd` stays the caller's, and may be -1. Adding one again changes nothing. */
void attached_add(struct attached *attached, pid_t pid, int page_fd);
/* Adds it, and calls it to batch without the socket. */
void attached_grant(struct attached *attached, pid_t pid, int page_fd);

/* Takes the rings that are on offer. Returns whether any program needs this done often. */
bool attached_poll(struct attached *attached);
/* Counts the markers that had no ring, and forgets what has ended. Call it on a timer. */
void attached_tend(struct attached *attached);
/* Appends the part that says which have ended, and which run on. */
void attached_put_fates(struct attached *attached, struct buffer *out);
/* One of their processes that is running and has not exec'd something else; or 0. */
pid_t attached_find_running(struct attached *attached);
/* Tells those that batch to let go. */
void attached_finish(struct attached *attached);
