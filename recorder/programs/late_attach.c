#include "recorder/programs/late_attach.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/units.h"
#include "recorder/flight/control_protocol.h"
#include "recorder/programs/process_info.h"
#include "recorder/programs/protocol.h"
#include "recorder/programs/shared_memory.h"
#include "recorder/programs/wine_memory.h"
#include "recorder/threads.h"

/* The header's descriptors lie in the upper half of those allowed. Most others lie below this. */
#define LOWEST_USUAL_FD 100
/* Each kind of look takes at most one part in this many of a core. */
#define SWEEP_SHARE 500
#define DESCENDANTS_SHARE 1000
#define RARE_SWEEP_SHARE 5000
/* A program that cannot use the socket waits for a second. */
#define LONGEST_DESCENDANTS_PAUSE (500 * NS_PER_MS)
#define MOST_NEW_PIDS 4096

/* A page in its own file, or in its process's memory. */
struct page_place {
	pid_t pid;
	int fd;
	off_t offset;
};

static size_t descendant_index(const struct late_attach *search, pid_t pid)
{
	size_t i = 0;

	while (i < search->descendants.count && search->descendants.items[i] != pid)
		i++;
	return i;
}

static bool is_in_scope(const struct late_attach *search, pid_t pid)
{
	if (search->scope.is_descendants)
		return descendant_index(search, pid) < search->descendants.count;
	return !search->scope.pid || pid == search->scope.pid;
}

static void omit(struct late_attach *search, pid_t pid, enum omission_reason reason)
{
	omissions_add(search->programs->omissions, pid, reason);
}

/* ---- One page ---- */

/* One that the page's program would not believe has only taken an ended recorder's name. */
static bool has_living_recorder(const struct tracemark_page *page, pid_t pid)
{
	struct sockaddr_un address;
	const socklen_t size = ticket_address(page->ticket, &address);
	const int type = SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC;
	const int fd = size ? socket(AF_UNIX, type, 0) : -1;
	struct stat program;
	struct ucred peer;
	char path[32];
	bool is_living;

	if (fd < 0)
		return false;
	snprintf(path, sizeof(path), "/proc/%d", pid);
	if (connect(fd, (struct sockaddr *)&address, size) != 0)
		is_living = errno == EAGAIN; /* it is stopped, and its queue is full */
	else
		is_living = control_peer(fd, &peer) && stat(path, &program) == 0 &&
			    (peer.uid == 0 || peer.uid == program.st_uid);
	close(fd);
	return is_living;
}

/* We cannot reach a socket in another network namespace, but its programs idle once it is gone. */
static bool is_recorded_elsewhere(const struct late_attach *search,
				  const struct tracemark_page *page)
{
	const uint64_t network = ticket_network(page->ticket);

	return page->call && network && network != ticket_network(search->ticket);
}

static bool page_write(struct page_place place, size_t offset, const void *bytes, size_t size)
{
	return pwrite(place.fd, bytes, size, place.offset + (off_t)offset) == (ssize_t)size;
}

static bool page_write_word(struct page_place place, size_t offset, uint32_t value)
{
	return page_write(place, offset, &value, sizeof(value));
}

/*
 * The program has made the calls that polling takes under the filters that it had at its start,
 * and under the present ones if it has asked for polling. Any other filter might kill it.
 */
static void call_program(struct late_attach *search, struct page_place place,
			 const struct tracemark_page *page)
{
	const uint32_t filters = process_filters(place.pid);
	const bool has_asked = (page->awaits_grant && page->call == TRACEMARK_FIRST_CALL) ||
			       page->filters == TRACEMARK_FILTERS_OF_WINE;
	const bool needs_polling =
		has_asked || filters || process_network(place.pid) != process_network(getpid());

	if (filters > page->filters && !has_asked) {
		omit(search, place.pid, OMITTED_SANDBOXED);
	} else if (needs_polling && !search->scope.may_batch) {
		omit(search, place.pid, OMITTED_NEEDS_BATCHES);
	} else if (needs_polling && place.offset) {
		omit(search, place.pid, OMITTED_FORBIDDEN);
	} else if (page_write(place, offsetof(struct tracemark_page, ticket), search->ticket,
			      sizeof(page->ticket))) {
		if (ticket_matches(search->ticket, page->ticket) && !page->call)
			omit(search, place.pid, OMITTED_ANSWERED_LATE);
		else if (search->scope.is_descendants &&
			 !ticket_matches(search->ticket, page->ticket))
			omit(search, place.pid, OMITTED_NO_TICKET);
		if (needs_polling)
			attached_grant(search->programs, place.pid, place.fd);
		else if (page_write_word(place, offsetof(struct tracemark_page, granted_mode), 0))
			page_write_word(place, offsetof(struct tracemark_page, call),
					next_call(page->call));
	}
}

