#include "recorder/saving/recover.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/units.h"
#include "format/dat_writer.h"
#include "recorder/kernel/drain.h"
#include "recorder/kernel/read_layout.h"
#include "recorder/token.h"
#include "symbols/files.h"
#include "symbols/resolve.h"

#define MOST_CPUS 8192

struct spool_entry {
	char name[NAME_MAX + 1];
	int64_t began; /* on the wall clock */
};

struct spool_list {
	ARRAY(struct spool_entry) entries;
};

/* An abandoned spool, opened. */
struct remains {
	struct spool spool;
	struct buffer head; /* which the layout points into */
	struct layout layout;
	bool is_from_this_boot;
};

static void put_boot_id(struct buffer *out)
{
	struct buffer id;

	buffer_init(&id, out->error);
	read_and_close(open_regular(AT_FDCWD, 0, "/proc/sys/kernel/random/boot_id"), &id);
	buffer_put(out, buffer_text(&id));
	buffer_finish(&id);
}

/* The key, the recorder's id, and then a byte for each format: whether its events stay whole. */
static bool store_privacy(struct spool *spool, struct error *error)
{
	const struct layout *layout = spool->layout;
	struct buffer bytes;

	buffer_init(&bytes, error);
	buffer_put_bytes(&bytes, &layout->privacy, sizeof(layout->privacy));
	for (size_t i = 0; i < layout->formats.count; i++)
		buffer_put_char(&bytes, (char)layout->formats.items[i].is_whole);
	spool_put(spool, "privacy", buffer_text(&bytes), error);
	buffer_finish(&bytes);
	return !error->failed;
}

bool recovery_prepare(struct spool *spool, const struct destination *destination,
		      const struct layout *layout, const struct instance *instance,
		      struct error *error)
{
	struct buffer text;

	if (!spool_create(spool, destination, error) || !spool_open_streams(spool, layout, error))
		return false;
	buffer_init(&text, error);
	buffer_printf(&text, "%u ", spool->layout->cpus);
	put_boot_id(&text);
	if (spool_put(spool, "machine", buffer_text(&text), error) && store_privacy(spool, error) &&
	    (!instance->tracefs || spool_put(spool, "instance", text_of(instance->name), error))) {
		buffer_clear(&text);
		dat_put_head(&text, spool->layout);
		spool_put(spool, "head", buffer_text(&text), error);
	}
	buffer_finish(&text);
	return !error->failed;
}

bool recovery_note_ring(struct spool *spool, struct error *error)
{
	return spool_put(spool, "ring", TEXT(""), error);
}

void recovery_store_parts(struct spool *spool, struct text parts)
{
	struct error ignored = { 0 };

	spool_put(spool, "parts", parts, &ignored);
}

void recovery_store_omissions(struct spool *spool, struct text parts)
{
	struct error ignored = { 0 };

	spool_put(spool, "omissions", parts, &ignored);
}

