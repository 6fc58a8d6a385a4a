/*
 * Runs LLVM's programs, which read PDB files and the DWARF of Windows modules. As programs they
 * stay optional, and a damaged file cannot harm us.
 */
#pragma once

#include <limits.h>

#include "common/buffer.h"

#define LLVM_SYMBOLIZER "llvm-symbolizer"
#define LLVM_DEMANGLER "llvm-undname"

/* Looks in $PATH, also for names that end in a version. */
bool llvm_tool_find(const char *name, char path[static PATH_MAX]);

struct llvm_run {
	const char *const *arguments; /* the tool's name first, and NULL last */
	struct text input;
	int fds[2]; /* stay open in it; each may be -1 */
};

/* Appends what it prints. It runs as the calling user. False if it is missing, or was killed. */
bool llvm_tool_run(const struct llvm_run *run, struct buffer *out);
