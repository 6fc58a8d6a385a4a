/* Finds symbols for the call stacks that programs wrote as markers. */
#pragma once

#include "common/map.h"
#include "format/stack_tables.h"

/* Starts zeroed. */
struct marked_stacks {
	struct names texts;
	struct map modules; /* by build id */
	struct map seen;    /* by build id and address */
	ARRAY(struct marked_address) addresses;
};

/* Takes any marker as a program wrote it, and ignores those that are no stack. */
void marked_stacks_note(struct marked_stacks *stacks, struct text marker, struct error *error);
/* Adds their locations to the stack tables among the private option's `parts`, or adds tables. */
void marked_stacks_merge(const struct marked_stacks *stacks, struct buffer *parts);
void marked_stacks_finish(struct marked_stacks *stacks);
