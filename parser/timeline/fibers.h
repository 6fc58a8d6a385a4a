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
/* Hands over the runs that the trace's end cuts off, and frees the state. */
void fibers_finish(struct timeline *timeline);

/* The fiber that the thread runs, and the one that it ran last. Either may be NULL. */
const struct thread *fiber_running_on(const struct fibers *fibers, const struct thread *thread);
const struct thread *fiber_last_on(const struct fibers *fibers, const struct thread *thread);

/* For how long, until `time`, a fiber has been switched out; or a thread has been in fibers. */
int64_t fibers_time_away(const struct fibers *fibers, const struct thread *owner, int64_t time);
