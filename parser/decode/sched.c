/* Linux's context switches and wakeups. */
#include "parser/decode/decoders.h"
#include "parser/timeline/scheduler.h"

/*
 * prev_state's bits moved in Linux 4.14, and the bit for "preempted" many times before. These
 * keep their sense throughout. The one clash is 0x40, dead before and parked since; parked
 * threads are rare, and merely get no row until they wake.
 */
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_NO_LOAD 0x400 /* with the above, an idle kernel thread */
#define TASK_ANY_DEAD 0x70
#define TASK_ANY_SLEEP 0x8d

static enum thread_state state_from_bits(uint64_t bits)
{
	if (bits & TASK_UNINTERRUPTIBLE)
		return bits & TASK_NO_LOAD ? STATE_SLEEPING : STATE_UNINTERRUPTIBLE;
	if (bits & TASK_ANY_DEAD)
		return STATE_DEAD;
	return bits & TASK_ANY_SLEEP ? STATE_SLEEPING : STATE_RUNNABLE;
}

static enum thread_state state_from_letters(struct text letters)
{
	switch (letters.data[0]) {
	case 'R':
		return STATE_RUNNABLE;
	case 'D':
		return memchr(letters.data, 'N', letters.length) ? STATE_SLEEPING
								 : STATE_UNINTERRUPTIBLE;
	case 'X':
	case 'x':
	case 'Z':
		return STATE_DEAD;
	default:
		return STATE_SLEEPING;
	}
}

enum {
	PREV_COMM,
	PREV_PID,
	PREV_PRIO,
	PREV_STATE,
	NEXT_COMM,
	NEXT_PID,
	NEXT_PRIO
};

static void decode_switch(void *state, const struct event *event)
{
	struct timeline *timeline = event->timeline;
	struct thread *previous = event_thread(event, PREV_PID),
		      *next = event_thread(event, NEXT_PID);

	(void)state;
	if (timeline->catalog->surveying) {
		thread_set_name(timeline->catalog, previous, event_text(event, PREV_COMM));
		if (!next->name)
			thread_set_name(timeline->catalog, next, event_text(event, NEXT_COMM));
	} else {
		const struct text letters = event_text(event, PREV_STATE);
		const struct context_switch change = {
			.time = event->time,
			.cpu = event->cpu,
			.previous_state = letters.length && !is_digit(letters.data[0])
						  ? state_from_letters(letters)
						  : state_from_bits(event_u64(event, PREV_STATE)),
			.previous = previous,
			.next = next,
			.previous_priority = event_i32(event, PREV_PRIO),
			.next_priority = event_i32(event, NEXT_PRIO),
		};

		scheduler_switch(timeline->scheduler, &change);
	}
}

enum {
	WOKEN_COMM,
	WOKEN_PID,
	WOKEN_PRIO,
	WOKEN_CPU
};

static void decode_wakeup(void *state, const struct event *event)
{
	struct timeline *timeline = event->timeline;
	struct thread *woken = event_thread(event, WOKEN_PID);

	(void)state;
	if (timeline->scheduler) {
		const struct wakeup wakeup = {
			.time = event->time,
			.cpu = event->cpu,
			.target_cpu = event_u32(event, WOKEN_CPU),
			.thread = woken,
			.current = event->thread,
			.priority = event_i32(event, WOKEN_PRIO),
			.source = event->context,
		};

		scheduler_wakeup(timeline->scheduler, &wakeup);
	} else if (!woken->name) {
		thread_set_name(timeline->catalog, woken, event_text(event, WOKEN_COMM));
	}
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->catalog->surveying || timeline->scheduler;
}

#define WAKEUP(event_name)                                                        \
	{                                                                         \
		.system = "sched", .name = (event_name), .decode = decode_wakeup, \
		.fields = { "comm", "pid", "prio?", "target_cpu?" },              \
		.layouts = { "{comm}:{pid} [{prio}] success={} CPU:{target_cpu}", \
			     "{comm}:{pid} [{prio}] CPU:{target_cpu}" },          \
	}

static const struct event_decoder decoders[] = {
	{
		.system = "sched",
		.name = "sched_switch",
		.fields = { "prev_comm", "prev_pid", "prev_prio", "prev_state", "next_comm",
			    "next_pid", "next_prio" },
		.decode = decode_switch,
		.layouts = { "{prev_comm}:{prev_pid} [{prev_prio}] {prev_state} ==> {next_comm}:{next_pid} [{next_prio}]" },
	},
	WAKEUP("sched_waking"),
	WAKEUP("sched_wakeup"),
	WAKEUP("sched_wakeup_new"),
	{ 0 },
};

const struct decoder_set sched_decoders = { .decoders = decoders, .wanted = wanted };
