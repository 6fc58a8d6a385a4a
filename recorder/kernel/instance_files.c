/* Reads and writes the files of an instance, and those of tracefs's top folder. */
#include "recorder/kernel/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/file.h"

int instance_open(const struct instance *instance, const char *file, int flags)
{
	return openat(instance->lock_fd, file, flags | O_CLOEXEC);
}

int instance_marker_file(struct instance *instance)
{
	if (instance->marker_fd <= 0)
		instance->marker_fd = instance_open(instance, "trace_marker", O_WRONLY);
	return instance->marker_fd;
}

bool instance_write(struct instance *instance, const char *file, const char *value,
		    struct error *error)
{
	/* libtracefs would print its own complaint, and lose the errno. */
	const int fd = instance_open(instance, file, O_WRONLY | O_TRUNC);
	const bool written = fd >= 0 && write_all(fd, value, strlen(value));

	if (!written)
		error_set_errno(error, "cannot write '%s' to tracefs's %s", value, file);
	close_if_open(fd);
	return written;
}

char *instance_read(struct instance *instance, const char *file, struct error *error)
{
	char *text = tracefs_instance_file_read(instance->tracefs, file, NULL);

	if (!text)
		error_set_errno(error, "cannot read tracefs's %s", file);
	return text;
}

char *read_top_level_file(const char *file)
{
	return tracefs_file_exists(NULL, file) ? tracefs_instance_file_read(NULL, file, NULL)
					       : NULL;
}

int open_top_level_file(const char *file, int flags)
{
	char *path = tracefs_get_tracing_file(file);
	const int fd = path ? open(path, flags | O_CLOEXEC) : -1;

	tracefs_put_tracing_file(path);
	return fd;
}

char *instance_stats(struct instance *instance, uint32_t cpu)
{
	struct error absent = { 0 };
	char path[64];

	snprintf(path, sizeof(path), "per_cpu/cpu%u/stats", cpu);
	return instance_read(instance, path, &absent);
}

uint64_t lost_in_stats(struct text stats)
{
	uint64_t total = 0, count;
	struct text line;

	while (text_take_line(&stats, &line))
		if ((text_take(&line, TEXT("overrun: ")) ||
		     text_take(&line, TEXT("dropped events: "))) &&
		    text_take_u64(&line, &count))
			total += count;
	return total;
}

uint64_t instance_lost_events(struct instance *instance, uint32_t cpu)
{
	char *stats = instance_stats(instance, cpu);
	const uint64_t lost = lost_in_stats(text_of(stats ? stats : ""));

	free(stats);
	return lost;
}

/* Truncating this file would remove everybody's probes. */
static bool write_probe_command(const char *command)
{
	const int fd = open_top_level_file("kprobe_events", O_WRONLY | O_APPEND);
	const bool written = fd >= 0 && write_all(fd, command, strlen(command));
	const int cause = errno;

	close_if_open(fd);
	errno = cause;
	return written;
}

bool instance_add_probe(struct instance *instance, const char *definition, struct error *error)
{
	char command[1024];

	snprintf(command, sizeof(command), "p:%s/" PROBE_EVENT " %s\n", instance->probe_system,
		 definition);
	return write_probe_command(command) || error_set_errno(error, "cannot add a kprobe");
}

void instance_remove_probe(struct instance *instance)
{
	struct error absent = { 0 };
	char text[128];

	snprintf(text, sizeof(text), "events/%s/" PROBE_EVENT "/enable", instance->probe_system);
	if (!instance_write(instance, text, "0", &absent))
		return;
	snprintf(text, sizeof(text), "-:%s/" PROBE_EVENT "\n", instance->probe_system);
	write_probe_command(text);
}
