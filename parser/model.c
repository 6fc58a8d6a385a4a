#include "parser/model.h"

#include <inttypes.h>
#include <stdio.h>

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

static int64_t unrecorded_before(const struct trace_facts *facts, int64_t time)
{
	const struct unrecorded_time *times = facts->unrecorded.items;
	size_t low = 0, high = facts->unrecorded.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (times[middle].start < time)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low--)
		return 0;
	return times[low].before + MIN(time, times[low].end) - times[low].start;
}

int64_t recorded_time(const struct trace_facts *facts, const struct filter *filter, int64_t start,
		      int64_t end)
{
	start = MAX(start, filter->from);
	end = MIN(end, filter->to);
	if (end <= start)
		return 0;
	return end - start - (unrecorded_before(facts, end) - unrecorded_before(facts, start));
}

int64_t recorded_span(const struct trace_facts *facts, const struct filter *filter)
{
	return facts->events ? recorded_time(facts, filter, facts->start, facts->end) : 0;
}

int64_t unfinished_until(const struct trace_facts *facts, const struct thread *thread,
			 int64_t start)
{
	if (thread->left >= start && (thread->killed == NO_TIME || thread->left < thread->killed))
		return NO_TIME;
	return MAX(
		MIN(thread->killed == NO_TIME ? facts->end : thread->killed, facts->lossless_until),
		start);
}

int64_t unfinished_zone_length(const struct zone *zone)
{
	const int64_t killed = zone->thread->killed;

	return (killed == NO_TIME ? zone->end : MIN(MAX(killed, zone->start), zone->end)) -
	       zone->start;
}

bool filter_keeps_death(const struct filter *filter, const struct death *death)
{
	return death->time >= filter->from && death->time <= filter->to &&
	       filter_keeps_thread(filter, death->thread);
}

static const struct {
	const char *name;
	bool dumps_core;
} signals[] = {
	[1] = { "HUP", false },	  [2] = { "INT", false },   [3] = { "QUIT", true },
	[4] = { "ILL", true },	  [5] = { "TRAP", true },   [6] = { "ABRT", true },
	[7] = { "BUS", true },	  [8] = { "FPE", true },    [9] = { "KILL", false },
	[10] = { "USR1", false }, [11] = { "SEGV", true },  [12] = { "USR2", false },
	[13] = { "PIPE", false }, [14] = { "ALRM", false }, [15] = { "TERM", false },
	[24] = { "XCPU", true },  [25] = { "XFSZ", true },  [26] = { "VTALRM", false },
	[27] = { "PROF", false }, [29] = { "IO", false },   [30] = { "PWR", false },
	[31] = { "SYS", true },
};

struct label signal_name(uint32_t signal)
{
	struct label label;

	if (signal < ARRAY_SIZE(signals) && signals[signal].name)
		snprintf(label.text, sizeof(label.text), "SIG%s", signals[signal].name);
	else
		snprintf(label.text, sizeof(label.text), "signal %" PRIu32, signal);
	return label;
}

bool signal_dumps_core(uint32_t signal)
{
	return signal < ARRAY_SIZE(signals) && signals[signal].dumps_core;
}

int64_t acquisition_wait(const struct acquisition *lock)
{
	if (lock->hides_wait)
		return NO_TIME;
	return wait_between(lock->start, lock->acquired == NO_TIME ? lock->end : lock->acquired);
}

int64_t acquisition_hold(const struct acquisition *lock)
{
	return wait_between(lock->acquired, lock->end);
}
