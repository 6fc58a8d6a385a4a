#include "recorder/kernel/drain.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"

#define WANTED_PIPE_SIZE (1024 * 1024)
/* Pipefuls from one CPU before the others get their turn. */
#define TURN_LENGTH 4

struct cpu_drain {
	struct watch watch;
	struct drain *drain;
	uint32_t cpu;
	int fd; /* -1 for a CPU that has never been online */
	bool is_watched;
};

struct drain {
	struct instance *instance;
	const struct layout *layout;
	struct page_sink *sink;
	struct loop *loop;
	int pipe[2];
	size_t pipe_size;
	bool is_paused;
	struct cpu_drain cpus[];
};

static bool means_nothing_to_read(int errnum)
{
	return errnum == EAGAIN || errnum == EINTR || errnum == ENODEV;
}

static bool pass_on(struct cpu_drain *cpu, ssize_t size, struct error *error)
{
	struct drain *drain = cpu->drain;

	if (size < 0 && !means_nothing_to_read(errno))
		return error_set_errno(error, "cannot read the buffer of CPU %u", cpu->cpu);
	return size > 0 &&
	       drain->sink->take(drain->sink, cpu->cpu, drain->pipe[0], (size_t)size, error);
}

/* These two return whether they moved anything. */

static bool move_full_pages(struct cpu_drain *cpu, struct error *error)
{
	const struct drain *drain = cpu->drain;

	return pass_on(cpu,
		       splice(cpu->fd, NULL, drain->pipe[1], NULL, drain->pipe_size,
			      SPLICE_F_MOVE | SPLICE_F_NONBLOCK),
		       error);
}

static bool move_partial_page(struct cpu_drain *cpu, char *page, struct error *error)
{
	const size_t page_size = cpu->drain->layout->page_size;
	ssize_t size;

	memset(page, 0, page_size);
	size = read(cpu->fd, page, page_size);
	if (size > 0)
		size = write_all(cpu->drain->pipe[1], page, page_size) ? (ssize_t)page_size : -1;
	return pass_on(cpu, size, error);
}

static bool take_turn(struct cpu_drain *cpu, struct error *error)
{
	int moves = 0;

	while (!cpu->drain->is_paused && moves < TURN_LENGTH && move_full_pages(cpu, error))
		moves++;
	return moves > 0;
}

/* Before Linux 6.1 one event makes a buffer readable. Rest until the timer, or we would spin. */
static void on_buffer_readable(struct watch *watch, struct error *error)
{
	struct cpu_drain *cpu = container_of(watch, struct cpu_drain, watch);

	if (!take_turn(cpu, error)) {
		loop_remove(cpu->drain->loop, cpu->fd);
		cpu->is_watched = false;
	}
}

/* Returns whether the CPU has a buffer, which it gets when it first comes online. */
static bool open_and_watch(struct cpu_drain *cpu, struct error *error)
{
	char path[64];

	if (cpu->fd < 0) {
		snprintf(path, sizeof(path), "per_cpu/cpu%u/trace_pipe_raw", cpu->cpu);
		cpu->fd = instance_open(cpu->drain->instance, path, O_RDONLY | O_NONBLOCK);
		if (cpu->fd < 0 && errno != ENODEV && errno != ENOENT)
			return error_set_errno(error, "cannot open tracefs's %s", path);
	}
	if (cpu->fd >= 0 && !cpu->is_watched)
		cpu->is_watched = loop_add(cpu->drain->loop, cpu->fd, &cpu->watch, error);
	return cpu->is_watched;
}

void drain_set_paused(struct drain *drain, bool is_paused)
{
	drain->is_paused = is_paused;
}

bool drain_full_pages(struct drain *drain, struct error *error)
{
	for (uint32_t i = 0; i < drain->layout->cpus && !error->failed; i++)
		if (open_and_watch(&drain->cpus[i], error))
			take_turn(&drain->cpus[i], error);
	return !error->failed;
}

/* Makes up to `most_rounds` of full pages and then a partly filled one. */
static bool empty_buffers(struct drain *drain, uint64_t most_pipefuls, uint64_t most_rounds,
			  struct error *error)
{
	char *page = allocate(1, drain->layout->page_size, error);

	for (uint32_t i = 0; page && i < drain->layout->cpus && !error->failed; i++) {
		struct cpu_drain *cpu = &drain->cpus[i];
		bool has_more = open_and_watch(cpu, error);

		for (uint64_t round = 0; has_more && round < most_rounds; round++) {
			for (uint64_t moves = 0;
			     moves < most_pipefuls && move_full_pages(cpu, error);)
				moves++;
			has_more = !error->failed && move_partial_page(cpu, page, error);
		}
	}
	free(page);
	return !error->failed;
}

/*
 * A busy CPU never runs dry, hence the limits. It takes two rounds because older kernels splice
 * nothing until the rest of a page that was read in part has been read too.
 */
bool drain_to_now(struct drain *drain, struct error *error)
{
	return empty_buffers(drain, drain->instance->buffer_kb * 1024 / drain->pipe_size + 2, 2,
			     error);
}

bool drain_to_end(struct drain *drain, struct error *error)
{
	return empty_buffers(drain, UINT64_MAX, UINT64_MAX, error);
}

static bool open_pipe(struct drain *drain, struct error *error)
{
	int size;

	if (pipe2(drain->pipe, O_CLOEXEC | O_NONBLOCK) != 0)
		return error_set_errno(error, "cannot create a pipe");
	fcntl(drain->pipe[1], F_SETPIPE_SZ, WANTED_PIPE_SIZE);
	size = fcntl(drain->pipe[1], F_GETPIPE_SZ);
	if (size < (int)drain->layout->page_size)
		return error_set(error, "cannot get a pipe that holds a page of the buffer");
	drain->pipe_size = (size_t)size - (size_t)size % drain->layout->page_size;
	return true;
}

struct drain *drain_create(struct instance *instance, const struct layout *layout,
			   struct page_sink *sink, struct loop *loop, struct error *error)
{
	struct drain *drain =
		allocate(1, sizeof(*drain) + layout->cpus * sizeof(drain->cpus[0]), error);

	if (!drain)
		return NULL;
	*drain = (struct drain){ instance, layout, sink, loop, .pipe = { -1, -1 } };
	for (uint32_t i = 0; i < layout->cpus; i++)
		drain->cpus[i] = (struct cpu_drain){ { on_buffer_readable }, drain, i, .fd = -1 };
	if (open_pipe(drain, error) && drain_full_pages(drain, error))
		return drain;
	drain_destroy(drain);
	return NULL;
}

void drain_destroy(struct drain *drain)
{
	if (!drain)
		return;
	for (uint32_t i = 0; i < drain->layout->cpus; i++)
		close_if_open(drain->cpus[i].fd);
	if (drain->pipe[0] >= 0) {
		close(drain->pipe[0]);
		close(drain->pipe[1]);
	}
	free(drain);
}
