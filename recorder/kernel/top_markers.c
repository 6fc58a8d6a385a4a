/*
 * Before copy_trace_marker, a marker fires no trigger or event probe that can carry its text to
 * another instance, and the kernel refuses kprobes in its tracing code. So the probe sits on
 * vfs_write(), and a filter picks the writes to one file. Debian's kernels cannot name the members
 * of a struct file to a probe, so the one that tells files apart is found by trying.
 */
#include "recorder/kernel/top_markers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/file.h"

#define FILE_WORDS 24
/* No real write has this size. */
#define TRIAL_SIZE UINT64_C(0xfffe6d74)

/* The first two share their inode. The others share the rest: operations, and private data. */
enum trial {
	TOP_MARKER,
	TOP_MARKER_AGAIN,
	OWN_MARKER,
	TOP_SWITCH,
	TRIAL_COUNT
};

struct file_identity {
	uint32_t offset; /* in struct file */
	uint64_t value;
};

static bool write_probe_file(struct instance *instance, const char *file, const char *value,
			     struct error *error)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "events/%s/" PROBE_EVENT "/%s", instance->probe_system, file);
	return instance_write(instance, path, value, error);
}

static bool enable_probe(struct instance *instance, const char *field, uint64_t value,
			 struct error *error)
{
	char filter[64];

	snprintf(filter, sizeof(filter), "%s == 0x%" PRIx64, field, value);
	return write_probe_file(instance, "filter", filter, error) &&
	       write_probe_file(instance, "enable", "1", error);
}

/* The files are open for reading, so each write passes the probe and then fails. */
static void make_trial_writes(const struct instance *instance)
{
	const int fds[TRIAL_COUNT] = {
		[TOP_MARKER] = open_top_level_file("trace_marker", O_RDONLY),
		[TOP_MARKER_AGAIN] = open_top_level_file("trace_marker", O_RDONLY),
		[OWN_MARKER] = instance_open(instance, "trace_marker", O_RDONLY),
		[TOP_SWITCH] = open_top_level_file("tracing_on", O_RDONLY),
	};

	for (size_t i = 0; i < TRIAL_COUNT; i++)
		syscall(SYS_write, fds[i], NULL, (size_t)TRIAL_SIZE);
	for (size_t i = 0; i < TRIAL_COUNT; i++)
		close_if_open(fds[i]);
}

/* The trace has a line for each write, with " w0=0x... w1=0x...". */
static bool pick_word(const char *trace, uint32_t long_size, struct file_identity *identity)
{
	for (uint32_t word = 0; word < FILE_WORDS; word++) {
		uint64_t values[TRIAL_COUNT + 1];
		size_t count = 0;
		char key[16];

		snprintf(key, sizeof(key), " w%u=", word);
		for (const char *at = trace; count <= TRIAL_COUNT && (at = strstr(at, key));)
			values[count++] = strtoull(at += strlen(key), NULL, 16);
		if (count == TRIAL_COUNT && values[TOP_MARKER] == values[TOP_MARKER_AGAIN] &&
		    values[TOP_MARKER] != values[OWN_MARKER] &&
		    values[TOP_MARKER] != values[TOP_SWITCH] && values[TOP_MARKER] > UINT16_MAX) {
			*identity = (struct file_identity){ word * long_size, values[TOP_MARKER] };
			return true;
		}
	}
	return false;
}

static bool identify_file(struct instance *instance, uint32_t long_size,
			  struct file_identity *identity, struct error *error)
{
	struct buffer probe;
	char *trace = NULL;

	buffer_init(&probe, error);
	buffer_put(&probe, TEXT("vfs_write size=$arg3:u32"));
	for (uint32_t word = 0; word < FILE_WORDS; word++)
		buffer_printf(&probe, " w%u=+%u($arg1):x%u", word, word * long_size, 8 * long_size);
	buffer_put_char(&probe, '\0');
	if (!error->failed && instance_add_probe(instance, probe.start, error) &&
	    enable_probe(instance, "size", TRIAL_SIZE, error) &&
	    instance_write(instance, "tracing_on", "1", error)) {
		make_trial_writes(instance);
		instance_write(instance, "tracing_on", "0", error);
		trace = instance_read(instance, "trace", error);
		instance_write(instance, "trace", "", error);
	}
	if (trace && !pick_word(trace, long_size, identity))
		error_set(error, "a kprobe on vfs_write cannot tell trace_marker from other files");
	instance_remove_probe(instance);
	free(trace);
	buffer_finish(&probe);
	return !error->failed;
}

static bool add_probe(struct instance *instance, struct layout *layout, struct error *error)
{
	const struct kernel_event event = { .system = instance->probe_system, .name = PROBE_EVENT };
	struct file_identity identity = { 0 };
	char probe[128];

	if (!identify_file(instance, layout->long_size, &identity, error))
		return false;
	snprintf(probe, sizeof(probe),
		 "vfs_write file=+%u($arg1):x%u size=$arg3:u32 buf=+0($arg2):ustring",
		 identity.offset, 8 * layout->long_size);
	if (instance_add_probe(instance, probe, error) &&
	    enable_probe(instance, "file", identity.value, error) &&
	    layout_add_format(layout, instance, &event, error))
		return true;
	instance_remove_probe(instance);
	return false;
}

enum top_marker_way top_markers_prepare(struct instance *instance, struct layout *layout,
					struct error *why_missed)
{
	if (faccessat(instance->lock_fd, COPY_OPTION, W_OK, AT_EACCESS) == 0)
		return TOP_MARKERS_COPIED;
	if (instance->is_pooled) {
		error_set(why_missed, "on this kernel only root can capture them");
		return TOP_MARKERS_MISSED;
	}
	return add_probe(instance, layout, why_missed) ? TOP_MARKERS_PROBED : TOP_MARKERS_MISSED;
}

bool top_markers_start(struct instance *instance, enum top_marker_way way, struct error *error)
{
	return way != TOP_MARKERS_COPIED || instance_write(instance, COPY_OPTION, "1", error);
}
