/*
 * The call stack in a marker of tracemark_stacks.h, which the recorder finds symbols for and the
 * parser spells. Each names its own modules, so it can be read alone. See docs/markers.md.
 */
#pragma once

#include "format/marker_text.h"

/* The arguments begin with whom it is for: the innermost zone, or the next message or allocation.
 */
#define MARKED_STACK_MAX_FRAMES 128
#define MARKED_STACK_MAX_MODULES 26

struct marked_frame {
	struct text path, build_id; /* either may be empty */
	uint64_t address;	    /* as the file was linked, and inside the call */
};

struct marked_stack {
	size_t depth;
	struct marked_frame frames[MARKED_STACK_MAX_FRAMES]; /* innermost first */
};

/* From the marker's unescaped text and the arguments of its tag, which the stack borrows. */
bool marked_stack_parse(struct marked_stack *stack, struct text text, struct text arguments);
