/* Finds the files that belong to a build id. A file with another id is never returned. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct debug_search {
	const char *path;     /* that the binary had */
	const char *build_id; /* in hexadecimal; nothing is found without one */
	const char *const *folders;
	size_t folder_count;
	int held_fd;	  /* a candidate that is already open, or -1; it stays the caller's */
	bool stays_local; /* no server is asked */
};

/*
 * Each returns a new descriptor, or -1. After the local places they ask the debuginfod servers
 * in $DEBUGINFOD_URLS, if there are any.
 */

/* A file with DWARF. */
int find_debug_file(const struct debug_search *search);
/* The file that a binary's .gnu_debuglink names. Without a build id, the checksum must match. */
int find_linked_file(const struct debug_search *search, const char *link, uint32_t checksum);
/* A file with a full symbol table, as is kept of a build without -g. No server is asked. */
int find_symbol_file(const struct debug_search *search);
/* What dwz took out of several debug files. */
int find_shared_debug_file(const struct debug_search *search);
/* A file with the code. */
int find_binary(const struct debug_search *search);