static int64_t modified_at(int folder_fd, const char *path)
{
	struct stat status;

	if (fstatat(folder_fd, path, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return 0;
	return status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
}

/* The name of the output that a spool of this name is for; empty if it is no spool. */
static struct text spool_stem(const char *name)
{
	const char *dot = strrchr(name, '.');
	struct text rest = text_of(dot ? dot : "");

	return text_take(&rest, TEXT(SPOOL_INFIX)) && is_token(rest.data, SPOOL_TOKEN_LENGTH)
		       ? text_between(name, dot)
		       : TEXT("");
}

static int compare_newest_first(const void *a, const void *b)
{
	const struct spool_entry *left = a, *right = b;

	return (left->began < right->began) - (left->began > right->began);
}

static bool list_spools(struct spool_list *list, const struct destination *destination,
			struct error *error)
{
	const int fd = openat(destination->folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;

	if (!folder)
		return error_set_errno(error, "cannot read the folder of %s", destination->path);
	for (const struct dirent *file; (file = readdir(folder));) {
		struct spool_entry *entry;
		char head[PATH_MAX];

		if (!spool_stem(file->d_name).length || !array_extend(&list->entries, error))
			continue;
		entry = &list->entries.items[list->entries.count - 1];
		snprintf(entry->name, sizeof(entry->name), "%s", file->d_name);
		snprintf(head, sizeof(head), "%s/head", file->d_name);
		entry->began = modified_at(fd, head);
	}
	closedir(folder);
	if (list->entries.count)
		qsort(list->entries.items, list->entries.count, sizeof(struct spool_entry),
		      compare_newest_first);
	return !error->failed;
}

static bool read_machine(struct remains *remains, struct error *error)
{
	struct buffer stored, boot_id;
	struct text rest;
	uint64_t cpus = 0;

	buffer_init(&stored, error);
	buffer_init(&boot_id, error);
	spool_get(&remains->spool, "machine", &stored);
	put_boot_id(&boot_id);
	rest = buffer_text(&stored);
	if (text_take_u64(&rest, &cpus) && text_take(&rest, TEXT(" ")) && cpus <= MOST_CPUS)
		remains->layout.cpus = (uint32_t)cpus;
	remains->is_from_this_boot = text_equals(rest, buffer_text(&boot_id));
	buffer_finish(&boot_id);
	buffer_finish(&stored);
	return remains->layout.cpus;
}

/* Without this file, everything is scrubbed. */
static bool read_privacy(struct remains *remains, struct error *error)
{
	struct layout *layout = &remains->layout;
	struct buffer bytes;

	buffer_init(&bytes, error);
	spool_get(&remains->spool, "privacy", &bytes);
	if (buffer_text(&bytes).length == sizeof(layout->privacy) + layout->formats.count) {
		memcpy(&layout->privacy, bytes.start, sizeof(layout->privacy));
		for (size_t i = 0; i < layout->formats.count; i++)
			layout->formats.items[i].is_whole =
				bytes.start[sizeof(layout->privacy) + i];
	} else {
		privacy_init(&layout->privacy, error);
	}
	buffer_finish(&bytes);
	return !error->failed;
}

static bool remains_open(struct remains *remains, const struct destination *destination,
			 const char *name, struct error *error)
{
	*remains = (struct remains){ 0 };
	buffer_init(&remains->head, error);
	if (!spool_adopt(&remains->spool, destination, name, error))
		return false;
	if (!spool_get(&remains->spool, "head", &remains->head) || !read_machine(remains, error) ||
	    !layout_from_head(&remains->layout, buffer_text(&remains->head), error))
		return error_set(error,
				 "%s holds no recording, or a damaged one; it can be deleted",
				 destination_sibling(destination, name).text);
	return read_privacy(remains, error) &&
	       spool_open_streams(&remains->spool, &remains->layout, error);
}

static void remains_close(struct remains *remains)
{
	spool_close(&remains->spool);
	layout_finish(&remains->layout);
	buffer_finish(&remains->head);
}

static bool drain_instance(struct remains *remains, struct instance *instance, struct error *error)
{
	struct loop loop = { 0 };
	struct drain *drain = NULL;

	if (instance_stop(instance, error) && loop_init(&loop, error))
		drain = drain_create(instance, &remains->layout, &remains->spool.sink, &loop,
				     error);
	if (drain)
		drain_to_end(drain, error);
	drain_destroy(drain);
	loop_finish(&loop);
	return !error->failed;
}

static void store_losses(struct remains *remains, struct instance *instance)
{
	struct error ignored = { 0 };
	struct buffer lost;

	buffer_init(&lost, &ignored);
	for (uint32_t cpu = 0; cpu < remains->layout.cpus; cpu++)
		buffer_put_bytes(&lost, &(uint64_t){ instance_lost_events(instance, cpu) },
				 sizeof(uint64_t));
	spool_put(&remains->spool, "lost", buffer_text(&lost), &ignored);
	buffer_finish(&lost);
}

/* `held` gets the instance's name if it could not be removed. */
static bool rescue(struct remains *remains, struct file_path *held, struct error *error)
{
	struct instance instance = { 0 };
	struct buffer name;

	buffer_init(&name, error);
	spool_get(&remains->spool, "instance", &name);
	buffer_put_char(&name, '\0');
	if (!error->failed && remains->is_from_this_boot && instance_adopt(&instance, name.start)) {
		if (drain_instance(remains, &instance, error)) {
			store_losses(remains, &instance);
			unlinkat(remains->spool.folder_fd, "instance", 0);
		}
		if (!instance_destroy(&instance))
			snprintf(held->text, sizeof(held->text), "%s", name.start);
	}
	buffer_finish(&name);
	return !error->failed;
}

void recovery_rescue_all(const struct destination *destination, void (*found)(const char *path))
{
	struct spool_list list = { 0 };
	struct error ignored = { 0 };

	list_spools(&list, destination, &ignored);
	for (size_t i = 0; i < list.entries.count; i++) {
		char *name = list.entries.items[i].name;
		struct error error = { 0 };
		struct remains remains;
		struct file_path held;

		if (remains_open(&remains, destination, name, &error)) {
			rescue(&remains, &held, &error);
			name[spool_stem(name).length] = '\0';
			found(destination_sibling(destination, name).text);
		}
		remains_close(&remains);
	}
	free(list.entries.items);
}

/* Only a CPU that is online has this folder. */
static bool is_online(uint32_t cpu)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/topology", cpu);
	return access(path, F_OK) == 0;
}

/* Ends with a gap each stream whose last records were not in the spool. */
static void mark_gaps(struct remains *remains, const struct recovery *recovery)
{
	struct spool *spool = &remains->spool;
	const uint32_t cpus = remains->layout.cpus;

	for (uint32_t cpu = 0; !recovery->has_kernels_part && cpu < cpus; cpu++)
		if (spool->streams[cpu].size || is_online(cpu))
			spool_cut_stream(spool, cpu);
	if (recovery->has_batches)
		spool_cut_stream(spool, BATCH_STREAM(cpus));
}

/* Only the kernel that was sampled can name its addresses, and the file must not hold them. */
static void name_kernel_frames(struct buffer *parts, bool is_same_kernel)
{
	const struct text stored = buffer_text(parts);
	struct stack_tables tables;

	stack_tables_init(&tables, parts->error);
	stack_tables_read_parts(&tables,
				cursor_over(stored.data, stored.length, HOST_IS_BIG_ENDIAN));
	if (is_same_kernel)
		resolve_kernel(&tables);
	forget_kernel_addresses(&tables);
	buffer_clear(parts);
	stack_tables_put_parts(&tables, parts);
	stack_tables_finish(&tables);
}

static void save_remains(struct remains *remains, enum placement placement,
			 struct recovery *recovery, struct error *error)
{
	const struct layout *layout = &remains->layout;
	struct recording recording = {
		.layout = layout,
		.streams = remains->spool.streams,
		.is_from_another_boot = !remains->is_from_this_boot,
	};
	struct buffer lost, parts, sites;

	buffer_init(&lost, error);
	buffer_init(&parts, error);
	buffer_init(&sites, error);
	spool_get(&remains->spool, "lost", &lost);
	spool_get(&remains->spool, "parts", &parts);
	recovery->has_batches = spool_get(&remains->spool, "sites", &sites);
	recovery->has_kernels_part = faccessat(remains->spool.folder_fd, "instance", F_OK, 0) != 0;
	recovery->has_samples = buffer_text(&parts).length;
	mark_gaps(remains, recovery);
	if (recovery->has_samples)
		name_kernel_frames(&parts, remains->is_from_this_boot);
	spool_get(&remains->spool, "omissions", &parts);
	recording.parts = buffer_text(&parts);
	recording.sites = buffer_text(&sites);
	if (buffer_text(&lost).length == layout->cpus * sizeof(uint64_t))
		recording.lost = (const void *)lost.start;
	assemble(&remains->spool, &recording, placement, &recovery->assembly, error);
	buffer_finish(&sites);
	buffer_finish(&parts);
	buffer_finish(&lost);
}

static void recover_one(const struct destination *destination, const struct spool_entry *entry,
			void (*report)(const struct recovery *recovery), struct error *error)
{
	/* The killed recorder would have replaced an older file, but not one made since. */
	const bool is_newest =
		modified_at(destination->folder_fd, destination->name) <= entry->began;
	struct recovery recovery = { 0 };
	struct remains remains;

	if (remains_open(&remains, destination, entry->name, error) &&
	    rescue(&remains, &recovery.held_instance, error)) {
		recovery.was_ring = faccessat(remains.spool.folder_fd, "ring", F_OK, 0) == 0;
		save_remains(&remains,
			     is_newest && !recovery.was_ring ? PLACE_OVER_OLDER
							     : PLACE_AS_RECOVERED,
			     &recovery, error);
	}
	if (*recovery.assembly.path.text) {
		spool_remove(&remains.spool);
		report(&recovery);
	}
	remains_close(&remains);
}

bool recover(const struct destination *destination, void (*report)(const struct recovery *recovery),
	     struct error *error)
{
	const struct text stem = { destination->name,
				   strnlen(destination->name, SPOOL_LONGEST_STEM) };
	struct spool_list list = { 0 };
	bool found = false;

	if (destination_check(destination, error))
		list_spools(&list, destination, error);
	for (size_t i = 0; i < list.entries.count; i++) {
		struct error failure = { 0 };

		if (!text_equals(spool_stem(list.entries.items[i].name), stem))
			continue;
		found = true;
		recover_one(destination, &list.entries.items[i], report, &failure);
		error_pass_on(&failure, error);
	}
	free(list.entries.items);
	if (!found)
		error_set(error, "nothing to recover: there is no folder %s" SPOOL_INFIX "*",
			  destination->path);
	return !error->failed;
}
