#include "recorder/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "recorder/token.h"

#define NAME_TOKEN_LENGTH 8
#define LONGEST_STEM 200
#define OUTPUT_PART "output"

/*
 * Root may be working in another user's folder. So every step goes through a descriptor that
 * is held from the start, creates its file anew, and follows no symbolic link.
 */
struct spool {
	struct page_sink sink;
	const char *output_path, *output_name;
	char name[NAME_MAX + 1];
	int parent_fd, folder_fd;
	ARRAY(char *) files;
	uint32_t cpus, page_size;
	struct page_stream streams[];
};

static bool fail_to_write(const struct spool *spool, struct error *error)
{
	return error_set_errno(error, "cannot write %s", spool->output_path);
}

static int create_file(struct spool *spool, const char *name, struct error *error)
{
	char **noted = array_push(&spool->files, error);
	int fd = -1;

	if (noted && (*noted = strdup(name)))
		fd = openat(spool->folder_fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		fail_to_write(spool, error);
	return fd;
}

static bool take_pages(struct page_sink *sink, uint32_t index, int pipe, size_t size,
		       struct error *error)
{
	struct spool *spool = container_of(sink, struct spool, sink);
	struct page_stream *stream = &spool->streams[index];
	loff_t end = (loff_t)stream->size;

	if (stream->fd < 0) {
		char name[32];

		snprintf(name, sizeof(name), "%s%u", index < spool->cpus ? "cpu" : "samples",
			 index % spool->cpus);
		stream->fd = create_file(spool, name, error);
	}
	while (size && !error->failed) {
		const ssize_t moved = splice(pipe, NULL, stream->fd, &end, size, SPLICE_F_MOVE);

		if (moved > 0)
			size -= (size_t)moved;
		else if (moved == 0 || errno != EINTR)
			fail_to_write(spool, error);
	}
	stream->size = (uint64_t)end - (uint64_t)end % spool->page_size;
	return !error->failed;
}

static bool open_parent(struct spool *spool, struct error *error)
{
	const char *path = spool->output_path, *slash = strrchr(path, '/');
	char *parent = slash ? strndup(path, (size_t)(slash + 1 - path)) : strdup(".");
	struct stat old;

	spool->output_name = slash ? slash + 1 : path;
	spool->parent_fd = parent ? open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	free(parent);
	if (spool->parent_fd < 0)
		return fail_to_write(spool, error);
	if (fstatat(spool->parent_fd, spool->output_name, &old,
		    AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0)
		return errno == ENOENT || fail_to_write(spool, error);
	return S_ISREG(old.st_mode) ||
	       error_set(error, "cannot replace %s: it is not a regular file", path);
}

static bool create_folder(struct spool *spool, struct error *error)
{
	char token[NAME_TOKEN_LENGTH + 1];

	if (!make_token(token, NAME_TOKEN_LENGTH, error))
		return false;
	snprintf(spool->name, sizeof(spool->name), "%.*s.spool-%s", LONGEST_STEM,
		 spool->output_name, token);
	if (mkdirat(spool->parent_fd, spool->name, 0700) == 0)
		spool->folder_fd = openat(spool->parent_fd, spool->name,
					  O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (spool->folder_fd < 0)
		return fail_to_write(spool, error);
	/* Tells a live spool from an abandoned one, on the file systems that have locks. */
	flock(spool->folder_fd, LOCK_EX | LOCK_NB);
	return true;
}

struct spool *spool_create(const char *output_path, uint32_t cpus, uint32_t page_size,
			   struct error *error)
{
	const uint32_t streams = STREAMS_PER_CPU * cpus;
	struct spool *spool =
		allocate(1, sizeof(*spool) + streams * sizeof(spool->streams[0]), error);

	if (!spool)
		return NULL;
	*spool = (struct spool){
		.sink = { take_pages },
		.output_path = output_path,
		.parent_fd = -1,
		.folder_fd = -1,
		.cpus = cpus,
		.page_size = page_size,
	};
	for (uint32_t i = 0; i < streams; i++)
		spool->streams[i].fd = -1;
	if (open_parent(spool, error) && create_folder(spool, error))
		return spool;
	spool_destroy(spool);
	return NULL;
}

void spool_destroy(struct spool *spool)
{
	if (!spool)
		return;
	for (uint32_t i = 0; i < STREAMS_PER_CPU * spool->cpus; i++)
		if (spool->streams[i].fd >= 0)
			close(spool->streams[i].fd);
	for (size_t i = 0; i < spool->files.count; i++) {
		if (spool->files.items[i])
			unlinkat(spool->folder_fd, spool->files.items[i], 0);
		free(spool->files.items[i]);
	}
	if (spool->folder_fd >= 0) {
		unlinkat(spool->parent_fd, spool->name, AT_REMOVEDIR);
		close(spool->folder_fd);
	}
	if (spool->parent_fd >= 0)
		close(spool->parent_fd);
	free(spool->files.items);
	free(spool);
}

bool spool_put(struct spool *spool, const char *name, struct text content, struct error *error)
{
	const int fd = create_file(spool, name, error);

	if (fd < 0)
		return false;
	if (!write_all(fd, content.data, content.length))
		fail_to_write(spool, error);
	close(fd);
	return !error->failed;
}

struct page_sink *spool_sink(struct spool *spool)
{
	return &spool->sink;
}

const struct page_stream *spool_streams(const struct spool *spool)
{
	return spool->streams;
}

int spool_open_output(struct spool *spool, uid_t owner, gid_t group, struct error *error)
{
	const int fd = create_file(spool, OUTPUT_PART, error);

	/* EPERM comes from file systems that have no owners, or that squash root. */
	if (fd < 0 || fchown(fd, owner, group) == 0 || errno == EPERM)
		return fd;
	error_set_errno(error, "cannot give %s to user %u", spool->output_path, owner);
	close(fd);
	return -1;
}

bool spool_commit_output(struct spool *spool, int fd, struct error *error)
{
	if (close(fd) != 0 ||
	    (!error->failed &&
	     renameat(spool->folder_fd, OUTPUT_PART, spool->parent_fd, spool->output_name) != 0))
		return fail_to_write(spool, error);
	return !error->failed;
}
