/*
 * Which fiber each thread runs. A fiber is known by its name within a process, and has a struct
 * thread of its own, which owns its zones.
 */
#pragma once

#include "parser/timeline/timeline.h"

/* In the survey: the thread runs a fiber of that name. Its process may not be known yet. */
void fibers_expect(struct catalog *catalog, const struct thread *thread, const struct name *name);
void fibers_end_survey(struct catalog *catalog);

/* From `time` on the thread runs that fiber or, if `name` is NULL, none. Makes timeline->fibers. */
void fiber_switch(struct timeline *timeline, int64_t time, const struct thread *thread,
		  const struct name *name);
/* The fiber of that name in the thread's process; NULL on failure. Makes timeline->fibers. */
const struct thread *fiber_of(struct timeline *timeline, const struct thread *thread,
			      const struct name *name);
/* Hands over the runs that the trace's end cuts off, and frees the state. */
void fibers_finish(struct timeline *timeline);

/* The fiber that the thread runs, and the one that it ran last. Either may be NULL. */
const struct thread *fiber_running_on(const struct fibers *fibers, const struct thread *thread);
const struct thread *fiber_last_on(const struct fibers *fibers, const struct thread *thread);
/* The thread that runs the fiber, and since when; or NULL. */
const struct thread *fiber_host(const struct fibers *fibers, const struct thread *fiber,
				int64_t *since);

/*
 * For the new timeline of a growing trace. The first gives the fiber's counterpart there, where
 * `thread` is of its process; the second, after any zones, which fibers the living threads run.
 */
const struct thread *fiber_carry(struct timeline *to, const struct timeline *from,
				 const struct thread *fiber, const struct thread *thread);
void fibers_carry_runs(struct timeline *to, const struct timeline *from);

/* For how long, until `time`, a fiber has been switched out; or a thread has been in fibers. */
int64_t fibers_time_away(const struct fibers *fibers, const struct thread *owner, int64_t time);
