/* What is done to a recording's stacks as it is saved, before and after the search for symbols. */
#pragma once

#include "recorder/saving/save.h"

/* Rewrites the samples' pages, so that JIT code has the names of each sample's time. */
void rename_jit_samples(const struct recording *recording, struct error *error);
/*
 * Adds the crashes to the private option's `parts`, and runs the user's demangler on all names. If
 * that fails it sets `why`, and the recording is none the worse.
 */
void complete_stack_parts(const struct recording *recording, struct buffer *parts,
			  struct error *why);
