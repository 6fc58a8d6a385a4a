#include "common/user.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/text.h"

#define MAX_GROUPS 1024

static bool id_from_environment(const char *name, uint32_t *id)
{
	const char *value = getenv(name);
	struct text digits = text_of(value ? value : "");
	uint64_t number;

	if (!text_take_u64(&digits, &number) || digits.length || number >= UINT32_MAX)
		return false;
	*id = (uint32_t)number;
	return true;
}

struct user calling_user(void)
{
	struct user caller;

	if (getuid() == 0 && id_from_environment("SUDO_UID", &caller.uid) &&
	    id_from_environment("SUDO_GID", &caller.gid))
		return caller;
	return (struct user){ getuid(), getgid() };
}

/* The C library's setgroups() would change every thread. */
static bool set_thread_groups(int count, const gid_t *groups)
{
#ifdef SYS_setgroups32
	return syscall(SYS_setgroups32, count, groups) == 0;
#else
	return syscall(SYS_setgroups, count, groups) == 0;
#endif
}

/* Each call returns the earlier id, so only a second one shows whether the first took effect. */
static bool set_file_ids(struct user user)
{
	setfsgid(user.gid);
	setfsuid(user.uid);
	return (gid_t)setfsgid(user.gid) == user.gid && (uid_t)setfsuid(user.uid) == user.uid;
}

struct group_list {
	bool is_known;
	int count;
	gid_t ids[MAX_GROUPS];
};

/* Looked up once: the name service may be slow, and every mapped file needs them. */
static const struct group_list *groups_of_caller(struct user caller)
{
	static struct group_list groups;
	const struct passwd *account;

	if (groups.is_known)
		return &groups;
	account = getpwuid(caller.uid);
	groups.count = MAX_GROUPS;
	if (!account || getgrouplist(account->pw_name, caller.gid, groups.ids, &groups.count) < 0)
		groups.count = 0;
	groups.is_known = true;
	return &groups;
}

bool rights_lower(struct own_rights *own)
{
	const struct user caller = calling_user();
	const struct group_list *groups;

	*own = (struct own_rights){ 0 };
	if (caller.uid == getuid())
		return true;
	own->dumpable = prctl(PR_GET_DUMPABLE);
	own->group_count = getgroups(0, NULL);
	own->groups = calloc((size_t)MAX(own->group_count, 1), sizeof(*own->groups));
	if (!own->groups || getgroups(own->group_count, own->groups) < 0)
		return false;
	groups = groups_of_caller(caller);
	own->are_set_aside = true;
	return set_thread_groups(groups->count, groups->ids) && set_file_ids(caller);
}

void rights_restore(struct own_rights *own)
{
	if (own->are_set_aside) {
		set_file_ids((struct user){ geteuid(), getegid() });
		set_thread_groups(own->group_count, own->groups);
		prctl(PR_SET_DUMPABLE, own->dumpable);
	}
	free(own->groups);
}

bool become_calling_user(void)
{
	const struct user caller = calling_user();
	const struct group_list *groups;

	if (caller.uid == getuid())
		return true;
	groups = groups_of_caller(caller);
	return set_thread_groups(groups->count, groups->ids) && setgid(caller.gid) == 0 &&
	       setuid(caller.uid) == 0;
}
