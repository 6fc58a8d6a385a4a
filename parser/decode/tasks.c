/* Linux's forks, execs, renames and exits: who each thread is. */
#include "parser/decode/decoders.h"
#include "parser/timeline/allocations.h"
#include "parser/timeline/locks.h"
#include "parser/timeline/scheduler.h"
#include "parser/timeline/zones.h"

#define CLONE_THREAD_FLAG 0x10000

struct tasks {
	/* By parent: the child that task_newtask announced, and sched_process_fork will again. */
	struct map announced;
};

static struct thread *begin_life(const struct event *event, int32_t tid, struct text name)
{
	struct timeline *timeline = event->timeline;
	struct thread *child = thread_born(timeline->catalog, tid);

	thread_set_name(timeline->catalog, child, name);
	if (timeline->catalog->surveying && child != event->thread)
		child->creator = event->thread;
	if (timeline->scheduler) {
		const struct wakeup first = { .time = event->time,
					      .cpu = event->cpu,
					      .target_cpu = event->cpu,
					      .thread = child,
					      .current = event->thread,
					      .priority = 120,
					      .source = WAKE_THREAD,
					      .is_birth = true };

		scheduler_wakeup(timeline->scheduler, &first);
	}
	return child;
}

enum {
	PID,
	COMM,
	CLONE_FLAGS,
	OLD_PID = COMM
};

static void decode_new_task(void *state, const struct event *event)
{
	struct tasks *tasks = state;
	struct thread *child = begin_life(event, event_i32(event, PID), event_text(event, COMM));

	thread_set_pid(event->timeline->catalog, child,
		       event_pointer(event, CLONE_FLAGS) & CLONE_THREAD_FLAG ? event->thread->pid
									     : child->tid);
	map_put(&tasks->announced, event->thread->index, 0, child, event->timeline->error);
}

static void decode_fork(void *state, const struct event *event)
{
	struct tasks *tasks = state;
	const struct thread *announced = map_remove(&tasks->announced, event->thread->index, 0);

	if (!announced || announced->tid != event_i32(event, PID))
		begin_life(event, event_i32(event, PID), event_text(event, COMM));
}

static void decode_name(void *state, const struct event *event)
{
	(void)state;
	thread_set_name(event->timeline->catalog,
			event_has(event, PID) ? event_thread(event, PID) : event->thread,
			event_text(event, COMM));
}

static void cut_thread(const struct event *event, struct thread *thread)
{
	thread_leaves(event->timeline->catalog, thread, event->time);
	zones_cut_thread(event->timeline, thread, event->time);
	if (event->timeline->locks)
		locks_cut_thread(event->timeline->locks, thread, event->time);
}

static void decode_exit(void *state, const struct event *event)
{
	decode_name(state, event);
	cut_thread(event, event_thread(event, PID));
	if (event->timeline->catalog->surveying)
		thread_ends(event_thread(event, PID));
}

/* Whichever thread calls exec goes on as its process's only one. */
static void decode_exec(void *state, const struct event *event)
{
	(void)state;
	thread_forget_given_name(event->timeline->catalog, event_thread(event, PID));
	thread_set_pid(event->timeline->catalog, event_thread(event, PID), event_i32(event, PID));
	cut_thread(event, event_thread(event, event_has(event, OLD_PID) ? OLD_PID : PID));
	if (event->timeline->allocations)
		allocations_cut_process(event->timeline->allocations, event_thread(event, PID),
					event->time);
}

static void finish(void *state)
{
	struct tasks *tasks = state;

	map_finish(&tasks->announced);
}

static const struct event_decoder decoders[] = {
	{ .system = "task",
	  .name = "task_newtask",
	  .fields = { "pid", "comm", "clone_flags" },
	  .layouts = { "pid={pid} comm={*comm} clone_flags={*clone_flags} {*}" },
	  .decode = decode_new_task },
	{ .system = "task",
	  .name = "task_rename",
	  .fields = { "pid?", "newcomm" },
	  .decode = decode_name },
	{ .system = "sched",
	  .name = "sched_process_fork",
	  .fields = { "child_pid", "child_comm" },
	  .layouts = { "{*} child_comm={*child_comm} child_pid={child_pid}" },
	  .decode = decode_fork },
	{ .system = "sched",
	  .name = "sched_process_exec",
	  .fields = { "pid", "old_pid?" },
	  .decode = decode_exec },
	{ .system = "sched",
	  .name = "sched_process_exit",
	  .fields = { "pid", "comm" },
	  .decode = decode_exit },
	{ 0 },
};

const struct decoder_set task_decoders = {
	.decoders = decoders,
	.state_size = sizeof(struct tasks),
	.finish = finish,
	.title = "threads",
	.remedy = "boot a kernel with CONFIG_EVENT_TRACING=y",
};
