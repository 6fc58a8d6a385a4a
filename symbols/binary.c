#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "common/file.h"
#include "common/units.h"
#include "symbols/files.h"
#include "symbols/pe_file.h"

struct build_id build_id_of_bytes(const void *bytes, size_t size)
{
	struct build_id id = { "" };

	for (size_t i = 0; 2 * size < sizeof(id.text) && i < size; i++)
		snprintf(id.text + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
	return id;
}

/* Never mapped: a file that someone cuts short would then kill us. */
static Elf *begin_elf(int fd)
{
	elf_version(EV_CURRENT);
	return elf_begin(fd, ELF_C_READ, NULL);
}

struct build_id build_id_of_file(int fd)
{
	Elf *elf = begin_elf(fd);
	const void *bytes = NULL;
	const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	const struct build_id id = build_id_of_bytes(bytes, (size_t)MAX(size, 0));

	elf_end(elf);
	return id;
}

void binary_init(struct binary *binary, enum module_kind kind, const char *path)
{
	*binary = (struct binary){ .kind = kind, .path = path, .fd = -1, .debug_fd = -1 };
}

static void add_segment(struct binary *binary, struct segment segment, struct error *error)
{
	struct segment *slot = array_push(&binary->segments, error);

	if (slot)
		*slot = segment;
}

static bool read_elf(struct binary *binary, struct error *error)
{
	Elf *elf = begin_elf(binary->fd);
	GElf_Ehdr header;
	GElf_Phdr segment;

	if (gelf_getehdr(elf, &header)) {
		binary->kind = MODULE_ELF;
		binary->entry = header.e_entry;
		binary->build_id = build_id_of_file(binary->fd);
		for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
			if (segment.p_type == PT_LOAD)
				add_segment(binary,
					    (struct segment){ segment.p_offset, segment.p_filesz,
							      segment.p_vaddr },
					    error);
	}
	elf_end(elf);
	return binary->kind == MODULE_ELF;
}

void binary_adopt(struct binary *binary, int fd, struct error *error)
{
	binary->fd = fd;
	if (fd >= 0 && fstat(fd, &binary->status) == 0 && !read_elf(binary, error))
		pe_read_headers(binary, error);
}

static int64_t ns_of(struct timespec time)
{
	return MIN(MAX(time.tv_sec, 0), INT64_MAX / NS_PER_S - 1) * NS_PER_S + time.tv_nsec;
}

/* An inode's number is soon used again, so a file written since the mapping is another. */
static bool is_mapped_file(int fd, const struct mapped_file *file)
{
	struct timespec now;
	struct stat status;

	if (file->build_id.text[0])
		return strcmp(build_id_of_file(fd).text, file->build_id.text) == 0;
	clock_gettime(CLOCK_REALTIME, &now);
	return fstat(fd, &status) == 0 && status.st_ino == file->inode &&
	       MIN(ns_of(status.st_mtim), ns_of(status.st_ctim)) <= ns_of(now) - file->age_ns;
}

static int keep_if_mapped(int fd, const struct mapped_file *file)
{
	if (fd < 0 || is_mapped_file(fd, file))
		return fd;
	close(fd);
	return -1;
}

/* The kernel vouches for map_files and exe. A path may have been turned elsewhere since. */
static int find_through_process(const struct mapped_file *file)
{
	int fd = keep_if_mapped(open_as_caller("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, file->pid,
					       file->start, file->end),
				file);

	if (fd < 0)
		fd = keep_if_mapped(open_as_caller("/proc/%u/root%s", file->pid, file->path), file);
	return fd >= 0 ? fd : keep_if_mapped(open_as_caller("/proc/%u/exe", file->pid), file);
}

static int find_mapped_file(const struct mapped_file *file)
{
	const int fd = caller_may_inspect(file->pid) ? find_through_process(file) : -1;

	return fd >= 0 ? fd : keep_if_mapped(open_as_caller("%s", file->path), file);
}

/* The kernel gives every process of one word size the same vdso, so ours will do. */
static int copy_vdso(const struct mapped_file *file)
{
	const bool is_wide = file->start > UINT32_MAX;
	const unsigned long ours = getauxval(AT_SYSINFO_EHDR);
	const size_t size = (size_t)(file->end - file->start);
	int memory, fd = -1;
	char *image;

	if (!ours || is_wide != (sizeof(void *) == 8) || file->offset)
		return -1;
	memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
	image = malloc(size);
	if (image && memory >= 0 && read_at(memory, image, size, ours) == (ssize_t)size)
		fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd >= 0)
		write_all(fd, image, size);
	free(image);
	close_if_open(memory);
	return fd;
}

/* The namespace may be gone by the time that symbols are wanted. */
static void open_foreign_debug_file(struct binary *binary, uint32_t pid)
{
	const char *id = binary->build_id.text;
	struct stat ours, theirs;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/ns/mnt", pid);
	if (*id && caller_may_inspect(pid) && stat(path, &theirs) == 0 &&
	    stat("/proc/self/ns/mnt", &ours) == 0 && ours.st_ino != theirs.st_ino)
		binary->debug_fd = open_as_caller(
			"/proc/%u/root/usr/lib/debug/.build-id/%.2s/%s.debug", pid, id, id + 2);
}

