/* Turns samples into numbered stacks as they arrive. Its memory follows the distinct ones. */
#pragma once

#include "symbols/processes.h"
#include "symbols/wine_calls.h"

/* What perf gives for one sample. */
struct raw_stack {
	uint32_t pid;
	uint64_t ip;		 /* exact, where the chain's first entry may have skidded */
	struct cursor chain;	 /* PERF_SAMPLE_CALLCHAIN's entries */
	struct cursor registers; /* empty unless the user's stack is to be unwound */
	struct cursor memory;
	bool is_32_bit, is_wait;
	struct wine_call wine; /* empty unless the kernel copied it with the sample */
};

struct stacks {
	struct stack_tables tables;
	struct processes processes;
	struct binary *kernel, *unknown;
	struct map places; /* by module and address */
	struct map nodes;  /* by caller and location */
	struct arena arena;
	size_t chain_limit;   /* the most frames that the kernel puts in a chain */
	bool reads_wine_late; /* so samples should be added soon after they are taken */
};

/* `stacks` must not be moved afterwards. */
bool stacks_init(struct stacks *stacks, uid_t usual_owner, struct error *error);
/* Accepts zeroed stacks. */
void stacks_finish(struct stacks *stacks);

/* Returns the stack's number. A truncated one lacks its outer frames. */
uint32_t stacks_add(struct stacks *stacks, const struct raw_stack *raw, bool *truncated);
/* Finds or adds the stack in which `caller` has called a location. */
uint32_t stacks_node_for(struct stacks *stacks, uint32_t caller, uint32_t location);
/* Names the locations that have no name yet. No stack may be added afterwards. */
void stacks_resolve(struct stacks *stacks);
