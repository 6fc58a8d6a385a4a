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
	uint32_t value_kinds;			      /* that rules on values need measured */
	uint32_t percentiles[MAX_CHOSEN_PERCENTILES]; /* for a run's request */
	int64_t longest_frame; /* that no rule on a maximum objects to; or 0 */
	/* Of a single trace, between the last two calls below. */
	struct measures measures;
	struct run *run;
};

/* Returns GO_ON, or the status to exit with. */
int fail_if_add(struct fail_if *rules, const struct command *command, const char *text,
		bool has_old_side);
/* Says what fails, and returns whether all pass. */
bool fail_if_check(const struct fail_if *rules, const struct measures *values,
		   const struct measures *changes, struct error *error);
/* For a single trace: the first joins its next pass, and the second makes one if none has come. */
void fail_if_open_trace(struct fail_if *rules, struct reading *reading);
bool fail_if_check_trace(struct fail_if *rules, struct reading *reading, struct frames *frames);
