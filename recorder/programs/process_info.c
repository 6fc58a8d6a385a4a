#include "recorder/programs/process_info.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "format/marker_text.h"
#include "recorder/programs/shared_memory.h"

struct status {
	char text[8192];
};

static void read_status(struct status *status, pid_t tid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	status->text[read_small_file(path, status->text, sizeof(status->text) - 1).length] = '\0';
}

/* What follows "\nKEY:\t", or "". */
static const char *field(const struct status *status, const char *key)
{
	const char *found = strstr(status->text, key);

	return found ? found + strlen(key) : "";
}

/* From /proc/PID/stat, which is cheaper. It has the state and the parent after the name. */
pid_t process_parent(pid_t pid)
{
	char path[32], line[128] = "";
	const char *name_end;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	read_small_file(path, line, sizeof(line) - 1);
	name_end = strrchr(line, ')');
	return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

/* A main thread that has ended before the others is a zombie too. */
bool process_is_running(pid_t pid)
{
	struct status status;
	char state;

	read_status(&status, pid);
	state = *field(&status, "\nState:\t");
	return (state && state != 'Z' && state != 'X') ||
	       strtol(field(&status, "\nThreads:\t"), NULL, 10) > 1;
}

static uint32_t thread_filters(pid_t tid)
{
	struct status status;
	const char *count;

	read_status(&status, tid);
	count = field(&status, "\nSeccomp_filters:\t");
	return MAX((uint32_t)strtoul(count, NULL, 10),
		   strtoul(field(&status, "\nSeccomp:\t"), NULL, 10) != 0);
}

uint32_t process_filters(pid_t pid)
{
	uint32_t most = 0;
	char path[32];
	DIR *tasks;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	tasks = opendir(path);
	if (!tasks)
		return 0;
	for (const struct dirent *task; (task = readdir(tasks));) {
		const uint32_t count =
			is_digit(task->d_name[0])
				? thread_filters((pid_t)strtol(task->d_name, NULL, 10))
				: 0;

		most = MAX(most, count);
	}
	closedir(tasks);
	return most;
}

/* A line of ids starts with the real and the effective one. */
static bool ids_differ(const char *line)
{
	char *rest;
	const unsigned long real = strtoul(line, &rest, 10);

	return real != strtoul(rest, NULL, 10);
}

/* Such an exec also gives the process's files to root, unlike the entry into a user namespace. */
bool process_is_privileged(pid_t pid)
{
	struct status status;
	struct stat file;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	if (stat(path, &file) != 0 || file.st_uid != 0)
		return false;
	read_status(&status, pid);
	return strtoul(field(&status, "\nUid:\t"), NULL, 10) != 0 &&
	       (strtoull(field(&status, "\nCapPrm:\t"), NULL, 16) != 0 ||
		ids_differ(field(&status, "\nUid:\t")) || ids_differ(field(&status, "\nGid:\t")));
}

uint64_t process_network(pid_t pid)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/ns/net", pid);
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

pid_t newest_pid(void)
{
	char line[128] = "";
	const char *last;

	read_small_file("/proc/loadavg", line, sizeof(line) - 1);
	last = strrchr(line, ' ');
	return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

bool process_visit_pages(pid_t pid, void (*visit)(void *context, uint64_t start, uint64_t end),
			 void *context)
{
	char path[32], *line = NULL;
	size_t room = 0;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		return false;
	while (getline(&line, &room, maps) > 0) {
		char *name = strchr(line, '/'), *rest;
		uint64_t start, end;

		line[strcspn(line, "\n")] = '\0';
		if (!name || !is_shared_memory_name(name, TRACEMARK_PAGE_NAME))
			continue;
		start = strtoull(line, &rest, 16);
		end = strtoull(rest + 1, &rest, 16);
		if (end - start == (uint64_t)sysconf(_SC_PAGESIZE) &&
		    text_starts_with(text_of(rest), TEXT(" rw-s 00000000 ")))
			visit(context, start, end);
	}
	free(line);
	fclose(maps);
	return true;
}
