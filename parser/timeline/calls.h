/*
 * Runs of calls of a hot function. A run's first call is marked when it happens. Its length and
 * count come later, perhaps from another thread, and make it a zone that stands apart.
 */
#pragma once

#include "parser/timeline/zones.h"

struct call_runs *call_runs_create(struct timeline *timeline);
/* Hands over the runs whose end never came, and frees the state. */
void call_runs_finish(struct call_runs *runs);

/* `id` names a run within its process. */
void call_run_begin(struct call_runs *runs, const struct zone_mark *mark, uint64_t id);
void call_run_end(struct call_runs *runs, const struct thread *reporter, uint64_t id,
		  int64_t length, uint32_t calls);
