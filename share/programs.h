/* Whose threads a shared file may name, and what it calls the others. */
#pragma once

#include "common/cursor.h"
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
	struct map launched;		     /* a set of process ids */
	struct map hidden, hidden_threads;   /* their numbers, by thread_key() */
	struct names names;
	struct arena arena;
};

/*
 * A snapshot, or a recording of markers alone, does not show the command's forks. But only what
 * the command started can have attached to its recorder. Call this before asking for any role.
 */
void programs_read_launched(struct programs *programs, struct cursor private_parts);
void programs_finish(struct programs *programs);

enum thread_role thread_role(struct programs *programs, const struct thread *thread);
/* Hidden programs are numbered in the order of these calls. It lasts as `programs` does. */
const struct name *public_name(struct programs *programs, const struct thread *thread);
/* A hidden thread that has this name, or NULL. It searches all threads. */
const struct thread *hidden_thread_named(struct programs *programs, struct text name);

/* Whether any rule matches, which it notes in them. */
bool keep_rules_match(struct programs *programs, const char *name, bool is_event);
