/*
 * tracemark_memory.h: allocations in named pools, their use over time, and what was never freed.
 * SPDX-License-Identifier: MIT
 *
 *	void *block = malloc(size);
 *	TRACEMARK_ALLOC("textures", block, size);
 *	...
 *	TRACEMARK_FREE("textures", block);
 *	free(block);
 *
 * An address is a pointer, or an integer no wider than one. NULL and 0 are ignored. These macros
 * allocate nothing, so they may stand in malloc() or operator new.
 */
#ifndef TRACEMARK_MEMORY_H
#define TRACEMARK_MEMORY_H

#include "tracemark_support.h"

/* After the allocation. TRACEMARK_STACK() of tracemark_stacks.h, just before, adds its stack. */
#define TRACEMARK_ALLOC(pool, address, size)                                                   \
	TRACEMARK_VERB(TRACEMARK_TAG_MEMORY, TRACEMARK_VERB_ALLOCATE, pool, "%llx %llu %d %s", \
		       TRACEMARK_ADDRESS(address), TRACEMARK_WIDE(size), __LINE__, __FILE__)

/* Before the free, or realloc(): after it, another thread may have the same address. */
#define TRACEMARK_FREE(pool, address)                                           \
	TRACEMARK_VERB(TRACEMARK_TAG_MEMORY, TRACEMARK_VERB_FREE, pool, "%llx", \
		       TRACEMARK_ADDRESS(address))

/* Every block of the pool is gone, as when an arena is reset. */
#define TRACEMARK_FREE_ALL(pool) \
	TRACEMARK_TAG(pool, "%c %c", TRACEMARK_TAG_MEMORY, TRACEMARK_VERB_FREE_ALL)

#endif /* TRACEMARK_MEMORY_H */
