#include "cli/doctor_desktop.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/finding.h"
#include "common/file.h"
#include "common/user.h"
#include "recorder/kernel/instance.h"
#include "recorder/sampling/sample_log.h"

/* What scripts/tracing-group installs for the time before the display manager. */
#define EARLY_UNIT "/etc/systemd/system/multi-user.target.wants/tracemark-markers.service"

static const struct compositor {
	const char *name; /* of its process */
	const char *remedy;
} compositors[] = {
	{ "gamescope", "start it again, from a login that is in the group 'tracing'" },
	{ "gamescope-wl", "start it again, from a login that is in the group 'tracing'" },
	{ "kwin_wayland", "start it with KWIN_PERF_FTRACE=1, from a login in the group 'tracing'" },
	{ "kwin_x11", "start it with KWIN_PERF_FTRACE=1, from a login in the group 'tracing'" },
};

struct marker_search {
	struct stat marker;
	uint32_t pid;
	bool has_descriptors, holds_marker;
};

/* Root can always open it, so for root the question is whether anyone else can. */
static bool user_may_open_marker(const struct stat *marker)
{
	struct own_rights own;
	int fd;

	if (calling_user().uid == 0)
		return marker->st_mode & S_IWOTH || (marker->st_gid && marker->st_mode & S_IWGRP);
	fd = rights_lower(&own) ? open_top_level_file("trace_marker", O_WRONLY) : -1;
	rights_restore(&own);
	close_if_open(fd);
	return fd >= 0;
}

static void check_descriptor(void *context, uint32_t fd)
{
	struct marker_search *search = context;
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/fd/%u", search->pid, fd);
	if (stat(path, &status) != 0)
		return;
	search->has_descriptors = true;
	search->holds_marker |= is_same_file(&status, &search->marker);
}

static void check_compositor(const struct compositor *compositor, struct marker_search search)
{
	const char *remedy = compositor->remedy, *finding = "does not have trace_marker open";
	char path[64], title[32], detail[96];

	snprintf(path, sizeof(path), "/proc/%u/fd", search.pid);
	for_each_numbered(path, check_descriptor, &search);
	if (search.holds_marker) {
		finding = "has trace_marker open";
		remedy = NULL;
	} else if (!search.has_descriptors) {
		finding = "does not let itself be inspected";
		remedy = "sudo tracemark doctor";
	}
	snprintf(title, sizeof(title), "  %s", compositor->name);
	snprintf(detail, sizeof(detail), "process %u %s", search.pid, finding);
	print_finding(title, detail, remedy);
}

static void check_process(void *marker, uint32_t pid)
{
	char name[THREAD_NAME_SIZE] = "";

	read_thread_name(pid, name);
	for (size_t i = 0; i < ARRAY_SIZE(compositors); i++)
		if (strcmp(name, compositors[i].name) == 0)
			check_compositor(&compositors[i],
					 (struct marker_search){ .marker = *(struct stat *)marker,
								 .pid = pid });
}

static void check_boot_order(const char *enable_group)
{
	const bool is_early = access(EARLY_UNIT, F_OK) == 0;

	if (instance_pool_exists() && access("/run/systemd/system", F_OK) == 0)
		print_finding(
			"  at boot",
			is_early ? "the group gets trace_marker before the display manager starts"
				 : "the display manager starts before the group gets trace_marker",
			is_early ? NULL : enable_group);
}

void check_desktop(const char *enable_group)
{
	const int fd = open_top_level_file("trace_marker", O_PATH);
	struct stat marker = { 0 };
	const bool may_open = fd >= 0 && fstat(fd, &marker) == 0 && user_may_open_marker(&marker);

	close_if_open(fd);
	print_finding(
		"desktop markers",
		may_open ? "gamescope, Mesa and KWin may open trace_marker"
			 : "gamescope, Mesa and KWin may not open trace_marker, so they write none",
		may_open ? NULL : enable_group);
	check_boot_order(enable_group);
	for_each_numbered("/proc", check_process, &marker);
}
