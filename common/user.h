/* The user on whose behalf we run, and who gets the files that we write. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct user {
	uid_t uid;
	gid_t gid;
};

/* Whoever called sudo, if we run under it; else our own user. */
struct user calling_user(void);

struct own_rights {
	bool are_set_aside;
	int dumpable;
	int group_count;
	gid_t *groups;
};

/*
 * Until rights_restore(), this thread can open only what the calling user can. False if that
 * could not be brought about; restore in either case.
 */
bool rights_lower(struct own_rights *own);
void rights_restore(struct own_rights *own);
/* The same for good, in a child that is about to run another program. */
bool become_calling_user(void);
