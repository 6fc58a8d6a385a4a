#include "recorder/programs/shared_memory.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/memory.h"
#include "format/marker_text.h"
#include "recorder/programs/wine_memory.h"

struct mapping {
	char *start;
	size_t size;
};

/* The handler runs only where this thread touches a mapping, and so never sees these change. */
static ARRAY(struct mapping) mappings;
static struct sigaction earlier_action;

bool is_shared_memory_name(const char *path, const char *memfd_name)
{
	struct text rest = text_of(path);
	uint64_t inode;

	if (is_wine_memory_name(path))
		return true;
	return (text_take(&rest, TEXT("/dev/zero")) /* it had no file */ ||
		(text_take(&rest, TEXT("/memfd:")) && text_take(&rest, text_of(memfd_name))) ||
		(text_take(&rest, TEXT(TRACEMARK_SHARED_FOLDER "/#")) &&
		 text_take_u64(&rest, &inode))) &&
	       text_equals(rest, TEXT(" (deleted)"));
}

static bool links_to(int folder, const char *link, const char *memfd_name)
{
	char target[256] = "";

	return readlinkat(folder, link, target, sizeof(target) - 1) > 0 &&
	       is_shared_memory_name(target, memfd_name);
}

off_t shared_memory_size(int fd)
{
	struct statfs system;
	struct stat status;

	return fstatfs(fd, &system) == 0 && (system.f_type == TMPFS_MAGIC || is_wine_memory(fd)) &&
			       fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
			       !status.st_nlink
		       ? status.st_size
		       : -1;
}

/*
 * The program can put any file at that number at any time, and opening some has effects. So it is
 * first only pinned, and judged.
 */
int shared_memory_open(int folder, const char *link, const char *memfd_name)
{
	const int pinned =
		links_to(folder, link, memfd_name) ? openat(folder, link, O_PATH | O_CLOEXEC) : -1;
	char path[32];
	int fd = -1;

	if (pinned < 0)
		return -1;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", pinned);
	if (links_to(AT_FDCWD, path, memfd_name) && shared_memory_size(pinned) >= 0)
		fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	close(pinned);
	return fd;
}

/* The access is repeated on return: in private memory, or else under the earlier handler. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
	(void)context;
	for (size_t i = 0; info->si_code > 0 && i < mappings.count; i++) {
		const struct mapping *mapping = &mappings.items[i];

		if ((uintptr_t)info->si_addr - (uintptr_t)mapping->start < mapping->size &&
		    mmap(mapping->start, mapping->size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
			return;
	}
	sigaction(number, &earlier_action, NULL);
	if (info->si_code <= 0) /* it was sent, and so will not come again */
		raise(number);
}

void *shared_memory_map(int fd, size_t size)
{
	const struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };
	struct error ignored = { 0 };
	void *memory;

	if (shared_memory_size(fd) != (off_t)size ||
	    !array_reserve(&mappings, mappings.count + 1, &ignored))
		return NULL;
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return NULL;
	if (!mappings.count)
		sigaction(SIGBUS, &action, &earlier_action);
	mappings.items[mappings.count++] = (struct mapping){ memory, size };
	return memory;
}

void shared_memory_unmap(void *memory, size_t size)
{
	for (size_t i = mappings.count; memory && i-- > 0;) {
		if (mappings.items[i].start != memory)
			continue;
		munmap(memory, size);
		mappings.items[i] = mappings.items[--mappings.count];
		if (!mappings.count)
			sigaction(SIGBUS, &earlier_action, NULL);
		return;
	}
}
