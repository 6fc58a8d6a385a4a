#include "parser/input.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"

/* Replaces a descriptor that cannot be read twice by a copy of what it gives. */
static bool copy_to_scratch(struct input *input, struct error *error)
{
	const int copy = scratch_open(error);

	if (copy < 0)
		return false;
	if (!copy_to_end(input->fd, copy))
		error_set_errno(error, "cannot copy it to a scratch file");
	close(input->fd);
	input->fd = copy;
	return !error->failed;
}

bool input_open(struct input *input, const char *path, struct error *error)
{
	struct stat status;

	*input = (struct input){
		.fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
	};
	if (input->fd < 0 || fstat(input->fd, &status) != 0)
		return error_set_errno(error, "cannot open it");
	if (S_ISDIR(status.st_mode))
		return error_set(error, "it is a folder, not a trace");
	if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
		return error_set(error, "it is a device or a terminal, not a trace");

	/* The kernel's own files, such as tracefs's `trace`, have contents but no size. */
	if ((!S_ISREG(status.st_mode) || status.st_size == 0) && !copy_to_scratch(input, error))
		return false;
	return input_map(input, error) && (input->size || error_set(error, "the file is empty"));
}

bool input_map(struct input *input, struct error *error)
{
	struct stat status;
	void *mapped;

	if (fstat(input->fd, &status) != 0)
		return error_set_errno(error, "cannot open it");
	input->size = (uint64_t)status.st_size;
	if (input->size == 0)
		return true;
	mapped = mmap(NULL, (size_t)MIN(input->size, SIZE_MAX), PROT_READ, MAP_PRIVATE, input->fd,
		      0);
	if (mapped == MAP_FAILED)
		return error_set_errno(error, "cannot map it");
	input->mapped = mapped;
	input->bytes = cursor_over(mapped, (size_t)input->size, false);
	return true;
}

void input_close(struct input *input)
{
	if (input->mapped)
		munmap(input->mapped, input->bytes.left);
	close_if_open(input->fd);
	*input = (struct input){ .fd = -1 };
}

ssize_t input_read(const struct input *input, void *data, size_t size, uint64_t offset)
{
	input_count_read(input, size);
	return read_at(input->fd, data, size, offset);
}

void input_count_read(const struct input *input, size_t size)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	if (input->progress) {
		pthread_mutex_lock(&lock);
		input->progress->done += size;
		input->progress->changed(input->progress);
		pthread_mutex_unlock(&lock);
	}
}

void input_forget(const struct input *input)
{
	madvise(input->mapped, input->bytes.left, MADV_DONTNEED);
}
