/* Adds up stacks into each function's self and total weight. */
#pragma once

#include "parser/model.h"

struct stack_total {
	const struct name *stack; /* may be NULL */
	size_t self_end;	  /* where in its text the frame ends that gets the self time */
	int64_t weight;
	uint64_t samples;
};

struct function_total {
	const struct name *name;
	int64_t self, total; /* a function that recurses counts once */
	uint64_t self_samples;
	const struct stack_total *latest; /* that `total` includes */
};

/* Starts zeroed, and serves one group after another. */
struct function_totals {
	ARRAY(struct function_total) rows;
	ARRAY(uint32_t) row_by_name; /* one more than its place in `rows` */
	struct names names;
};

/* Leaves no rows, but keeps the names. */
void function_totals_clear(struct function_totals *totals);
/* The function's row, zeroed if it is new; or NULL. The address lasts until the next call. */
struct function_total *function_totals_row(struct function_totals *totals, struct text function,
					   struct error *error);
/* `to` may be NULL. */
void function_total_add(struct function_total *to, const struct function_total *from);
void function_totals_add_stack(struct function_totals *totals, const struct stack_total *stack,
			       struct error *error);
/* Greatest first. */
void function_totals_sort(struct function_totals *totals, bool by_total);
void function_totals_finish(struct function_totals *totals);
