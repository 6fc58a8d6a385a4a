#include "recorder/kernel/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "recorder/token.h"

#define NAME_PREFIX "tracemark-"
#define POOL_PREFIX NAME_PREFIX "pool-"
#define NAME_TOKEN_LENGTH 8
#define DEFAULT_BUFFER_KB (16 * 1024)
#define SMALLEST_DEFAULT_KB 1024
#define LOCK_PATIENCE_MS 1000
/* A program lets go of its marker file at its next marker, which is seldom far. */
#define HOLDER_PATIENCE_MS 250
#define MOST_POOLED 16

/* While an instance that is off takes copies, writes to the top-level marker file fail. */
bool instance_stop(struct instance *instance, struct error *error)
{
	struct error absent = { 0 };

	instance_write(instance, COPY_OPTION, "0", &absent);
	return instance_write(instance, "tracing_on", "0", error);
}

static void set_name(struct instance *instance, const char *name)
{
	snprintf(instance->name, sizeof(instance->name), "%s", name);
	instance->is_pooled = text_starts_with(text_of(name), TEXT(POOL_PREFIX));
	for (size_t i = 0; i < sizeof(instance->name); i++)
		instance->probe_system[i] =
			(char)(instance->name[i] == '-' ? '_' : instance->name[i]);
}

/* Takes over `tracefs`. Fails if another process has the lock. */
static bool lock(struct instance *instance, struct tracefs_instance *tracefs)
{
	char *folder = tracefs ? tracefs_instance_get_dir(tracefs) : NULL;
	const int fd = folder ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	const bool locked = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
	const int cause = errno;

	tracefs_put_tracing_file(folder);
	if (locked) {
		set_name(instance, tracefs_instance_get_name(tracefs));
		instance->tracefs = tracefs;
		instance->lock_fd = fd;
		return true;
	}
	close_if_open(fd);
	tracefs_instance_free(tracefs);
	errno = cause;
	return false;
}

static void unlock(struct instance *instance)
{
	close(instance->lock_fd);
	tracefs_instance_free(instance->tracefs);
	instance->tracefs = NULL;
}

/* One by one, because the group's members may not write events/enable. */
static void disable_events(struct instance *instance)
{
	struct error ignored = { 0 };
	char *list = instance_read(instance, "set_event", &ignored), path[PATH_MAX];
	struct text rest = text_of(list ? list : ""), line, system;

	while (text_take_line(&rest, &line)) {
		if (text_take_until(&line, ':', &system)) {
			snprintf(path, sizeof(path), "events/%.*s/%.*s/enable", TEXT_ARGS(system),
				 TEXT_ARGS(line));
			instance_write(instance, path, "0", &ignored);
		}
	}
	free(list);
}

/* A recording always has an event enabled, and retire() leaves none. */
static bool is_retired(struct instance *instance)
{
	struct error ignored = { 0 };
	char *list = instance_read(instance, "set_event", &ignored);
	const bool is_empty = !list || !*list;

	free(list);
	return is_empty;
}

static void retire(struct instance *instance)
{
	struct error ignored = { 0 };

	instance_stop(instance, &ignored);
	disable_events(instance);
	instance_write(instance, "buffer_size_kb", "1", &ignored);
	instance_write(instance, "trace", "", &ignored);
}

bool instance_destroy(struct instance *instance)
{
	bool is_done = instance->is_pooled;

	if (!instance->tracefs)
		return true;
	instance_remove_probe(instance);
	if (instance->marker_fd > 0)
		close(instance->marker_fd);
	instance->marker_fd = 0;
	if (!instance->is_pooled)
		is_done = tracefs_instance_destroy(instance->tracefs) == 0;
	if ((instance->is_pooled || !is_done) && (instance->is_used || !is_retired(instance))) {
		retire(instance);
		for (int waited_ms = 0; !is_done && waited_ms < HOLDER_PATIENCE_MS;
		     waited_ms += 10) {
			usleep(10 * 1000);
			is_done = tracefs_instance_destroy(instance->tracefs) == 0;
		}
	}
	unlock(instance);
	return is_done;
}

