#include "parser/model.h"

const char *thread_state_name(enum thread_state state)
{
	static const char *const names[] = {
		[STATE_UNKNOWN] = "",
		[STATE_RUNNING] = "running",
		[STATE_RUNNABLE] = "runnable",
		[STATE_SLEEPING] = "sleeping",
		[STATE_UNINTERRUPTIBLE] = "uninterruptible",
		[STATE_DEAD] = "dead",
	};

	return names[state];
}

const char *wake_source_name(enum wake_source source)
{
	static const char *const names[] = {
		[WAKE_UNKNOWN] = "",
		[WAKE_THREAD] = "thread",
		[WAKE_SOFT_INTERRUPT] = "softirq",
		[WAKE_HARD_INTERRUPT] = "hardirq",
	};

	return names[source];
}

const char *job_status_name(enum job_status status)
{
	static const char *const names[] = {
		[JOB_DONE] = "done",
		[JOB_PREEMPTED] = "preempted",
		[JOB_INCOMPLETE] = "incomplete",
	};

	return names[status];
}

const char *job_timing_name(enum job_timing timing)
{
	static const char *const names[] = {
		[TIMING_INFERRED] = "inferred",
		[TIMING_MEASURED] = "measured",
		[TIMING_ESTIMATED] = "estimated",
	};

	return names[timing];
}

static int64_t wait_between(int64_t from, int64_t to)
{
	return from == NO_TIME || to == NO_TIME ? NO_TIME : MAX(to - from, 0);
}

int64_t job_software_wait(const struct job *job)
{
	return job->resumed ? NO_TIME : wait_between(job->submit, job->run);
}

int64_t job_ring_wait(const struct job *job)
{
	return wait_between(job->run, job->start);
}
