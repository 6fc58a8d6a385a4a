#include "recorder/summons.h"

#include <dirent.h>
#include <errno.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <time.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/units.h"
#include "recorder/control_protocol.h"
#include "recorder/protocol.h"
#include "recorder/threads.h"

#define PAGE_LINK "/memfd:tracemark (deleted)"
/* The header's descriptors lie in the upper half of those allowed. Most others lie below this. */
#define LOWEST_USUAL_FD 100
/* Sweeps take at most this share of a core. A command's descendants are mostly found when new. */
#define SWEEP_SHARE 500
#define DESCENDANTS_SWEEP_SHARE 5000
#define MOST_NEW_PIDS 256
#define MOST_ANCESTORS 64

static void report(struct summons *summons, pid_t pid, enum program_obstacle obstacle)
{
	char name[THREAD_NAME_SIZE] = "";
	struct error ignored = { 0 };
	const bool is_of_interest =
		summons->scope.pid ||
		obstacle == (summons->scope.is_descendants ? PROGRAM_IS_IN_OTHER_NETWORK
							   : PROGRAM_IS_TAKEN);

	if (!is_of_interest || map_get(&summons->reported, (uint64_t)pid, 0))
		return;
	map_put(&summons->reported, (uint64_t)pid, 0, summons, &ignored);
	read_thread_name((uint32_t)pid, name);
	summons->listener(pid, name, obstacle);
}

static bool links_to_page(int folder, const char *name)
{
	char target[sizeof(PAGE_LINK)];

	return readlinkat(folder, name, target, sizeof(target)) == sizeof(target) - 1 &&
	       memcmp(target, PAGE_LINK, sizeof(target) - 1) == 0;
}

/*
 * The program can put any file at that number at any time, and opening some has effects. So it is
 * first only pinned, and judged.
 */
static int open_page(int folder, const char *name)
{
	const int pinned = openat(folder, name, O_PATH | O_CLOEXEC);
	struct statfs system;
	struct stat status;
	char path[32];
	int fd = -1;

	if (pinned < 0)
		return -1;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", pinned);
	if (links_to_page(AT_FDCWD, path) && fstatfs(pinned, &system) == 0 &&
	    system.f_type == TMPFS_MAGIC && fstat(pinned, &status) == 0 && S_ISREG(status.st_mode))
		fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	close(pinned);
	return fd;
}

/* One that the page's program would not believe has only taken an ended recorder's name. */
static bool has_living_recorder(const struct tracemark_page *page, int page_fd)
{
	struct sockaddr_un address;
	const socklen_t size = ticket_address(page->ticket, &address);
	const int type = SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC;
	const int fd = size ? socket(AF_UNIX, type, 0) : -1;
	struct stat program;
	struct ucred peer;
	bool is_living;

	if (fd < 0)
		return false;
	if (connect(fd, (struct sockaddr *)&address, size) != 0)
		is_living = errno == EAGAIN; /* it is stopped, and its queue is full */
	else
		is_living = control_peer(fd, &peer) && fstat(page_fd, &program) == 0 &&
			    (peer.uid == 0 || peer.uid == program.st_uid);
	close(fd);
	return is_living;
}

static bool shares_our_network(pid_t pid)
{
	struct stat ours, its;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/ns/net", pid);
	return stat("/proc/self/ns/net", &ours) != 0 || stat(path, &its) != 0 ||
	       ours.st_ino == its.st_ino;
}