/*
 * An instance is unlocked for a moment after it is made. So its maker shares a lock on the
 * folder of instances, and whoever judges an instance dead takes that lock alone.
 * Returns a descriptor to close, or -1 if the lock stays out of reach.
 */
static int lock_all_instances(int operation)
{
	const int fd = open_top_level_file("instances", O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return -1;
	for (int waited_ms = 0; waited_ms < LOCK_PATIENCE_MS; waited_ms++) {
		if (flock(fd, operation | LOCK_NB) == 0)
			return fd;
		usleep(1000);
	}
	close(fd);
	return -1;
}

static bool is_our_kind_of_name(const char *name)
{
	struct text rest = text_of(name);
	uint64_t pid;

	return text_take(&rest, TEXT(NAME_PREFIX)) && text_take_u64(&rest, &pid) &&
	       text_take(&rest, TEXT("-")) && is_token(rest.data, NAME_TOKEN_LENGTH);
}

static bool is_pool_name(const char *name)
{
	struct text rest = text_of(name);
	uint64_t number;

	return text_take(&rest, TEXT(POOL_PREFIX)) && text_take_u64(&rest, &number) && !rest.length;
}

bool instance_adopt(struct instance *instance, const char *name)
{
	if (!(is_our_kind_of_name(name) || is_pool_name(name)) ||
	    !lock(instance, tracefs_instance_alloc(NULL, name)))
		return false;
	if (is_retired(instance))
		instance_destroy(instance);
	return instance->tracefs;
}

bool instance_pool_exists(void)
{
	return tracefs_instance_exists(POOL_PREFIX "0");
}

static bool may_write(const char *file)
{
	char *path = tracefs_get_tracing_file(file);
	const bool may = path && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;

	tracefs_put_tracing_file(path);
	return may;
}

bool instance_is_permitted(void)
{
	struct error ignored = { 0 };

	return tracefs_reach(&ignored) &&
	       (may_write("instances") || may_write("instances/" POOL_PREFIX "0/tracing_on"));
}

static bool lock_pooled(struct instance *instance, int number)
{
	char name[sizeof(instance->name)];

	snprintf(name, sizeof(name), POOL_PREFIX "%d", number);
	return lock(instance, tracefs_instance_alloc(NULL, name));
}

/* Returns whether its recorder had no time to retire it. */
static bool destroy_stale(struct instance *stale)
{
	const bool was_abandoned = stale->tracefs && !is_retired(stale);

	instance_destroy(stale);
	return was_abandoned;
}

/* Unlike the id in the name, the lock tells of life across PID namespaces and reused ids. */
static int remove_if_stale(const char *name, void *count)
{
	const int guard = is_our_kind_of_name(name) ? lock_all_instances(LOCK_EX) : -1;
	struct instance stale = { 0 };

	if (guard >= 0) {
		lock(&stale, tracefs_instance_alloc(NULL, name));
		close(guard);
		*(size_t *)count += destroy_stale(&stale);
	}
	return 0;
}

size_t instance_remove_stale(void)
{
	size_t count = 0;

	tracefs_instances_walk(remove_if_stale, &count);
	for (int i = 0; i < MOST_POOLED; i++) {
		struct instance stale = { 0 };

		if (lock_pooled(&stale, i))
			count += destroy_stale(&stale);
	}
	return count;
}

/* Enough for a thread that writes markers flat out, but at most a 16th of memory in all. */
static uint64_t default_buffer_kb(void)
{
	const uint64_t memory_kb =
		(uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 1024;
	const uint64_t share = memory_kb / 16 / (uint64_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);

	return MAX(MIN(share, DEFAULT_BUFFER_KB), SMALLEST_DEFAULT_KB);
}

/* Until its first use, the top-level buffer's size reads "7 (expanded: 1408)". */
struct top_buffer {
	uint64_t kb;
	uint64_t promised_kb; /* 0 once the kernel takes it to have grown */
};

static struct top_buffer read_top_buffer(void)
{
	char *text = read_top_level_file("buffer_size_kb");
	struct text rest = text_of(text ? text : "");
	struct top_buffer buffer = { 0 };

	if (text_take_u64(&rest, &buffer.kb) && text_take(&rest, TEXT(" (expanded: ")))
		text_take_u64(&rest, &buffer.promised_kb);
	free(text);
	return buffer;
}

/*
 * Linux 6.1 takes the sizing of any instance for the top-level buffer's growth, which then never
 * happens, and the next tracer there loses events. So we grow it as the kernel would have.
 */
static void keep_top_buffers_promise(struct top_buffer before)
{
	const struct top_buffer after = read_top_buffer();

	if (before.promised_kb && !after.promised_kb && after.kb == before.kb)
		tracefs_instance_set_buffer_size(NULL, before.promised_kb, -1);
}

static bool configure(struct instance *instance, uint64_t buffer_kb, struct error *error)
{
	/* A new instance inherits the top one's options. Not every kernel has all of these. */
	static const char *const settings[][2] = {
		{ "buffer_percent", "10" },	   { "options/overwrite", "1" },
		{ "options/markers", "1" },	   { "options/record-cmd", "1" },
		{ "options/record-tgid", "1" },	   { "options/stacktrace", "0" },
		{ "options/userstacktrace", "0" },
	};
	struct error ignored = { 0 };
	const struct top_buffer top = read_top_buffer();
	char size[24];

	instance->buffer_kb = buffer_kb ? buffer_kb : default_buffer_kb();
	snprintf(size, sizeof(size), "%" PRIu64, instance->buffer_kb);
	if (!instance_write(instance, "tracing_on", "0", error) ||
	    !instance_write(instance, "trace_clock", "mono", error))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		instance_write(instance, settings[i][0], settings[i][1], &ignored);
	if (!instance_write(instance, "buffer_size_kb", size, &ignored))
		error_set_errno(error, "cannot get a buffer of %s kB for each CPU", size);
	keep_top_buffers_promise(top);
	return !error->failed;
}

bool tracefs_reach(struct error *error)
{
	static const char
		*folder; /* libtracefs leaks its answer if asked again about a closed one */

	if (!folder)
		folder = tracefs_tracing_dir();
	if (!folder) {
		errno = geteuid() == 0 ? ENODEV : EPERM;
		return error_set_errno(error, "tracefs is not mounted, and cannot be");
	}
	/* libtracefs cannot tell a folder that is closed to us from one that is absent. */
	return faccessat(AT_FDCWD, folder, X_OK, AT_EACCESS) == 0 ||
	       error_set_errno(error, "cannot open %s", folder);
}

/* Fails without an error if there is no pool for us. */
static bool take_from_pool(struct instance *instance, struct error *error)
{
	int busy = 0;

	for (int i = 0; i < MOST_POOLED; i++) {
		errno = 0;
		if (lock_pooled(instance, i)) {
			retire(instance);
			return true;
		}
		busy += errno == EWOULDBLOCK;
	}
	if (busy)
		error_set(error, "all %d instances of the tracing group are in use", busy);
	return false;
}

static bool make_anew(struct instance *instance, struct error *error)
{
	char token[NAME_TOKEN_LENGTH + 1], name[sizeof(instance->name)];
	int guard;

	if (!make_token(token, NAME_TOKEN_LENGTH, error))
		return false;
	snprintf(name, sizeof(name), NAME_PREFIX "%d-%s", getpid(), token);
	guard = lock_all_instances(LOCK_SH);
	if (!lock(instance, tracefs_instance_create(name)))
		error_set_errno(error, "cannot create an instance in %s", tracefs_tracing_dir());
	close_if_open(guard);
	return instance->tracefs;
}

bool instance_create(struct instance *instance, uint64_t buffer_kb, struct error *error)
{
	if (!tracefs_reach(error))
		return false;
	if ((geteuid() == 0 || !take_from_pool(instance, error)) && !error->failed)
		make_anew(instance, error);
	instance->is_used = true;
	return instance->tracefs && configure(instance, buffer_kb, error);
}
