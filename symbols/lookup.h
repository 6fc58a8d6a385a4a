/*
 * Looks addresses up in an ELF file, in a child process. libdw maps the files that it reads, so a
 * build that overwrites one of them kills the reader, and so may damaged debug information.
 */
#pragma once

#include "format/stack_tables.h"
#include "symbols/debug_files.h"

struct lookup {
	int fd;
	const struct debug_search *search;
	const uint64_t *addresses; /* fastest in order */
	size_t count;
	bool is_from_text; /* they are offsets in the section .text, of a file with DWARF */
	/* Gets the frames of address `index`, outermost first. Their strings are the tables'. */
	void (*take)(void *context, size_t index, const struct stack_frame *frames, size_t count);
	void *context;
};

/* Returns false, and has given no frames, if the reader died or a file changed under it. */
bool lookup_run(const struct lookup *lookup, struct stack_tables *tables);
