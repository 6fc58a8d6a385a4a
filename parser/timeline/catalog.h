/*
 * What lasts from one pass over a file to the next: names, threads and facts. The first pass,
 * the survey, fills it in; so later passes know from their first row what the file says only at
 * its end. Calls that add knowledge do nothing after the survey.
 */
#pragma once

#include "common/cursor.h"
#include "common/map.h"
#include "parser/model.h"

#define THREAD_CACHE_SIZE 65536

/* How steadily one CPU's records come. Starts zeroed. */
struct cpu_pace {
	uint64_t records;
	int64_t first, last, longest_pause;
};

struct expected_fiber {
	const struct thread *runner;
	const struct name *name;
};

struct catalog {
	struct trace_facts facts;
	struct error *error;
	struct stack_namer *namer; /* or NULL */
	bool surveying;
	struct names names;
	size_t stack_bytes; /* what the stacks of samples take of them */
	struct arena arena;
	struct map kinds; /* by name */
	struct map fibers;
	ARRAY(struct expected_fiber) expected_fibers;
	struct map lives; /* by tid: the life that the pass has reached */
	uint64_t births;  /* so far in this pass */
	struct thread *cache[THREAD_CACHE_SIZE];
	ARRAY(int64_t) cpu_starts; /* each CPU's first record */
	ARRAY(struct gap) late_starts;
	int64_t all_cpus_from;	     /* the latest of their ends, or NO_TIME */
	struct cursor private_parts; /* of the option that our recorder writes; else empty */
	/* What the file adds to its records' times; NO_TIME if that varies. */
	int64_t clock_offset;
	struct map
		findings; /* what decoders learn in the survey, by their own keys; in the arena */

	/* Handed out when memory runs out, so that callers need no check. */
	struct thread *spare_thread;
	struct event_kind spare_kind;
};

/* `catalog` starts zeroed. */
void catalog_init(struct catalog *catalog, struct error *error);
void catalog_end_survey(struct catalog *catalog);
/* For a trace that has grown since. */
void catalog_resume_survey(struct catalog *catalog);
/* Gives a new catalog of a growing trace its totals, and the threads whose names came only once. */
void catalog_carry(struct catalog *to, const struct catalog *from);
void catalog_finish(struct catalog *catalog);

static inline const struct name *catalog_name(struct catalog *catalog, struct text text)
{
	return names_intern(&catalog->names, text, catalog->error);
}

/* The name that another catalog's has in this one. Accepts NULL. */
static inline const struct name *catalog_carry_name(struct catalog *to, const struct name *name)
{
	return name ? catalog_name(to, name_text(name)) : NULL;
}

/* The trace's time for a reading of CLOCK_MONOTONIC; NO_TIME if the records use another clock. */
int64_t catalog_monotonic_time(const struct catalog *catalog, uint64_t reading);

/* `system` may be empty. */
struct event_kind *catalog_kind(struct catalog *catalog, struct text system, struct text event);
/* Whether the survey met this event, in any system. */
bool catalog_has_event(const struct catalog *catalog, const char *event);
bool catalog_shows_linux_exits(const struct catalog *catalog);
/* Replaces what the thread's process said under that key. NULL stands for the host. */
void catalog_set_fact(struct catalog *catalog, const struct thread *thread, struct text key,
		      struct text value);
void catalog_add_death(struct catalog *catalog, const struct death *death);
/* A warning that was given before is dropped. */
void catalog_warn(struct catalog *catalog, const char *format, ...) PRINTF_LIKE(2);