void binary_open_mapped(struct binary *binary, const struct mapped_file *file, struct error *error)
{
	binary->build_id = file->build_id;
	binary->is_wine =
		text_starts_with(text_after_last(text_of(file->path), '/'), TEXT("ntdll."));
	binary->origin = *file;
	binary->origin.path = binary->path;
	if (strcmp(file->path, "[vdso]") == 0)
		binary_adopt(binary, copy_vdso(file), error);
	else if (file->path[0] == '/')
		binary_adopt(binary, find_mapped_file(file), error);
	if (binary->kind == MODULE_UNREAD) {
		close_if_open(binary->fd);
		binary->fd = -1;
	}
	open_foreign_debug_file(binary, file->pid);
}

void binary_reopen(struct binary *binary)
{
	const int fd = binary->is_set_aside ? find_mapped_file(&binary->origin) : -1;

	if (fd >= 0 && binary_matches(binary, fd)) {
		binary->fd = fd;
		binary->is_set_aside = false;
	} else {
		close_if_open(fd);
	}
}

/* The kernel gives out the lowest free number, so a high one means that few are left. */
static bool is_scarce(int fd, rlim_t quarters)
{
	struct rlimit limit;

	return fd >= 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	       (rlim_t)fd >= limit.rlim_cur / 4 * quarters;
}

void binary_spare_descriptors(struct binary *binary)
{
	const rlim_t quarters = binary->has_module || binary->kind == MODULE_JIT ? 3 : 2;

	if (is_scarce(binary->debug_fd, quarters)) {
		close(binary->debug_fd);
		binary->debug_fd = -1;
	}
	/* The vdso's copy has no path to be found by. */
	if (!is_scarce(binary->fd, quarters) || binary->path[0] == '[')
		return;
	if (binary->elf)
		elf_cntl(binary->elf, ELF_C_FDDONE);
	close(binary->fd);
	binary->fd = -1;
	binary->is_set_aside = binary->kind != MODULE_JIT;
}

void binary_finish(struct binary *binary)
{
	if (binary->eh_frame)
		dwarf_cfi_end(binary->eh_frame);
	dwarf_end(binary->dwarf);
	elf_end(binary->elf);
	close_if_open(binary->fd);
	close_if_open(binary->debug_fd);
	free(binary->segments.items);
}

bool file_is_unchanged(int fd, const struct stat *before)
{
	struct stat now;

	return fstat(fd, &now) == 0 && now.st_size == before->st_size &&
	       ns_of(now.st_mtim) == ns_of(before->st_mtim);
}

bool binary_matches(const struct binary *binary, int fd)
{
	struct stat now;

	if (!binary->build_id.text[0])
		return file_is_unchanged(fd, &binary->status);
	return fstat(fd, &now) == 0 && now.st_size == binary->status.st_size &&
	       strcmp(build_id_of_file(fd).text, binary->build_id.text) == 0;
}

bool binary_is_intact(const struct binary *binary)
{
	return binary->fd >= 0 && binary_matches(binary, binary->fd);
}

uint64_t binary_address(const struct binary *binary, uint64_t offset)
{
	for (size_t i = 0; i < binary->segments.count; i++) {
		const struct segment *segment = &binary->segments.items[i];

		if (offset - segment->offset < segment->size)
			return offset - segment->offset + segment->address;
	}
	return offset;
}

bool find_section(Elf *elf, const char *wanted, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, header)
					   ? elf_strptr(elf, names, header->sh_name)
					   : NULL;

		if (name && strcmp(name, wanted) == 0)
			return true;
	}
	return false;
}

static bool has_section(Elf *elf, const char *name)
{
	GElf_Shdr header;

	return find_section(elf, name, &header) && header.sh_type != SHT_NOBITS;
}

bool file_has_section(int fd, const char *name)
{
	Elf *elf = begin_elf(fd);
	const bool found = has_section(elf, name);

	elf_end(elf);
	return found;
}

static void load_cfi(struct binary *binary)
{
	binary->has_loaded_cfi = true;
	if (binary->kind != MODULE_ELF || !binary_is_intact(binary))
		return;
	binary->elf = begin_elf(binary->fd);
	if (!binary->elf)
		return;
	binary->eh_frame = dwarf_getcfi_elf(binary->elf);
	/* Few files have this section, and libdw reads all their debug sections to get at it. */
	if (has_section(binary->elf, ".debug_frame"))
		binary->dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
}

Dwarf_Frame *binary_unwind_rules(struct binary *binary, uint64_t address)
{
	Dwarf_Frame *rules;

	if (!binary->has_loaded_cfi) {
		binary_reopen(binary);
		load_cfi(binary);
		binary_spare_descriptors(binary);
	}
	if (dwarf_cfi_addrframe(binary->eh_frame, address, &rules) == 0 ||
	    dwarf_cfi_addrframe(dwarf_getcfi(binary->dwarf), address, &rules) == 0)
		return rules;
	return NULL;
}
