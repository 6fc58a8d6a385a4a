/* Compares a late frame's stacks with the usual frames', to name the function that grew. */
#pragma once

#include "analysis/frames/verdicts/breakdown.h"

/* Zeroed where the evidence is thin. */
struct hot_function {
	const struct call_node *function; /* one of its calls, with its commonest line; or NULL */
	const struct call_node *caller;	  /* the program's own call above it, or NULL */
	double share;			  /* of the growth */
	enum work_kind work;
};

/* Adds the samples of a usual frame's breakdown. */
void usual_frame_learn_stacks(struct usual_frame *usual, const struct breakdown *breakdown);
/* Looks at the samples of all details that share this one's place, and run or wait as it does. */
struct hot_function hot_function_find(const struct breakdown *breakdown,
				      const struct usual_frame *usual, const struct share *detail);
