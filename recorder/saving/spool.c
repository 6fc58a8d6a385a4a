#include "recorder/saving/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/file.h"
#include "format/ring_page.h"
#include "recorder/token.h"

#define BALLAST "ballast"
#define UNFINISHED "unfinished"
/* Room for the file's front. */
#define BALLAST_SIZE (1024 * 1024)
/* A quiet CPU's events wait in the kernel until the end, so each stream gets this many more. */
#define LAST_PAGES 4

struct stream_tail {
	uint64_t limit; /* of the stream's size, once the spool is full */
	bool is_cut;
};

static uint32_t stream_count(const struct spool *spool)
{
	return spool->streams ? STREAMS_PER_CPU * spool->layout->cpus : 0;
}

static int open_file(const struct spool *spool, const char *name, int flags)
{
	return openat(spool->folder_fd, name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
}

static int open_stream(const struct spool *spool, uint32_t index, int flags)
{
	static const char *const kinds[STREAMS_PER_CPU] = { "cpu", "samples", "batches" };
	const uint32_t cpus = spool->layout->cpus;
	char name[32];

	snprintf(name, sizeof(name), "%s%u", kinds[index / cpus], index % cpus);
	return open_file(spool, name, O_RDWR | flags);
}

/* If the spool has been deleted, the streams live on as open files, and a new one needs no name. */
static int create_stream(const struct spool *spool, uint32_t index)
{
	const int fd = open_stream(spool, index, O_CREAT | O_EXCL);
	struct error ignored = { 0 };

	return fd < 0 && errno == ENOENT ? scratch_open(&ignored) : fd;
}

bool means_no_room(int errnum)
{
	return errnum == ENOSPC || errnum == EDQUOT || errnum == EFBIG;
}

static void note_full(struct spool *spool, int errnum)
{
	if (spool->full_errno)
		return;
	spool->full_errno = errnum;
	unlinkat(spool->folder_fd, BALLAST, 0);
	for (uint32_t i = 0; i < stream_count(spool); i++)
		spool->tails[i].limit =
			spool->streams[i].size + (uint64_t)LAST_PAGES * spool->layout->page_size;
}

void spool_cut_stream(struct spool *spool, uint32_t index)
{
	const uint32_t page_size = spool->layout->page_size;
	struct page_stream *stream = &spool->streams[index];
	char *page = calloc(1, page_size);

	spool->tails[index].is_cut = spool->is_partial = true;
	if (stream->fd < 0)
		stream->fd = create_stream(spool, index);
	if (page && ftruncate(stream->fd, (off_t)stream->size) == 0) {
		ring_page_put_header(page, 0, RING_PAGE_LOST, spool->layout->long_size);
		if (pwrite(stream->fd, page, page_size, (off_t)stream->size) == page_size)
			stream->size += page_size;
		else if (stream->size && pwrite(stream->fd, page, page_size,
						(off_t)(stream->size - page_size)) != page_size)
			stream->size -= page_size;
	}
	free(page);
}

static void discard(int pipe, size_t size)
{
	char block[16384];

	for (ssize_t count; size && (count = read(pipe, block, MIN(size, sizeof(block)))) > 0;)
		size -= (size_t)count;
}

/* Returns the bytes taken from the pipe. */
static size_t append(struct spool *spool, uint32_t index, int pipe, size_t size)
{
	struct page_stream *stream = &spool->streams[index];
	const uint64_t start = stream->size;
	loff_t end = (loff_t)start;

	if (stream->fd < 0)
		stream->fd = create_stream(spool, index);
	while (size) {
		const ssize_t moved =
			stream->fd < 0 ? -1
				       : splice(pipe, NULL, stream->fd, &end, size, SPLICE_F_MOVE);

		if (moved > 0) {
			size -= (size_t)moved;
		} else if (moved == 0 || errno != EINTR) {
			note_full(spool, moved ? errno : EIO);
			break;
		}
	}
	stream->size = (uint64_t)end - (uint64_t)end % spool->layout->page_size;
	return (size_t)((uint64_t)end - start);
}

static bool take_pages(struct page_sink *sink, uint32_t index, int pipe, size_t size,
		       struct error *error)
{
	struct spool *spool = container_of(sink, struct spool, sink);
	const struct stream_tail *tail = &spool->tails[index];
	const uint64_t room = spool->full_errno ? tail->limit - spool->streams[index].size : size;

	(void)error;
	if (!tail->is_cut)
		size -= append(spool, index, pipe, (size_t)MIN(size, room));
	if (size && !tail->is_cut)
		spool_cut_stream(spool, index);
	discard(pipe, size);
	return true;
}

static bool open_folder(struct spool *spool, const struct destination *destination)
{
	spool->folder_fd = openat(destination->folder_fd, spool->name,
				  O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (spool->folder_fd >= 0)
		spool->destination = destination;
	return spool->destination;
}

static bool is_empty(const struct spool *spool)
{
	const int fd = open_file(spool, ".", O_RDONLY | O_DIRECTORY);
	DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
	const struct dirent *entry;

	if (!folder)
		return false;
	while ((entry = readdir(folder)) &&
	       (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")))
		continue;
	closedir(folder);
	return !entry;
}

bool spool_create(struct spool *spool, const struct destination *destination, struct error *error)
{
	char token[SPOOL_TOKEN_LENGTH + 1];

	if (!make_token(token, SPOOL_TOKEN_LENGTH, error))
		return false;
	snprintf(spool->name, sizeof(spool->name), "%.*s" SPOOL_INFIX "%s", SPOOL_LONGEST_STEM,
		 destination->name, token);
	if (mkdirat(destination->folder_fd, spool->name, 0700) != 0 ||
	    !open_folder(spool, destination))
		return destination_fail(destination, error);
	/* Whoever owns the outer folder may have swapped ours for one whose files we would delete.
	 */
	if (!is_empty(spool)) {
		spool_close(spool);
		return error_set(error, "cannot write %s: its spool was replaced",
				 destination->path);
	}
	spool->is_new = true;
	/*
	 * Tells a live spool from an abandoned one, on the file systems that have locks. Another
	 * recorder may be looking at it just now.
	 */
	for (int tries = 0; flock(spool->folder_fd, LOCK_EX | LOCK_NB) != 0 &&
			    errno == EWOULDBLOCK && tries < 1000;
	     tries++)
		usleep(1000);
	return true;
}

static bool is_in_place(const struct spool *spool)
{
	struct stat held, named;

	return fstat(spool->folder_fd, &held) == 0 &&
	       fstatat(spool->destination->folder_fd, spool->name, &named, AT_SYMLINK_NOFOLLOW) ==
		       0 &&
	       is_same_file(&held, &named);
}

bool spool_restore(struct spool *spool, struct error *error)
{
	struct spool fresh = { 0 };

	destination_restore(spool->destination);
	if (is_in_place(spool))
		return true;
	if (!spool_create(&fresh, spool->destination, error))
		return false;
	spool_remove(spool);
	close(spool->folder_fd);
	spool->folder_fd = fresh.folder_fd;
	memcpy(spool->name, fresh.name, sizeof(spool->name));
	return true;
}

bool spool_adopt(struct spool *spool, const struct destination *destination, const char *name,
		 struct error *error)
{
	const struct file_path path = destination_sibling(destination, name);
	struct stat status;

	snprintf(spool->name, sizeof(spool->name), "%s", name);
	if (!open_folder(spool, destination) || fstat(spool->folder_fd, &status) != 0)
		return error_set_errno(error, "cannot open %s", path.text);
	/* What another user can fill may hold links to any file. */
	if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
		return error_set(error, "%s is not private to this user; recover it as its owner",
				 path.text);
	if (flock(spool->folder_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
		error_set(error, "%s is still being recorded", destination->path);
		error->errnum = EWOULDBLOCK;
	}
	return !error->failed;
}

bool spool_open_streams(struct spool *spool, const struct layout *layout, struct error *error)
{
	const uint32_t count = STREAMS_PER_CPU * layout->cpus;

	spool->sink.take = take_pages;
	spool->layout = layout;
	spool->tails = allocate(count, sizeof(*spool->tails), error);
	spool->streams = spool->tails ? allocate(count, sizeof(*spool->streams), error) : NULL;
	for (uint32_t i = 0; i < stream_count(spool); i++) {
		struct page_stream *stream = &spool->streams[i];
		struct stat status;

		stream->fd = spool->is_new ? -1 : open_stream(spool, i, 0);
		if (stream->fd >= 0 && fstat(stream->fd, &status) == 0)
			stream->size =
				(uint64_t)(status.st_size - status.st_size % layout->page_size);
		else if (!spool->is_new && errno != ENOENT)
			error_set_errno(error, "cannot read the pages in %s", spool->name);
	}
	return !error->failed;
}

void spool_remove(struct spool *spool)
{
	const int fd = spool->destination ? open_file(spool, ".", O_RDONLY | O_DIRECTORY) : -1;
	DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
	struct stat status;
	int parent;

	if (!folder)
		return;
	/* Without its head, what a kill leaves from here on is not taken for a recording. */
	unlinkat(fd, "head", 0);
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISREG(status.st_mode))
			unlinkat(fd, entry->d_name, 0);
	closedir(folder);
	/* It may have moved away with the output's folder. */
	parent = open_file(spool, "..", O_PATH | O_DIRECTORY);
	unlinkat(parent, spool->name, AT_REMOVEDIR);
	close_if_open(parent);
}

void spool_close(struct spool *spool)
{
	for (uint32_t i = 0; i < stream_count(spool); i++)
		close_if_open(spool->streams[i].fd);
	if (spool->destination)
		close(spool->folder_fd);
	free(spool->streams);
	free(spool->tails);
	*spool = (struct spool){ 0 };
}

bool spool_put(struct spool *spool, const char *name, struct text content, struct error *error)
{
	bool stored;
	int fd;

	unlinkat(spool->folder_fd, UNFINISHED, 0);
	fd = open_file(spool, UNFINISHED, O_WRONLY | O_CREAT | O_EXCL);
	if (fd < 0)
		return destination_fail(spool->destination, error);
	stored = write_all(fd, content.data, content.length) &&
		 renameat(spool->folder_fd, UNFINISHED, spool->folder_fd, name) == 0;
	if (!stored) {
		destination_fail(spool->destination, error);
		unlinkat(spool->folder_fd, UNFINISHED, 0);
	}
	close(fd);
	return stored;
}

int spool_create_file(const struct spool *spool, const char *name)
{
	return open_file(spool, name, O_WRONLY | O_CREAT | O_EXCL);
}

bool spool_get(const struct spool *spool, const char *name, struct buffer *out)
{
	const int fd = open_file(spool, name, O_RDONLY);
	char block[16384];
	ssize_t count;

	if (fd < 0)
		return false;
	while ((count = read(fd, block, sizeof(block))) > 0)
		buffer_put_bytes(out, block, (size_t)count);
	close(fd);
	return count == 0;
}

void spool_add_ballast(struct spool *spool)
{
	const uint64_t wanted = BALLAST_SIZE + (uint64_t)stream_count(spool) * (LAST_PAGES + 1) *
						       spool->layout->page_size;
	const int fd = open_file(spool, BALLAST, O_WRONLY | O_CREAT | O_EXCL);
	struct statvfs disk;

	if (fd < 0)
		return;
	if (fstatvfs(fd, &disk) == 0)
		posix_fallocate(fd, 0,
				(off_t)MIN(wanted, (uint64_t)disk.f_bavail * disk.f_frsize / 4));
	close(fd);
}

static bool shorten_longest(struct spool *spool)
{
	const uint32_t page_size = spool->layout->page_size;
	struct page_stream *longest = spool->streams;
	uint64_t pages;

	for (uint32_t i = 1; i < stream_count(spool); i++)
		if (spool->streams[i].size > longest->size)
			longest = &spool->streams[i];
	pages = longest->size / page_size;
	if (pages < 2)
		return false;
	longest->size = (pages * 3 / 4 - 1) * page_size;
	spool_cut_stream(spool, (uint32_t)(longest - spool->streams));
	return true;
}

bool spool_make_room(struct spool *spool, int errnum)
{
	unlinkat(spool->folder_fd, BALLAST, 0);
	if (spool->has_tried_holes || errnum == EFBIG)
		return shorten_longest(spool);
	spool->has_tried_holes = true;
	for (uint32_t i = 0; i < stream_count(spool); i++)
		spool->streams[i].is_expendable = true;
	return true;
}

bool spool_is_spent(const struct spool *spool)
{
	for (uint32_t i = 0; spool->has_tried_holes && i < stream_count(spool); i++)
		if (spool->streams[i].size && lseek(spool->streams[i].fd, 0, SEEK_HOLE) == 0)
			return true;
	return false;
}
