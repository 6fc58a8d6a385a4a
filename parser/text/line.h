/* The columns of one line of ftrace text, in the kernel's, trace-cmd's and atrace's layouts. */
#pragma once

#include "parser/model.h"

struct line {
	struct text comm; /* empty if unknown */
	int32_t tid, pid; /* the pid may be NO_ID */
	uint32_t cpu;
	enum wake_source context;
	int64_t time;
	struct text event, payload;
};

/* "COMM-TID (PID) [CPU] FLAGS SECONDS: EVENT: PAYLOAD", where the pid and flags may be absent. */
bool line_parse(struct text text, struct line *line);
/* "CPU:2 [LOST 15 EVENTS]" and its like. The count is 0 if it is not given. */
bool line_parse_loss(struct text text, uint32_t *cpu, uint64_t *count);
/* Whether it is something else that those tools print: a heading, a comment, a stack's frame. */
bool line_is_filler(struct text text);
/* Whether it would be an event but for its CPU's number, which it then gives. */
bool line_has_cpu_past_limit(struct text text, uint64_t *cpu);
