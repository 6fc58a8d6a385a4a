#include "recorder/programs/attached.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/units.h"
#include "format/private_option.h"
#include "recorder/programs/process_info.h"
#include "recorder/programs/protocol.h"
#include "recorder/programs/shared_memory.h"
#include "recorder/programs/wine_memory.h"
#include "recorder/threads.h"

#define MOST_PROGRAMS 16384
#define MOST_ENDED 4096
/* At exit, a library may still mark after its destructor. */
#define UNLOADED_PATIENCE NS_PER_S

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

struct program {
	pid_t pid;
	struct tracemark_page *page; /* NULL if it could not send one */
	char name[THREAD_NAME_SIZE];
	dev_t device;
	ino_t inode;
	uint32_t dropped;  /* as far as they were counted */
	int64_t seen;	   /* alive */
	int64_t expiry;	   /* or 0 */
	bool was_verified; /* to have a page still */
};

static struct program *find_or_add(struct attached *attached, pid_t pid, int page_fd)
{
	struct stat status = { 0 };
	struct program *program;

	if (pid <= 0 || (page_fd >= 0 && fstat(page_fd, &status) != 0))
		return NULL;
	for (size_t i = 0; i < attached->all.count; i++) {
		program = &attached->all.items[i];
		if (program->inode == status.st_ino && program->device == status.st_dev &&
		    program->pid == pid)
			return program;
	}
	program = attached->all.count < MOST_PROGRAMS ? array_push(&attached->all, attached->error)
						      : NULL;
	if (!program)
		return NULL;
	*program = (struct program){ pid, shared_memory_map(page_fd, sizeof(*program->page)),
				     .device = status.st_dev, .inode = status.st_ino };
	program->seen = monotonic_now();
	read_thread_name((uint32_t)pid, program->name);
	if (program->page) /* the earlier ones were another recorder's */
		program->dropped = LOAD(program->page->dropped);
	attached->has_had_any = true;
	return program;
}

void attached_add(struct attached *attached, pid_t pid, int page_fd)
{
	find_or_add(attached, pid, page_fd);
}

static void clear_offer(struct tracemark_page *page)
{
	STORE(page->offer_fd, UINT32_MAX);
	STORE(page->offer_tid, 0);
}

void attached_grant(struct attached *attached, pid_t pid, int page_fd)
{
	const struct program *program = find_or_add(attached, pid, page_fd);
	struct tracemark_page *page = program ? program->page : NULL;
	char facts[sizeof(page->facts)];

	if (!page)
		return;
	clear_offer(page);
	STORE(page->awaits_grant, 0);
	STORE(page->needs_polling, 1);
	STORE(page->granted_mode, batcher_mode(attached->batcher));
	memcpy(facts, page->facts, sizeof(facts));
	batcher_add_earlier(attached->batcher, pid,
			    (struct text){ facts, strnlen(facts, sizeof(facts)) });
	STORE(page->call, next_call(LOAD(page->call)));
}

/* A full /dev/shm would kill the program at its first touch of a hole, so there must be none. */
static void take_offer(struct attached *attached, const struct program *program,
		       uint32_t offered_fd)
{
	const bool is_wine = LOAD(program->page->filters) == TRACEMARK_FILTERS_OF_WINE;
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/fd/%u", program->pid, offered_fd);
	fd = is_wine ? wine_memory_take_ring(program->pid, LOAD(program->page->offer_tid))
		     : shared_memory_open(AT_FDCWD, path, TRACEMARK_RING_NAME);
	if (is_wine ? fd >= 0
		    : shared_memory_size(fd) == 0 &&
			      fallocate(fd, 0, 0, sizeof(struct tracemark_ring)) == 0)
		batcher_add_ring(attached->batcher, program->pid, LOAD(program->page->offer_tid),
				 fd);
	close_if_open(fd);
	clear_offer(program->page);
}

bool attached_poll(struct attached *attached)
{
	bool is_needed = false;

	for (size_t i = 0; i < attached->all.count; i++) {
		const struct program *program = &attached->all.items[i];
		uint32_t offered_fd;

		if (!program->page || !LOAD(program->page->needs_polling) ||
		    !LOAD(program->page->call))
			continue;
		is_needed = true;
		offered_fd = LOAD(program->page->offer_fd);
		if (offered_fd != UINT32_MAX)
			take_offer(attached, program, offered_fd);
	}
	return is_needed;
}

