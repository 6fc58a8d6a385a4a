/* Reads a Windows executable or DLL. The layouts are those of Microsoft's "PE Format". */
#pragma once

#include "symbols/binary.h"

/* Sets the kind, the segments and `pe`, if the binary's file is such a one. */
void pe_read_headers(struct binary *binary, struct error *error);
/* Up to `size` bytes of the image, as far as the file holds them in one section. */
struct cursor pe_read(const struct binary *binary, uint64_t address, void *storage, size_t size);

/* The PDB's path on the machine that linked the binary; empty if it names none. */
struct pdb_path {
	char text[512];
};

struct pdb_path pe_pdb_path(const struct binary *binary);

/* A row of .pdata: a function, or a part of one. */
struct pe_function {
	uint32_t start, end, unwind_info;
};

/* The last one that starts at or before the address; zeroed if there is none. */
struct pe_function pe_function_before(const struct binary *binary, uint64_t address);

/* `name` lasts for the call. Exports without a name, and forwarded ones, are left out. */
typedef void pe_export_visit(void *context, uint32_t address, struct text name);
void pe_visit_exports(const struct binary *binary, pe_export_visit *visit, void *context);
