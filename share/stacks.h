/* Builds new tables of stacks that hold only what the shared samples and markers refer to. */
#pragma once

#include "common/map.h"
#include "format/stack_tables.h"
#include "share/inventory.h"
#include "share/scrubber.h"

struct shared_stacks {
	struct stack_tables old, tables;
	/* By old index: the new one plus 1, or 0 if it is not copied yet. */
	uint32_t *modules, *locations, *nodes;
	struct map marked; /* old locations, by the hash of their build id and their address */
	struct scrubber *scrubber;
	struct inventory *inventory; /* or NULL */
};

void shared_stacks_init(struct shared_stacks *stacks, struct cursor parts,
			struct scrubber *scrubber, struct inventory *inventory);
/* Accepts zeroed stacks. */
void shared_stacks_finish(struct shared_stacks *stacks);

bool stack_is_of_kernel(const struct shared_stacks *stacks, uint32_t stack);
/* Returns the stack's number in the new tables. */
uint32_t shared_stacks_copy(struct shared_stacks *stacks, uint32_t stack);
/* If the scrubbed marker is a call stack, copies the names of its frames. */
void shared_stacks_copy_marked(struct shared_stacks *stacks, struct text marker);
void shared_stacks_put_parts(const struct shared_stacks *stacks, struct buffer *out);
