/* Where the functions of a stripped binary begin, from the index of its unwind tables. */
#pragma once

#include "symbols/binary.h"

/* Sets the `offsets` of the module's locations that have no name. */
void function_starts_find(struct stack_tables *tables, uint32_t module,
			  const struct binary *binary);