/* The field after a process's name and state. 0 if it is unknown. */
static pid_t parent_of(pid_t pid)
{
	char path[32], line[128] = "";
	const char *name_end;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	read_small_file(path, line, sizeof(line) - 1);
	name_end = strrchr(line, ')');
	return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

static bool is_our_descendant(pid_t pid)
{
	for (int depth = 0; pid > 1 && pid != getpid() && depth < MOST_ANCESTORS; depth++)
		pid = parent_of(pid);
	return pid == getpid();
}

/* The lock settles which of two recorders came first. */
static void summon_page(struct summons *summons, pid_t pid, int fd)
{
	struct tracemark_page page;

	if (flock(fd, LOCK_EX | LOCK_NB) != 0 || !page_read(fd, &page))
		return;
	if (memcmp(page.ticket, summons->ticket, sizeof(page.ticket)) == 0) {
		if (!page.call)
			page_call(fd, page.call);
	} else if (has_living_recorder(&page, fd)) {
		report(summons, pid, PROGRAM_IS_TAKEN);
	} else if (summons->scope.pid || page.ticket[0] ||
		   !page.call) { /* else it marks for trace-cmd */
		if (pwrite(fd, summons->ticket, sizeof(page.ticket),
			   offsetof(struct tracemark_page, ticket)) > 0)
			page_call(fd, page.call);
	}
}

static void search_process(struct summons *summons, pid_t pid, int lowest_fd)
{
	char path[32];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	folder = opendir(path);
	if (!folder) {
		if (errno == EACCES)
			report(summons, pid, PROGRAM_IS_FORBIDDEN);
		return;
	}
	seekdir(folder, 2 + lowest_fd); /* a descriptor's place follows "." and ".." */
	for (const struct dirent *entry; (entry = readdir(folder));) {
		int fd;

		if (!links_to_page(dirfd(folder), entry->d_name))
			continue;
		if (summons->scope.is_descendants && !is_our_descendant(pid))
			break;
		if (!shares_our_network(pid)) {
			report(summons, pid, PROGRAM_IS_IN_OTHER_NETWORK);
			break;
		}
		fd = open_page(dirfd(folder), entry->d_name);
		if (fd >= 0) {
			summon_page(summons, pid, fd);
			close(fd);
		}
	}
	closedir(folder);
}

static void search_all(struct summons *summons, int lowest_fd)
{
	DIR *folder = opendir("/proc");

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (is_digit(entry->d_name[0]))
			search_process(summons, (pid_t)strtol(entry->d_name, NULL, 10), lowest_fd);
	closedir(folder);
}

/* The id that the kernel gave out last ends /proc/loadavg. 0 if it is unknown. */
static pid_t newest_pid(void)
{
	char line[128] = "";
	const char *last;

	read_small_file("/proc/loadavg", line, sizeof(line) - 1);
	last = strrchr(line, ' ');
	return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

/* A process takes a while to load its libraries, so each gets a few looks. Threads get none. */
static void search_new(struct summons *summons)
{
	pid_t *const pids = summons->newest_pids;
	const pid_t newest = newest_pid(), oldest = pids[0] ? pids[0] : newest;

	for (pid_t pid = MAX(oldest, newest - MOST_NEW_PIDS) + 1; pid <= newest; pid++)
		if (tgkill(pid, pid, 0) == 0)
			search_process(summons, pid, LOWEST_USUAL_FD);
	for (size_t i = 0; i < SUMMONS_RECENT_LOOKS; i++)
		pids[i] = i + 1 < SUMMONS_RECENT_LOOKS && pids[i] ? pids[i + 1] : newest;
}

void summons_look(struct summons *summons)
{
	const bool is_first = !summons->next_sweep;
	const int lowest_fd = is_first ? 0 : LOWEST_USUAL_FD;
	const int share = summons->scope.is_descendants ? DESCENDANTS_SWEEP_SHARE : SWEEP_SHARE;
	int64_t start;

	if (is_first && summons->scope.is_descendants)
		summons->next_sweep = monotonic_now() + NS_PER_S; /* there are none yet */
	if (!summons->scope.pid)
		search_new(summons);
	if (monotonic_now() < summons->next_sweep)
		return;
	start = clock_now(CLOCK_THREAD_CPUTIME_ID);
	if (summons->scope.pid)
		search_process(summons, summons->scope.pid, lowest_fd);
	else
		search_all(summons, lowest_fd);
	summons->next_sweep = monotonic_now() +
			      (is_first ? 0 : (clock_now(CLOCK_THREAD_CPUTIME_ID) - start) * share);
}

void summons_finish(struct summons *summons)
{
	map_finish(&summons->reported);
}
