#include "recorder/omissions.h"

#include "recorder/threads.h"

void omissions_add_named(struct omissions *omissions, pid_t pid, const char *name,
			 enum omission_reason reason)
{
	struct omission omission = { (uint32_t)pid, reason, "" };

	if (omissions->seen.count >= MOST_LISTED_OMISSIONS ||
	    map_get(&omissions->seen, omission.pid, reason) ||
	    !map_put(&omissions->seen, omission.pid, reason, omissions, omissions->parts.error))
		return;
	memcpy(omission.name, name, strnlen(name, sizeof(omission.name) - 1));
	if (omissions->seen.count == 1)
		omissions->first = omission;
	omission_put_part(&omissions->parts, &omission);
	omissions->listener(&omission);
}

void omissions_add(struct omissions *omissions, pid_t pid, enum omission_reason reason)
{
	char name[THREAD_NAME_SIZE] = "ended";

	read_thread_name((uint32_t)pid, name);
	omissions_add_named(omissions, pid, name, reason);
}

void omissions_finish(struct omissions *omissions)
{
	map_finish(&omissions->seen);
	buffer_finish(&omissions->parts);
}
