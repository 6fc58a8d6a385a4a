/*
 * Names JIT code by what was at its address at the time. A JIT buffers its dump, so this cannot be
 * known as samples come: their stacks are exchanged for the right ones at the end.
 */
#pragma once

#include "symbols/stacks.h"

/* What one sampled address held from some time on. */
struct jit_version {
	uint32_t location, order;
	int64_t time;
	const struct name *function;
};

struct jit_history {
	struct stacks *stacks;
	ARRAY(struct jit_version) versions; /* by location, then by time */
	struct names functions;
	struct map named; /* by a sampled location and a function: the location of that name */
	struct map taken; /* the sampled locations that have been given a name themselves */
	struct arena arena;
};

/* Reads the JITs' dumps. Returns whether they have any code that a stack goes through. */
bool jit_history_init(struct jit_history *history, struct stacks *stacks);
void jit_history_finish(struct jit_history *history);

/* Returns the stack with the names of that time. Call it for every use, before stacks_resolve(). */
uint32_t jit_history_stack_at(struct jit_history *history, uint32_t stack, int64_t time);