static void count_dropped(struct attached *attached, struct program *program)
{
	const uint32_t dropped = program->page ? LOAD(program->page->dropped) : 0;

	if (dropped == program->dropped)
		return;
	batcher_add_loss(attached->batcher, program->pid, dropped - program->dropped);
	if (LOAD(program->page->lacks_ring))
		omissions_add_named(attached->omissions, program->pid, program->name,
				    OMITTED_NO_RING);
	program->dropped = dropped;
}

static struct process_fate fate_of(const struct program *program, bool has_ended, int64_t now)
{
	const uint32_t pid = (uint32_t)program->pid;

	if (!program->page || LOAD(program->page->is_unloaded) || program->expiry)
		return (struct process_fate){ now, pid, FATE_EXITED };
	return (struct process_fate){ has_ended ? program->seen : now, pid,
				      has_ended ? FATE_VANISHED : FATE_RUNNING };
}

static void note_end(struct attached *attached, struct process_fate fate)
{
	if (attached->ended.count == MOST_ENDED) {
		attached->ended.count = MOST_ENDED / 2;
		memcpy(attached->ended.items, attached->ended.items + MOST_ENDED / 2,
		       MOST_ENDED / 2 * sizeof(fate));
	}
	if (array_extend(&attached->ended, attached->error))
		attached->ended.items[attached->ended.count - 1] = fate;
}

void attached_tend(struct attached *attached)
{
	const int64_t now = monotonic_now();
	size_t kept = 0;

	for (size_t i = 0; i < attached->all.count; i++) {
		struct program *program = &attached->all.items[i];
		const bool has_ended = kill(program->pid, 0) != 0 && errno == ESRCH;

		count_dropped(attached, program);
		if (!program->expiry && program->page && LOAD(program->page->is_unloaded))
			program->expiry = now + UNLOADED_PATIENCE;
		if (has_ended || (program->expiry && now > program->expiry)) {
			note_end(attached, fate_of(program, has_ended, now));
			shared_memory_unmap(program->page, sizeof(*program->page));
		} else {
			program->seen = now;
			attached->all.items[kept++] = *program;
		}
	}
	attached->all.count = kept;
}

void attached_put_fates(struct attached *attached, struct buffer *out)
{
	const int64_t now = monotonic_now();

	attached_tend(attached);
	part_begin(out, PART_FATES,
		   (attached->ended.count + attached->all.count) * sizeof(struct process_fate));
	for (size_t i = 0; i < attached->ended.count; i++)
		buffer_put_bytes(out, &attached->ended.items[i], sizeof(struct process_fate));
	for (size_t i = 0; i < attached->all.count; i++) {
		const struct process_fate fate = fate_of(&attached->all.items[i], false, now);

		buffer_put_bytes(out, &fate, sizeof(fate));
	}
}

static void note_page(void *found, uint64_t start, uint64_t end)
{
	(void)start, (void)end;
	*(bool *)found = true;
}

pid_t attached_find_running(struct attached *attached)
{
	for (size_t i = 0; i < attached->all.count; i++) {
		struct program *program = &attached->all.items[i];

		if (program->expiry || !process_is_running(program->pid))
			continue;
		if (!program->was_verified &&
		    (!program->page ||
		     !process_visit_pages(program->pid, note_page, &program->was_verified)))
			program->was_verified = true; /* there is no telling */
		if (program->was_verified)
			return program->pid;
		program->expiry = monotonic_now();
	}
	return 0;
}

/* A program that is polled, or has no ring, has no other way to learn of the end. */
void attached_finish(struct attached *attached)
{
	for (size_t i = 0; i < attached->all.count; i++) {
		struct tracemark_page *page = attached->all.items[i].page;

		if (page && (LOAD(page->needs_polling) || LOAD(page->lacks_ring))) {
			STORE(page->ticket[0], '\0');
			STORE(page->granted_mode, TRACEMARK_MODE_IDLE);
			STORE(page->needs_polling, 0);
			STORE(page->lacks_ring, 0);
			if (LOAD(page->call))
				STORE(page->call, next_call(LOAD(page->call)));
		}
		shared_memory_unmap(page, sizeof(*page));
	}
	free(attached->all.items);
	free(attached->ended.items);
}
