/*
 * Full names for the C++ functions that have no mangled one: inlined lambdas, and all else with
 * internal linkage. By its plain name, every lambda would be the one function "operator()".
 */
#pragma once

#include <elfutils/libdw.h>

#include "common/map.h"
#include "format/stack_tables.h"

/* Starts zeroed. */
struct scopes {
	struct map strings; /* by declaration, because finding its scopes takes a walk */
	struct arena arena;
};

/* Adds the function's name to the tables' strings; in C++, with all that it stands in. */
uint32_t scopes_name(struct scopes *scopes, Dwarf_Die *function, struct stack_tables *tables);
void scopes_finish(struct scopes *scopes);
