/* Whose threads a shared file may name, and what it calls the others. */
#pragma once

#include "common/map.h"
#include "parser/model.h"
#include "share/scrubber.h"

enum thread_role {
	ROLE_HIDDEN = 1,
	ROLE_KERNEL, /* it keeps its name */
	ROLE_KEPT,   /* it keeps its name, markers and stacks */
};

/* An argument of --keep. */
struct keep_rule {
	const char *pattern;
	bool has_matched;
};

/* Set the first four members; the rest starts zeroed. */
struct programs {
	const struct trace_facts *facts;
	struct scrubber *scrubber;
	struct keep_rule *rules;
	size_t rule_count;
	const struct thread
		*main_thread; /* of a process that is kept beside the command; or NULL */

	ARRAY(struct public_thread) threads; /* by index */
	struct map hidden;		     /* struct hidden_program, by its name */
	struct map hidden_threads;	     /* their names, by program and true name */
	struct names names;
	struct arena arena;
};

void programs_finish(struct programs *programs);

enum thread_role thread_role(struct programs *programs, const struct thread *thread);
/* Hidden programs are numbered in the order of these calls. It lasts as `programs` does. */
const struct name *public_name(struct programs *programs, const struct thread *thread);
/* A hidden thread that has this name, or NULL. It searches all threads. */
const struct thread *hidden_thread_named(struct programs *programs, struct text name);

/* Whether any rule matches, which it notes in them. */
bool keep_rules_match(struct programs *programs, const char *name, bool is_event);
