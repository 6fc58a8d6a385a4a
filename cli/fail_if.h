/* --fail-if, for the commands that take it. */
#pragma once

#include "analysis/compare/fail_rules.h"
#include "cli/reading.h"

#define FAIL_IF_HELP                                                                    \
	"exit with 3 if it holds, or lacks whole data; as in 'p99>20ms', 'late>1%' or " \
	"'zone:physics.max>5ms'"

#define MAX_RULES 256

/* Starts zeroed. */
struct fail_if {
	struct fail_rule items[MAX_RULES];
	size_t count;
	uint32_t value_kinds;  /* that rules on values need measured */
	int64_t longest_frame; /* that no rule on a maximum objects to; or 0 */
};

/* Returns GO_ON, or the status to exit with. */
int fail_if_add(struct fail_if *rules, const struct command *command, const char *text,
		bool has_old_side);
/* These two say what fails, and return whether all pass. */
bool fail_if_check(const struct fail_if *rules, const struct measures *values,
		   const struct measures *changes, struct error *error);
bool fail_if_check_trace(const struct fail_if *rules, struct reading *reading);
