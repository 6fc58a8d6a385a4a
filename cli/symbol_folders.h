/* The folders in which `--symbols` and `symbolize` look for names. */
#pragma once

#include "cli/options.h"
#include "format/stack_tables.h"

#define MOST_SYMBOL_FOLDERS 64

/* Starts zeroed, and needs no finishing. */
struct symbol_folders {
	struct stack_namer namer; /* usable once there is a folder */
	const char *paths[MOST_SYMBOL_FOLDERS];
	size_t count;
};

/* For an option whose field is a struct symbol_folders. */
int take_symbol_folder(const struct argument *argument);
/* Returns how many locations have gained a name or a line. */
size_t symbol_folders_search(const struct symbol_folders *folders, struct stack_tables *tables);
