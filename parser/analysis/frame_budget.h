/* How long a frame may take. docs/frames.md gives these rules in words. */
#pragma once

#include "parser/analysis/frame_store.h"

/* Sets the budget, what is late and what is usual. `given` is the user's budget, or 0. */
void frame_budget_set(struct frame_store *store, struct set_facts *set, int64_t given);
