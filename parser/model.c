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
