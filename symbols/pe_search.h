/* Finds the files of a Windows module. The search's `build_id` is its struct pe_identity. */
#pragma once

#include "symbols/debug_files.h"

/*
 * Each looks in the search's folders, which may be symbol stores, and then in the module's own.
 * It returns a new descriptor, or -1; never a file with another identity.
 */

/* `linked_path` is where the linker put it, or empty. */
int find_pdb(const struct debug_search *search, const char *linked_path);
/* The module itself; if there are several copies, one that was not stripped. */
int find_pe_module(const struct debug_search *search);
