#include "symbols/processes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "symbols/files.h"
#include "symbols/jit_dump.h"

static struct binary *jit_of(struct processes *processes, struct process *process);

struct process *processes_get(struct processes *processes, uint32_t pid)
{
	struct process *process = map_get(&processes->by_pid, pid, 0);

	if (process)
		return process;
	process = allocate(1, sizeof(*process), processes->error);
	if (!process || !map_put(&processes->by_pid, pid, 0, process, processes->error)) {
		free(process);
		return NULL;
	}
	process->pid = pid;
	return process;
}

static void free_process(struct process *process)
{
	if (process)
		free(process->mappings.items);
	free(process);
}

void processes_remove(struct processes *processes, uint32_t pid)
{
	free_process(map_remove(&processes->by_pid, pid, 0));
}

void processes_finish(struct processes *processes)
{
	struct process *process;

	for (size_t position = 0; (process = map_next(&processes->by_pid, &position));)
		free_process(process);
	for (size_t i = 0; i < processes->binaries.count; i++) {
		binary_finish(processes->binaries.items[i]);
		free(processes->binaries.items[i]);
	}
	free(processes->binaries.items);
	map_finish(&processes->by_pid);
	map_finish(&processes->by_identity);
	names_finish(&processes->paths);
}

void processes_exec(struct processes *processes, uint32_t pid)
{
	struct process *process = processes_get(processes, pid);

	if (!process)
		return;
	process->mappings.count = 0;
	process->jit = NULL;
	process->runs_wine = false;
}

void processes_fork(struct processes *processes, uint32_t parent, uint32_t child)
{
	const struct process *from = map_get(&processes->by_pid, parent, 0);
	struct process *to = processes_get(processes, child);

	processes_exec(processes, child);
	if (!from || !to || !array_reserve(&to->mappings, from->mappings.count, processes->error))
		return;
	to->runs_wine = from->runs_wine;
	for (size_t i = 0; i < from->mappings.count; i++) {
		struct mapping mapping = from->mappings.items[i];

		if (mapping.is_anonymous)
			mapping.binary = NULL;
		to->mappings.items[to->mappings.count++] = mapping;
	}
}

static const struct name *keep_path(struct processes *processes, const char *path)
{
	return names_intern(&processes->paths, text_of(path), processes->error);
}

struct binary *processes_add_binary(struct processes *processes, enum module_kind kind,
				    const char *path)
{
	struct binary *binary = allocate(1, sizeof(*binary), processes->error);

	if (!binary || !array_extend(&processes->binaries, processes->error)) {
		free(binary);
		return NULL;
	}
	binary_init(binary, kind, keep_path(processes, path)->data);
	return processes->binaries.items[processes->binaries.count - 1] = binary;
}

/* A file that could not be opened for one process is tried again for the next. */
static struct binary *binary_for(struct processes *processes, const struct mapped_file *file)
{
	const bool is_narrow = file->start <= UINT32_MAX; /* which tells the two vdsos apart */
	const uint64_t place = (uint64_t)keep_path(processes, file->path)->index << 1 | is_narrow;
	const uint64_t version =
		file->build_id.text[0] ? text_hash(text_of(file->build_id.text)) : file->inode;
	struct binary *known = map_get(&processes->by_identity, place, version), *binary, opened;

	if (known && binary_is_intact(known))
		return known;
	binary_init(&opened, MODULE_UNREAD, keep_path(processes, file->path)->data);
	binary_open_mapped(&opened, file, processes->error);
	if (known && known->is_set_aside && binary_matches(known, opened.fd)) {
		known->origin = opened.origin;
		binary_finish(&opened);
		return known;
	}
	if (known && known->fd < 0 && !known->is_set_aside && opened.fd < 0) {
		binary_finish(&opened);
		return known;
	}
	binary = processes_add_binary(processes, MODULE_UNREAD, file->path);
	if (!binary) {
		binary_finish(&opened);
		return NULL;
	}
	*binary = opened;
	binary_spare_descriptors(binary);
	map_put(&processes->by_identity, place, version, binary, processes->error);
	return binary;
}

