#include "recorder/programs/wine_memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/units.h"
#include "recorder/programs/protocol.h"
#include "recorder/programs/shared_memory.h"
#include "recorder/threads.h"

#define WINE_PAGE 4096
#define SECONDS_FROM_1601_TO_1970 UINT64_C(11644473600)

bool is_wine_memory_name(const char *path)
{
	struct text name = text_after_last(text_of(path), '/');
	uint64_t number;

	return (text_take(&name, TEXT("memfd:wine-mapping")) ||
		(text_take(&name, TEXT("tmpmap-")) && text_take_hex(&name, &number))) &&
	       text_equals(name, TEXT(" (deleted)"));
}

/* Whoever serves a FUSE or NFS file could make us wait for ever. */
bool is_wine_memory(int fd)
{
	char target[256] = "";
	struct statfs system;

	return readlink(descriptor_path(fd).text, target, sizeof(target) - 1) > 0 &&
	       is_wine_memory_name(target) && fstatfs(fd, &system) == 0 &&
	       system.f_type != 0x65735546 /* FUSE */ && system.f_type != NFS_SUPER_MAGIC;
}

bool is_wineserver(pid_t pid)
{
	char name[THREAD_NAME_SIZE] = "";

	read_thread_name((uint32_t)pid, name);
	return text_starts_with(text_of(name), TEXT("wineserver"));
}

static bool is_offered_by(int fd, uint32_t own_tid)
{
	const size_t size = (sizeof(struct tracemark_ring) + WINE_PAGE - 1) / WINE_PAGE * WINE_PAGE;
	uint32_t owner;

	return shared_memory_size(fd) == (off_t)size &&
	       read_at(fd, &owner, sizeof(owner), offsetof(struct tracemark_ring, spare)) ==
		       sizeof(owner) &&
	       owner == own_tid;
}

/*
 * Of the clocks that Wine offers, only the time of day keeps step with CLOCK_MONOTONIC. The ring
 * gets what turns the one into the other, and then loses its owner's mark as the sign of success.
 */
static bool make_ready(int fd)
{
	const uint64_t clock_offset = (uint64_t)monotonic_now() -
				      (uint64_t)clock_now(CLOCK_REALTIME) -
				      SECONDS_FROM_1601_TO_1970 * NS_PER_S;
	const uint32_t nobody = 0;

	return ftruncate(fd, sizeof(struct tracemark_ring)) == 0 &&
	       posix_fallocate(fd, 0, sizeof(struct tracemark_ring)) == 0 &&
	       write_at(fd, &clock_offset, sizeof(clock_offset),
			offsetof(struct tracemark_ring, sites)) &&
	       write_at(fd, &nobody, sizeof(nobody), offsetof(struct tracemark_ring, spare));
}

/* A Windows program does not know the numbers of its descriptors. */
int wine_memory_take_ring(pid_t pid, uint32_t own_tid)
{
	char path[32];
	DIR *folder;
	int fd = -1;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	folder = opendir(path);
	for (const struct dirent *entry; folder && fd < 0 && (entry = readdir(folder));) {
		fd = shared_memory_open(dirfd(folder), entry->d_name, TRACEMARK_RING_NAME);
		if (fd >= 0 && !(is_offered_by(fd, own_tid) && make_ready(fd))) {
			close(fd);
			fd = -1;
		}
	}
	if (folder)
		closedir(folder);
	return fd;
}
