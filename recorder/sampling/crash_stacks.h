/*
 * The stacks of threads that crash, with no handler in the program: perf copies the registers and
 * the stack's top when the kernel delivers the fatal signal.
 */
#pragma once

#include "recorder/sampling/sampler.h"

struct crash_stacks;

/*
 * For a command or a process, with their descendants. Returns NULL if the kernel or our privilege
 * does not allow it. No failure of this is the recording's. The other calls accept NULL.
 */
struct crash_stacks *crash_stacks_create(struct sample_target target, uint32_t cpus,
					 struct loop *loop);
void crash_stacks_destroy(struct crash_stacks *crashes);

/* Call it on a timer, and before saving: a file must be opened while its process lives. */
void crash_stacks_drain(struct crash_stacks *crashes);
bool crash_stacks_has_any(const struct crash_stacks *crashes);
/* Resolves their symbols, adds their stacks to `tables`, and appends a part for each. */
void crash_stacks_put(struct crash_stacks *crashes, struct stack_tables *tables,
		      struct buffer *out);
