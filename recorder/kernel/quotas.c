#include "recorder/kernel/quotas.h"

#include <limits.h>
#include <stdio.h>

#include "common/file.h"

#define MOST_PROCESSES 32

struct search {
	const char *root;
	quota_visit *visit;
	void *context;
};

/* `mount` holds the groups, and `limit` is the file that begins with a number if there is a quota.
 */
static void visit_ancestors(const struct search *search, pid_t pid, const char *mount,
			    const char *limit, struct text group)
{
	for (;;) {
		const struct text name = text_after_last(group, '/');
		char path[PATH_MAX], storage[32];
		struct text quota;

		snprintf(path, sizeof(path), "%s%s%.*s/%s", search->root, mount, TEXT_ARGS(group),
			 limit);
		quota = read_small_file(path, storage, sizeof(storage));
		if (quota.length && is_digit(*quota.data)) {
			snprintf(path, sizeof(path), "%s%s%.*s/cpu.stat", search->root, mount,
				 TEXT_ARGS(group));
			search->visit(search->context, pid, path, name.length ? name : TEXT("/"));
		}
		if (name.length >= group.length || !name.length)
			return;
		group.length -= name.length + 1;
	}
}

static bool has_cpu_controller(struct text controllers)
{
	for (struct text name; text_take_until(&controllers, ',', &name);)
		if (text_equals(name, TEXT("cpu")))
			return true;
	return text_equals(controllers, TEXT("cpu"));
}

/* Each line is "ID:CONTROLLERS:PATH". */
static void visit_process(const struct search *search, pid_t pid)
{
	char path[PATH_MAX], storage[4096];
	struct text text, line, id, controllers;

	snprintf(path, sizeof(path), "%s/proc/%d/cgroup", search->root, pid);
	for (text = read_small_file(path, storage, sizeof(storage));
	     text_take_line(&text, &line);) {
		if (!text_take_until(&line, ':', &id) || !text_take_until(&line, ':', &controllers))
			continue;
		if (!controllers.length)
			visit_ancestors(search, pid, "/sys/fs/cgroup", "cpu.max", line);
		else if (has_cpu_controller(controllers))
			visit_ancestors(search, pid, "/sys/fs/cgroup/cpu", "cpu.cfs_quota_us",
					line);
	}
}

void quotas_visit(const char *root, pid_t pid, quota_visit *visit, void *context)
{
	const struct search search = { root, visit, context };
	pid_t pids[MOST_PROCESSES] = { pid };

	for (size_t at = 0, count = 1; at < count; at++) {
		char path[PATH_MAX], storage[512];
		struct text children;

		visit_process(&search, pids[at]);
		snprintf(path, sizeof(path), "%s/proc/%d/task/%d/children", root, pids[at],
			 pids[at]);
		children = read_small_file(path, storage, sizeof(storage));
		for (uint64_t child; count < MOST_PROCESSES && text_take_u64(&children, &child) &&
				     text_take(&children, TEXT(" "));)
			pids[count++] = (pid_t)child;
	}
}

bool quota_parse_throttled(struct text statistics, uint64_t *microseconds)
{
	for (struct text line; text_take_line(&statistics, &line);) {
		if (text_take(&line, TEXT("throttled_usec ")))
			return text_take_u64(&line, microseconds);
		if (text_take(&line, TEXT("throttled_time ")) &&
		    text_take_u64(&line, microseconds)) {
			*microseconds /= 1000;
			return true;
		}
	}
	return false;
}
