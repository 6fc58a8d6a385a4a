/*
 * Where a program draws only on demand, time with nothing asked for is no frame. These find that
 * time between two edges. docs/frames.md has the rules.
 */
#pragma once

#include "parser/model.h"

/* Starts zeroed. */
struct frame_idle {
	int64_t total;
	int64_t from, until; /* the work before and after it ends and begins there */
};

/* Adds the next piece. */
void frame_idle_add(struct frame_idle *idle, int64_t start, int64_t end);

/* Since when each thread has been working towards a picture. Starts zeroed but for its error. */
struct flip_work {
	struct error *error;
	ARRAY(struct thread_work) threads;
	int64_t job_start, job_end; /* of the latest run of long GPU jobs */
};

/* The thread is one that asks for flips. */
void flip_work_add_flipper(struct flip_work *work, const struct thread *thread);
void flip_work_add_stretch(struct flip_work *work, const struct stretch *stretch);
void flip_work_add_job(struct flip_work *work, const struct job *job);
/* The idle time from the flip at `start` to this one, which `thread` asked for; it may be NULL. */
struct frame_idle flip_work_idle(const struct flip_work *work, int64_t start,
				 const struct flip *flip, const struct thread *thread);
void flip_work_finish(struct flip_work *work);
