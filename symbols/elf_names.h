/* Functions, files and lines from one ELF file and its debug file. Use it through lookup.h. */
#pragma once

#include "format/stack_tables.h"
#include "symbols/debug_files.h"

struct elf_names;

/* Borrows its arguments. NULL if the file cannot be read. */
struct elf_names *elf_names_open(int fd, const struct debug_search *search,
				 struct stack_tables *tables);
void elf_names_close(struct elf_names *names);
/* Whether none of the files has been written to since it was opened. */
bool elf_names_is_intact(const struct elf_names *names);
/* Where the section .text lies. False for a file without DWARF. */
bool elf_names_text(struct elf_names *names, uint64_t *start, uint64_t *size);
/* Gives the frames at an address, outermost first, and returns their number. Fastest in order. */
size_t elf_names_find(struct elf_names *names, uint64_t address,
		      struct stack_frame frames[static MAX_INLINED_FRAMES]);

/* Adds a symbol's name to the tables' strings; demangled, if it is C++ or Rust. */
uint32_t function_string(struct stack_tables *tables, struct text symbol);
