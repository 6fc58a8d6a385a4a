/*
 * A file of code. It is held open from when it was mapped, so that it can be read after it is
 * deleted. Where descriptors run short it is closed, and sought again when it is needed.
 */
#pragma once

#include <elfutils/libdw.h>
#include <sys/stat.h>

#include "format/pe_identity.h"
#include "format/stack_tables.h"

/* In hexadecimal; empty if unknown. */
struct build_id {
	char text[2 * 32 + 1];
};

/* Executable memory, as the kernel reports it. */
struct mapped_file {
	uint32_t pid;
	uint64_t start, end, offset;
	const char *path;
	/* The file is known by its build id if there is one, else by the other two. */
	struct build_id build_id;
	uint64_t inode;
	int64_t age_ns; /* how long ago it was mapped */
};

struct segment {
	uint64_t offset, size, address;
};

struct pe_range {
	uint32_t address, size;
};

struct pe_headers {
	struct pe_identity identity;
	uint32_t image_size;
	bool is_x86_64;
	bool may_have_names; /* a symbol table, DWARF, or a link to a file with those */
	struct pe_range exports, functions, debug;
	uint64_t debug_offset; /* where the file has `debug` */
};

struct binary {
	enum module_kind kind;
	const char *path; /* as its process knew it; borrowed */
	struct build_id build_id;
	int fd;	      /* or -1. For a JIT, its process's /tmp, or -1 for ours */
	int debug_fd; /* a debug file in its process's mount namespace, a JIT's dump, or -1 */
	struct stat status;
	struct mapped_file origin; /* its latest mapping */
	bool is_set_aside;	   /* closed for lack of descriptors */
	ARRAY(struct segment) segments;
	uint64_t entry; /* of ELF */
	struct pe_headers pe;
	bool is_wine;		 /* either half of its ntdll */
	uint32_t callback_start; /* in the Windows half; 0 until it has been sought */
	uid_t jit_owner;

	bool has_module;
	uint32_t module; /* its row in the tables, once it has been sampled */

	/* For unwinding, loaded when first needed. */
	bool has_loaded_cfi;
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_CFI *eh_frame;
};

struct build_id build_id_of_bytes(const void *bytes, size_t size);
struct build_id build_id_of_file(int fd);
/* Whether a file still has this size and time of change. */
bool file_is_unchanged(int fd, const struct stat *before);
bool find_section(Elf *elf, const char *wanted, GElf_Shdr *header);
/* Whether an ELF file has this section, with its contents. */
bool file_has_section(int fd, const char *name);

void binary_init(struct binary *binary, enum module_kind kind, const char *path);
/* Takes over `fd`, and sets the kind to ELF or PE if the file is either. Accepts -1. */
void binary_adopt(struct binary *binary, int fd, struct error *error);
/* Adopts the very file that was mapped, if it can be found. */
void binary_open_mapped(struct binary *binary, const struct mapped_file *file, struct error *error);
void binary_finish(struct binary *binary);

/* Opens it again, if it was set aside and can still be found. */
void binary_reopen(struct binary *binary);
/* Sets it aside if descriptors are short. One that has been sampled is kept for longer. */
void binary_spare_descriptors(struct binary *binary);
/* Whether `fd` is open on the contents that the binary had. */
bool binary_matches(const struct binary *binary, int fd);
/* Whether it is open, and has not been overwritten since. */
bool binary_is_intact(const struct binary *binary);
/* What the module's kind calls the address of this offset in the file. */
uint64_t binary_address(const struct binary *binary, uint64_t offset);
/* How to unwind from an address, for free(); or NULL. It lasts as long as the binary. */
Dwarf_Frame *binary_unwind_rules(struct binary *binary, uint64_t address);