/* The first mapping that ends after the address. */
static size_t first_reaching(const struct process *process, uint64_t address)
{
	size_t low = 0, high = process->mappings.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (process->mappings.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void insert_mapping(struct process *process, struct mapping added, struct error *error)
{
	const size_t first = first_reaching(process, added.start), count = process->mappings.count;
	struct mapping pieces[3], *mappings;
	size_t end = first, piece_count = 0;

	if (!array_reserve(&process->mappings, count + 2, error))
		return;
	mappings = process->mappings.items;
	while (end < count && mappings[end].start < added.end)
		end++;
	if (end > first && mappings[first].start < added.start) {
		pieces[piece_count] = mappings[first];
		pieces[piece_count++].end = added.start;
	}
	pieces[piece_count++] = added;
	if (end > first && mappings[end - 1].end > added.end) {
		pieces[piece_count] = mappings[end - 1];
		pieces[piece_count].offset += added.end - mappings[end - 1].start;
		pieces[piece_count++].start = added.end;
	}
	memmove(mappings + first + piece_count, mappings + end, (count - end) * sizeof(*mappings));
	memcpy(mappings + first, pieces, piece_count * sizeof(*mappings));
	process->mappings.count = count - (end - first) + piece_count;
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_starts_with(text_of(path), text_of(prefixes[i])))
			return true;
	return path[0] != '/' && strcmp(path, "[vdso]") != 0;
}

static void copy_path(char path[static PATH_MAX], struct text text)
{
	const struct text mark = TEXT(" (deleted)");

	if (text.length > mark.length &&
	    text_equals(text_skip(text, text.length - mark.length), mark))
		text.length -= mark.length;
	snprintf(path, PATH_MAX, "%.*s", TEXT_ARGS(text));
}

void processes_map(struct processes *processes, const struct mapped_file *file)
{
	struct process *process = processes_get(processes, file->pid);
	struct mapping mapping = { file->start, file->end, file->offset, NULL, true };
	struct mapped_file named = *file;
	char path[PATH_MAX];

	if (!process || file->start >= file->end)
		return;
	copy_path(path, text_of(file->path));
	named.path = path;
	if (is_jit_dump(path) && jit_of(processes, process))
		jit_dump_open(process->jit, &named);
	if (!is_anonymous(path)) {
		mapping.binary = binary_for(processes, &named);
		/* Some JITs map their code twice, through a memfd. */
		mapping.is_anonymous = !mapping.binary || (mapping.binary->kind == MODULE_UNREAD &&
							   strncmp(path, "/memfd:", 7) == 0);
	}
	if (mapping.is_anonymous)
		mapping.binary = NULL;
	process->runs_wine |= strstr(path, "/ntdll.") != NULL;
	insert_mapping(process, mapping, processes->error);
}

/* Takes a line of /proc/PID/maps: "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". */
static bool take_maps_line(struct text *maps, struct mapped_file *file, char path[static PATH_MAX],
			   bool *is_code)
{
	struct text line, access, device;

	if (!text_take_line(maps, &line) || !text_take_hex(&line, &file->start) ||
	    !text_take(&line, TEXT("-")) || !text_take_hex(&line, &file->end) ||
	    !text_take(&line, TEXT(" ")) || !text_take_until(&line, ' ', &access) ||
	    !text_take_hex(&line, &file->offset) || !text_take(&line, TEXT(" ")) ||
	    !text_take_until(&line, ' ', &device) || !text_take_u64(&line, &file->inode))
		return false;
	*is_code = text_find(access, TEXT("x"));
	copy_path(path, text_trim(line));
	file->path = path;
	return true;
}

void processes_scan(struct processes *processes, uint32_t pid)
{
	struct mapped_file file = { .pid = pid };
	struct buffer storage;
	char path[PATH_MAX];
	struct text maps;
	bool is_code;

	buffer_init(&storage, processes->error);
	maps = read_process_file(pid, "maps", &storage);
	while (take_maps_line(&maps, &file, path, &is_code))
		if (is_code)
			processes_map(processes, &file);
	buffer_finish(&storage);
}

/* Wine maps a PE file's headers, but copies sections that are not aligned to pages in the file. */
static bool find_pe_image(struct processes *processes, uint32_t pid, struct mapping *mapping)
{
	struct mapped_file file = { .pid = pid }, headers = { 0 };
	char path[PATH_MAX], headers_path[PATH_MAX];
	struct binary *binary = NULL;
	struct buffer storage;
	struct text maps;
	bool is_code;

	buffer_init(&storage, processes->error);
	maps = read_process_file(pid, "maps", &storage);
	while (take_maps_line(&maps, &file, path, &is_code) && file.start < mapping->start) {
		if (file.inode && !file.offset) {
			headers = file;
			headers.path = memcpy(headers_path, path, strlen(path) + 1);
		}
	}
	buffer_finish(&storage);
	if (headers.path)
		binary = binary_for(processes, &headers);
	if (!binary || mapping->start - headers.start >= binary->pe.image_size)
		return false;
	mapping->binary = binary;
	mapping->offset = mapping->start - headers.start;
	return true;
}

/* The last number on the line of /proc/PID/status that has this key. */
static uint64_t status_number(struct text status, struct text key, uint64_t otherwise)
{
	uint64_t value = otherwise;

	for (struct text line; text_take_line(&status, &line);)
		if (text_take(&line, key))
			while (text_take(&line, TEXT("\t")))
				text_take_u64(&line, &value);
	return value;
}

/* A JIT names its map after its pid in its own namespace, and may write it only at exit. */
static struct binary *add_jit(struct processes *processes, uint32_t pid)
{
	struct binary *jit;
	struct buffer storage;
	struct text status;
	char path[64];

	buffer_init(&storage, processes->error);
	status = read_process_file(pid, "status", &storage);
	snprintf(path, sizeof(path), "perf-%" PRIu64 ".map",
		 status_number(status, TEXT("NSpid:"), pid));
	jit = processes_add_binary(processes, MODULE_JIT, path);
	if (jit) {
		jit->jit_owner = (uid_t)status_number(status, TEXT("Uid:"), processes->usual_owner);
		snprintf(path, sizeof(path), "/proc/%u/root/tmp", pid);
		if (caller_may_inspect(pid))
			jit->fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
		binary_spare_descriptors(jit);
	}
	buffer_finish(&storage);
	return jit;
}

static struct binary *jit_of(struct processes *processes, struct process *process)
{
	if (!process->jit)
		process->jit = add_jit(processes, process->pid);
	return process->jit;
}

static void identify_anonymous(struct processes *processes, struct process *process,
			       struct mapping *mapping)
{
	if (process->runs_wine && find_pe_image(processes, process->pid, mapping))
		return;
	mapping->binary = jit_of(processes, process);
	mapping->offset = mapping->start;
}

struct binary *processes_locate(struct processes *processes, uint32_t pid, uint64_t address,
				uint64_t *within)
{
	struct process *process = map_get(&processes->by_pid, pid, 0);
	const size_t index = process ? first_reaching(process, address) : 0;
	struct mapping *mapping;

	if (!process || index == process->mappings.count ||
	    address < process->mappings.items[index].start)
		return NULL;
	mapping = &process->mappings.items[index];
	if (!mapping->binary)
		identify_anonymous(processes, process, mapping);
	*within = address - mapping->start + mapping->offset;
	if (!mapping->is_anonymous)
		*within = binary_address(mapping->binary, *within);
	return mapping->binary;
}
