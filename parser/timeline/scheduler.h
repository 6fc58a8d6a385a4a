/* Turns switches and wakeups into stays on CPUs and stretches in states. */
#pragma once

#include "parser/timeline/timeline.h"

struct scheduler *scheduler_create(struct timeline *timeline);
/* Hands over what the trace's end cuts off, and frees the scheduler. */
void scheduler_finish(struct scheduler *scheduler);

void scheduler_switch(struct scheduler *scheduler, const struct context_switch *change);
/* A second report of the same wakeup is harmless. */
void scheduler_wakeup(struct scheduler *scheduler, const struct wakeup *wakeup);
void scheduler_gap(struct scheduler *scheduler, const struct gap *gap);
void scheduler_prefetch(const struct scheduler *scheduler, const struct thread *const *threads,
			size_t count);
