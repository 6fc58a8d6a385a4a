/* The user's own demangler: a filter like c++filt, which prints a line for each that it reads. */
#pragma once

#include "format/stack_tables.h"

#define DEMANGLER_HELP \
	"pass functions' names through this filter; it is run without a shell, and prints a line for each"

struct demangler {
	const char *command; /* words, which quotes may group; NULL if there is none */
	char **environment;  /* NULL for our own */
	int patience_ms;     /* for its next output; 0 for the usual */
};

/* Whether it runs, and answers one line with one. */
bool demangler_check(const struct demangler *demangler, struct error *why);
/*
 * Gives it the names of all functions outside the kernel, as the calling user and without a shell.
 * Returns how many it changed. If it fails, it sets `why` and changes none.
 */
size_t demangler_apply(const struct demangler *demangler, struct stack_tables *tables,
		       struct error *why);
