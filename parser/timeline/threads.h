/* Who each thread id is, at the point that a pass has reached. */
#pragma once

#include "parser/timeline/catalog.h"

struct thread_life {
	struct thread thread;
	const struct name *kernel_name;	  /* its latest, which a given name hides */
	struct thread_life *first, *next; /* the lives of this tid */
	uint64_t birth;	    /* which of the pass's births began it; 0 if it was there before */
	bool active;	    /* records have named it, not only the file's tables */
	bool name_is_given; /* by its program, at more length than the kernel keeps */
	bool has_ended;
	bool pid_is_claimed; /* by a marker's text, which may be from another PID namespace */
};

void threads_init(struct catalog *catalog);
/* Goes back to the trace's start. */
void threads_rewind(struct catalog *catalog);

/* A point in a pass. */
struct thread_position {
	size_t threads;
	uint64_t births;
};

struct thread_position threads_position(const struct catalog *catalog);
/* Goes back to a point that the survey has passed. */
void threads_rewind_to(struct catalog *catalog, struct thread_position position);
struct thread *threads_find(struct catalog *catalog, int32_t tid);

/* NULL unless the thread was asked for lately. It has no side effects. */
static inline struct thread *thread_if_familiar(const struct catalog *catalog, int32_t tid)
{
	struct thread *cached = catalog->cache[(uint32_t)tid % THREAD_CACHE_SIZE];

	return cached && cached->tid == tid ? cached : NULL;
}

/* The thread that a record names. Never NULL. */
static inline struct thread *thread_of(struct catalog *catalog, int32_t tid)
{
	struct thread *thread = thread_if_familiar(catalog, tid);

	return thread ? thread : threads_find(catalog, tid);
}

/* From a table in the file's headers. `name` may be empty and `pid` NO_ID. Records override it. */
struct thread *thread_listed(struct catalog *catalog, int32_t tid, int32_t pid, struct text name);
/* The same for a growing trace, in or after a survey. It sets only what is unknown. */
void thread_fill_in(struct catalog *catalog, int32_t tid, int32_t pid, struct text name);
/* A new thread has this id from now on. */
struct thread *thread_born(struct catalog *catalog, int32_t tid);

/* What stands for a fiber of the runner's process. NULL on failure. */
struct thread *thread_add_fiber(struct catalog *catalog, const struct thread *runner,
				const struct name *name);

void thread_rename(struct catalog *catalog, struct thread *thread, struct text name);

static inline void thread_set_name(struct catalog *catalog, struct thread *thread, struct text name)
{
	if (catalog->surveying && thread->tid && name.length &&
	    !text_equals(name_text(thread->name), name))
		thread_rename(catalog, thread, name);
}

/* The kernel's names will not replace this one, until it is forgotten at an exec. */
void thread_give_name(struct catalog *catalog, struct thread *thread, struct text name);

void thread_forget_given_name(const struct catalog *catalog, struct thread *thread);

void thread_set_pid(struct catalog *catalog, struct thread *thread, int32_t pid);
/* Returns the process that a marker naming `pid` is about: the kernel's word wins, if it gave one.
 */
int32_t thread_claim_pid(struct catalog *catalog, struct thread *thread, int32_t pid);

/* It exits, or calls exec. */
void thread_leaves(const struct catalog *catalog, struct thread *thread, int64_t time);
/* It exits. */
void thread_ends(struct thread *thread);
/* As far as the survey has come. */
bool thread_has_ended(const struct thread *thread);
/* The thread that another catalog's is in this one. It must not have ended. */
struct thread *thread_carry(struct catalog *to, const struct thread *thread);
/* Carries those that live and that their programs have named. */
void threads_carry_named(struct catalog *to, const struct catalog *from);
/* Tells each thread what is known of its process. */
void threads_end_survey(struct catalog *catalog);
/* The id's last life, or NULL if the trace has none. */
const struct thread *thread_if_known(const struct catalog *catalog, int32_t tid);
