/*
 * Jobs that `record --graphics` timed with queries. The kernel may report the same work, and each
 * piece must count once. Its jobs on an engine stay, since they show who stood before whom there.
 * Its estimates yield to the measurements.
 */
#pragma once

#include "parser/timeline/timeline.h"

/* Our row waits so long after its job's end, for the kernel's to come first. */
#define KERNEL_JOB_DELAY (5 * NS_PER_MS)

struct measured_jobs *measured_jobs_create(struct timeline *timeline);
void measured_jobs_finish(struct measured_jobs *jobs);

/* The survey notes when each process's work was measured. */
void measured_jobs_survey(struct catalog *catalog, const struct job *job);
/* `job` has its times and its owner. `track` is "DEVICE: QUEUE". */
void measured_jobs_add(struct measured_jobs *jobs, struct job *job, const struct name *track);
/* Returns whether a job of the kernel's is to be handed over. */
bool measured_jobs_admit(struct measured_jobs *jobs, const struct job *job);
