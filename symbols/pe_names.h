/* Functions, files and lines for a Windows module: from its PDB, its DWARF, or its exports. */
#pragma once

#include "symbols/binary.h"
#include "symbols/lookup.h"

/* `module` is the file that was mapped, or NULL to search for it. The lookup's `fd` is not used. */
void pe_names_find(const struct lookup *lookup, const struct binary *module,
		   struct stack_tables *tables);