/* Whoever has our ticket is wanted, in the scope or not. The lock settles who came first. */
static void visit_page(struct late_attach *search, struct page_place place)
{
	struct tracemark_page page;
	bool is_ours;

	if ((!place.offset && shared_memory_size(place.fd) != sizeof(page)) ||
	    pread(place.fd, &page, PAGE_HEAD_SIZE, place.offset) != PAGE_HEAD_SIZE ||
	    page.magic != TRACEMARK_MAGIC ||
	    (page.filters == TRACEMARK_FILTERS_OF_WINE && is_wineserver(place.pid)))
		return;
	is_ours = ticket_matches(search->ticket, page.ticket);
	if ((!is_ours && !is_in_scope(search, place.pid)) ||
	    flock(place.fd, LOCK_EX | LOCK_NB) != 0 ||
	    pread(place.fd, &page, PAGE_HEAD_SIZE, place.offset) != PAGE_HEAD_SIZE)
		return;

	if (!is_ours &&
	    (is_recorded_elsewhere(search, &page) || has_living_recorder(&page, place.pid))) {
		if (!search->scope.is_descendants) /* where that one is the command's own */
			omit(search, place.pid, OMITTED_TAKEN);
	} else if (page.protocol != TRACEMARK_PROTOCOL) {
		omit(search, place.pid, OMITTED_OTHER_PROTOCOL);
	} else if (is_ours && page.call &&
		   !(page.awaits_grant && page.call == TRACEMARK_FIRST_CALL)) {
		attached_add(search->programs, place.pid,
			     place.offset ? -1 : place.fd); /* it may be a fork */
	} else if (!page.is_unloaded && (search->scope.pid || page.ticket[0] || !page.call)) {
		call_program(search, place, &page);
	} /* else it marks for trace-cmd */
	flock(place.fd, LOCK_UN);
}

/* ---- One process ---- */

static void search_descriptors(struct late_attach *search, pid_t pid, int lowest_fd)
{
	char path[32];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	folder = opendir(path);
	if (!folder) {
		if (errno == EACCES && pid == search->scope.pid && process_is_running(pid))
			omit(search, pid, OMITTED_FORBIDDEN);
		return;
	}
	seekdir(folder, 2 + lowest_fd); /* a descriptor's place follows "." and ".." */
	for (const struct dirent *entry; (entry = readdir(folder));) {
		const int fd =
			shared_memory_open(dirfd(folder), entry->d_name, TRACEMARK_PAGE_NAME);

		if (fd >= 0) {
			visit_page(search, (struct page_place){ pid, fd, 0 });
			close(fd);
		}
	}
	closedir(folder);
}

struct mappings_search {
	struct late_attach *search;
	pid_t pid;
};

static bool holds_a_page(pid_t pid)
{
	char path[32];
	bool holds = false;
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	folder = opendir(path);
	for (const struct dirent *entry; folder && !holds && (entry = readdir(folder));) {
		const int fd =
			shared_memory_open(dirfd(folder), entry->d_name, TRACEMARK_PAGE_NAME);

		holds = fd >= 0;
		close_if_open(fd);
	}
	if (folder)
		closedir(folder);
	return holds;
}

/* Only root may open a mapping's file. Others can reach the memory, unless Yama forbids that. */
static void visit_mapping(void *context, uint64_t start, uint64_t end)
{
	const struct mappings_search *of = context;
	struct page_place place = { of->pid, -1, 0 };
	char path[96];

	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, of->pid, start,
		 end);
	place.fd = shared_memory_open(AT_FDCWD, path, TRACEMARK_PAGE_NAME);
	if (place.fd < 0 && !holds_a_page(of->pid)) {
		snprintf(path, sizeof(path), "/proc/%d/mem", of->pid);
		place = (struct page_place){ of->pid, open(path, O_RDWR | O_CLOEXEC),
					     (off_t)start };
		if (place.fd < 0 && errno == EACCES && of->search->scope.pid)
			omit(of->search, of->pid, OMITTED_FORBIDDEN);
	}
	if (place.fd >= 0) {
		visit_page(of->search, place);
		close(place.fd);
	}
}

/* This finds the pages of a program that has closed their descriptors, but takes much longer. */
static void search_mappings(struct late_attach *search, pid_t pid)
{
	if (pid != getpid() && is_in_scope(search, pid))
		process_visit_pages(pid, visit_mapping, &(struct mappings_search){ search, pid });
}

static void search_all_descriptors(struct late_attach *search, pid_t pid)
{
	search_descriptors(search, pid, 0);
}

static void search_usual_descriptors(struct late_attach *search, pid_t pid)
{
	search_descriptors(search, pid, LOWEST_USUAL_FD);
}

static void search_descendant(struct late_attach *search, pid_t pid)
{
	const struct attach_scope *scope = &search->scope;

	search_descriptors(search, pid, 0);
	if (!(scope->has_samples || scope->has_presents) || !process_is_privileged(pid))
		return;
	if (scope->has_samples)
		omit(search, pid, OMITTED_PRIVILEGED_SAMPLES);
	if (scope->has_presents)
		omit(search, pid, OMITTED_PRIVILEGED_PRESENTS);
}

