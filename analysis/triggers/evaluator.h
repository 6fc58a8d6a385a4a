/* Applies trigger rules to a recording while it is being made. Pages go in, and findings come out.
 */
#pragma once

#include "analysis/triggers/rules.h"
#include "parser/dat/growing.h"

/* Record these two, or a program that ends will seem to hang. */
#define EXIT_EVENT "sched:sched_process_exit"
#define EXEC_EVENT "sched:sched_process_exec"

enum trigger_finding_kind {
	FOUND_TRIGGER,
	/* These two have only the trigger's times. */
	FOUND_LAST_FRAME, /* the frame that began at `start` will never end, since its thread did */
	FOUND_DUMP,	  /* a process has been dying of a fault; it comes until that is gone */
};

struct trigger_finding {
	enum trigger_finding_kind kind;
	struct trigger trigger;
};

struct trigger_findings {
	ARRAY(struct trigger_finding) list;
	bool has_presents; /* in any slice so far */
};

struct evaluator;

/* `front` and `look_up` are as for a growing trace. Borrows the rules. NULL on failure. */
struct evaluator *evaluator_create(const struct trigger_rules *rules, struct text front,
				   struct thread_identity (*look_up)(int32_t tid),
				   struct error *error);
void evaluator_destroy(struct evaluator *evaluator);

void evaluator_add_page(struct evaluator *evaluator, uint32_t stream, struct text page);
/* Judges all up to `time`, and what is still under way then. The result lasts until the next. */
const struct trigger_findings *evaluator_advance(struct evaluator *evaluator, int64_t time,
						 struct text sites);
/* What a snapshot must know of the time before its pages. */
struct earlier_state *evaluator_earlier(struct evaluator *evaluator);