/* ---- All processes ---- */

typedef void process_search(struct late_attach *search, pid_t pid);

/* Threads get no look. The ids start again from the bottom now and then. */
static void search_between(struct late_attach *search, pid_t after, pid_t last,
			   process_search *visit)
{
	for (pid_t pid = MAX(after <= last ? after : 0, last - MOST_NEW_PIDS) + 1; pid <= last;
	     pid++)
		if (tgkill(pid, pid, 0) == 0 || errno == EPERM)
			visit(search, pid);
}

/* A parent is judged before its children, and an orphan's parent is we. */
static void judge_descent(struct late_attach *search, pid_t pid)
{
	const pid_t parent = process_parent(pid);

	if ((parent == getpid() || is_in_scope(search, parent)) && !is_in_scope(search, pid) &&
	    array_extend(&search->descendants, search->programs->error))
		search->descendants.items[search->descendants.count - 1] = pid;
}

static pid_t note_new_processes(struct late_attach *search)
{
	const pid_t newest = newest_pid();

	if (search->scope.is_descendants && search->newest_judged)
		search_between(search, search->newest_judged, newest, judge_descent);
	search->newest_judged = newest;
	return newest;
}

static void search_descendants(struct late_attach *search, process_search *visit)
{
	size_t kept = 0;

	for (size_t i = 0; i < search->descendants.count; i++)
		if (kill(search->descendants.items[i], 0) == 0 || errno != ESRCH)
			search->descendants.items[kept++] = search->descendants.items[i];
	search->descendants.count = kept;
	for (size_t i = 0; i < kept; i++)
		visit(search, search->descendants.items[i]);
}

static void search_scope(struct late_attach *search, process_search *visit)
{
	DIR *folder;

	if (search->scope.is_descendants) {
		search_descendants(search, visit);
	} else if (search->scope.pid) {
		visit(search, search->scope.pid);
	} else if ((folder = opendir("/proc"))) {
		for (const struct dirent *entry; (entry = readdir(folder));)
			if (is_digit(entry->d_name[0]))
				visit(search, (pid_t)strtol(entry->d_name, NULL, 10));
		closedir(folder);
	}
}

/* Returns how long to pause so as to keep to the share. */
static int64_t sweep(struct late_attach *search, process_search *visit, int share)
{
	const int64_t start = clock_now(CLOCK_THREAD_CPUTIME_ID);

	search_scope(search, visit);
	return (clock_now(CLOCK_THREAD_CPUTIME_ID) - start) * share;
}

/* A process takes a while to load its libraries, so each gets a few looks. */
static void search_new(struct late_attach *search)
{
	pid_t *const pids = search->newest_pids;
	const pid_t newest = note_new_processes(search);

	search_between(search, pids[0] ? pids[0] : newest, newest, search_usual_descriptors);
	if (pids[0]) /* at their last */
		search_between(search, pids[0], pids[1], search_mappings);
	for (size_t i = 0; i < RECENT_LOOKS; i++)
		pids[i] = i + 1 < RECENT_LOOKS && pids[i] ? pids[i + 1] : newest;
}

void late_attach_look(struct late_attach *search)
{
	const bool is_first = !search->next_sweep;
	const int64_t now = monotonic_now();

	search_new(search);
	if (is_first) {
		search_scope(search, search_all_descriptors);
		search->next_sweep = now;
	} else if (now >= search->next_sweep && search->scope.is_descendants) {
		const int64_t pause = sweep(search, search_descendant, DESCENDANTS_SHARE);

		search->next_sweep = now + MIN(pause, LONGEST_DESCENDANTS_PAUSE);
	} else if (now >= search->next_sweep) {
		search->next_sweep = now + sweep(search, search_usual_descriptors, SWEEP_SHARE);
	}
	if (now >= search->next_mappings_sweep && (!is_first || search->scope.pid))
		search->next_mappings_sweep =
			now + sweep(search, search_mappings, RARE_SWEEP_SHARE);
}

void late_attach_glance(struct late_attach *search)
{
	const pid_t newest = note_new_processes(search);

	search_between(search, search->newest_pids[RECENT_LOOKS - 1], newest,
		       search_usual_descriptors);
}

/* The children that save snapshots are ours, and have our name. */
pid_t late_attach_find_descendant(struct late_attach *search)
{
	char ours[THREAD_NAME_SIZE] = "", name[THREAD_NAME_SIZE] = "";

	note_new_processes(search);
	search_descendants(search, search_descendant);
	read_thread_name((uint32_t)getpid(), ours);
	for (size_t i = 0; i < search->descendants.count; i++) {
		const pid_t pid = search->descendants.items[i];

		read_thread_name((uint32_t)pid, name);
		if (process_is_running(pid) && strcmp(name, ours) != 0)
			return pid;
	}
	return 0;
}

void late_attach_finish(struct late_attach *search)
{
	free(search->descendants.items);
}
