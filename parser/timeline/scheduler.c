#include "parser/timeline/scheduler.h"

#include <stdlib.h>

#include "common/units.h"
#include "parser/timeline/zones.h"

/*
 * A wakeup can be logged just before the switch that puts its thread to sleep, while the two
 * race on different CPUs. One that is older than this belongs to a sleep that never happened.
 */
#define WAKEUP_RACE_NS (100 * NS_PER_US)

struct cpu {
	struct stay stay; /* its thread is NULL while we do not know who runs */
	bool had_gap;
	int64_t gap_end;
};

struct task {
	struct stretch stretch;
	bool preempted; /* when it last left a CPU */
	/* The latest wakeup that came while it was still running. */
	bool woken_early;
	int64_t early_wakeup_time;
	enum wake_source early_source;
	enum wake_reason early_reason;
	const struct thread *early_waker;
};

struct scheduler {
	struct timeline *timeline;
	bool has_switches;
	ARRAY(struct cpu) cpus;
	ARRAY(struct task) tasks; /* by thread */
};

struct scheduler *scheduler_create(struct timeline *timeline)
{
	struct scheduler *scheduler = allocate(1, sizeof(*scheduler), timeline->error);

	if (scheduler)
		scheduler->timeline = timeline;
	return scheduler;
}

static inline struct task *task_of(struct scheduler *scheduler, const struct thread *thread)
{
	if (thread->tid == 0)
		return NULL;
	return array_at(&scheduler->tasks, thread->index, scheduler->timeline->error);
}

void scheduler_prefetch(const struct scheduler *scheduler, const struct thread *const *threads,
			size_t count)
{
	for (size_t i = 0; i < count; i++)
		array_prefetch(&scheduler->tasks, threads[i]->index);
}

static void end_stay(struct scheduler *scheduler, struct stay *stay, int64_t end,
		     enum thread_state end_state, bool complete)
{
	struct timeline *timeline = scheduler->timeline;

	if (timeline->sink->stay && stay->thread && stay->thread->tid) {
		stay->end = end == NO_TIME ? NO_TIME : MAX(end, stay->start);
		stay->end_state = end_state;
		stay->complete = complete;
		if (timeline_keeps(timeline, stay->start, stay->end, stay->thread))
			timeline->sink->stay(timeline->sink, stay);
	}
	stay->thread = NULL;
}

static void end_stretch(struct scheduler *scheduler, struct stretch *stretch, int64_t end,
			enum stretch_flaw flaw)
{
	struct timeline *timeline = scheduler->timeline;
	const struct sink *sink = timeline->sink;

	stretch->end = MAX(end, stretch->start);
	if (sink->stretch && stretch->state != STATE_UNKNOWN && stretch->state != STATE_DEAD) {
		/* A gap on any CPU may hide a wakeup or a stay; a stay's own CPU reports its gaps.
		 */
		if (stretch->state != STATE_RUNNING &&
		    stretch->start <
			    MAX(timeline->lossless_since, timeline->catalog->all_cpus_from))
			flaw = FLAW_GAP;
		stretch->flaw = flaw;
		if (timeline_keeps(timeline, stretch->start, stretch->end, stretch->thread))
			sink->stretch(timeline->sink, stretch);
	}
	if (sink->idle && stretch->state == STATE_SLEEPING &&
	    !zone_innermost_name(timeline, stretch->thread))
		timeline_idle(timeline,
			      &(struct idle_time){ stretch->start, stretch->end, stretch->thread });
	stretch->state = STATE_UNKNOWN;
}

static void begin_stretch(struct task *task, const struct thread *thread, enum thread_state state,
			  int64_t time, uint32_t cpu)
{
	task->stretch =
		(struct stretch){ .start = time, .thread = thread, .state = state, .cpu = cpu };
}

static bool is_asleep(const struct task *task)
{
	return task->stretch.state == STATE_SLEEPING ||
	       task->stretch.state == STATE_UNINTERRUPTIBLE;
}

/* Since when the CPU's unknown thread is sure to have run. */
static int64_t watched_since(const struct scheduler *scheduler, uint32_t number)
{
	const struct catalog *catalog = scheduler->timeline->catalog;
	const struct cpu *cpu = &scheduler->cpus.items[number];

	if (cpu->had_gap)
		return cpu->gap_end;
	return number < catalog->cpu_starts.count ? catalog->cpu_starts.items[number] : NO_TIME;
}

static void switch_out(struct scheduler *scheduler, struct cpu *cpu,
		       const struct context_switch *change)
{
	const bool expected = cpu->stay.thread && cpu->stay.thread == change->previous;
	struct task *task;
	enum stretch_flaw flaw = expected ? FLAW_NONE : FLAW_SWITCH;
	int64_t since = NO_TIME;

	if (cpu->stay.thread && !expected) {
		/* Switches were filtered out, so when that thread left is unknown. */
		task = task_of(scheduler, cpu->stay.thread);
		if (task && task->stretch.state == STATE_RUNNING &&
		    task->stretch.start == cpu->stay.start)
			task->stretch.state = STATE_UNKNOWN;
		end_stay(scheduler, &cpu->stay, NO_TIME, STATE_UNKNOWN, false);
	} else if (!expected && (since = watched_since(scheduler, change->cpu)) != NO_TIME) {
		since = MIN(since, change->time);
		flaw = cpu->had_gap ? FLAW_GAP : FLAW_START;
		cpu->stay = (struct stay){ .start = since,
					   .thread = change->previous,
					   .cpu = change->cpu,
					   .priority = change->previous_priority };
	}
	end_stay(scheduler, &cpu->stay, change->time, change->previous_state, expected);

	task = task_of(scheduler, change->previous);
	if (!task)
		return;
	if (!expected) {
		if (since != NO_TIME && task->stretch.thread)
			since = MAX(since, task->stretch.start);
		end_stretch(scheduler, &task->stretch, since == NO_TIME ? change->time : since,
			    flaw == FLAW_GAP ? FLAW_GAP : FLAW_SWITCH);
		if (since != NO_TIME)
			begin_stretch(task, change->previous, STATE_RUNNING, since, change->cpu);
	}
	end_stretch(scheduler, &task->stretch, change->time, flaw);
	begin_stretch(task, change->previous, change->previous_state, change->time, change->cpu);
	task->stretch.wake_reason = change->waits_for;
	task->preempted = change->previous_state == STATE_RUNNABLE;
}

static void switch_in(struct scheduler *scheduler, struct cpu *cpu,
		      const struct context_switch *change)
{
	struct task *task = task_of(scheduler, change->next);

	cpu->stay = (struct stay){ .start = change->time,
				   .thread = change->next,
				   .cpu = change->cpu,
				   .priority = change->next_priority };
	if (!task)
		return;
	if (is_asleep(task) && task->woken_early &&
	    task->stretch.start - task->early_wakeup_time <= WAKEUP_RACE_NS) {
		task->stretch.state = STATE_RUNNABLE;
		task->stretch.wake_source = task->early_source;
		task->stretch.wake_reason = task->early_reason;
		task->stretch.waker = task->early_waker;
	}
	task->woken_early = false;
	/* A wakeup names the CPU where the thread last ran, not the one that it is queued on. */
	if (!task->preempted)
		task->stretch.cpu = change->cpu;
	end_stretch(scheduler, &task->stretch, change->time,
		    task->stretch.state == STATE_RUNNING ? FLAW_SWITCH : FLAW_NONE);
	begin_stretch(task, change->next, STATE_RUNNING, change->time, change->cpu);
}

static inline void set_state(struct scheduler *scheduler, const struct thread *thread,
			     enum thread_state state)
{
	struct task *task = task_of(scheduler, thread);

	if (task)
		task->stretch.state = state;
}

void scheduler_switch(struct scheduler *scheduler, const struct context_switch *change)
{
	struct timeline *timeline = scheduler->timeline;

	if (timeline->sink->stay || timeline->sink->stretch || timeline->sink->idle) {
		struct cpu *cpu = array_at(&scheduler->cpus, change->cpu, timeline->error);

		if (!cpu)
			return;
		switch_out(scheduler, cpu, change);
		switch_in(scheduler, cpu, change);
	} else {
		/* Only so that a wakeup that is reported twice is still known as one. */
		set_state(scheduler, change->previous, change->previous_state);
		set_state(scheduler, change->next, STATE_RUNNING);
	}
	scheduler->has_switches = true;
	if (timeline->sink->context_switch && filter_keeps_switch(&timeline->filter, change))
		timeline->sink->context_switch(timeline->sink, change);
}

void scheduler_wakeup(struct scheduler *scheduler, const struct wakeup *wakeup)
{
	struct timeline *timeline = scheduler->timeline;
	struct task *task = task_of(scheduler, wakeup->thread);
	const bool from_thread = wakeup->source == WAKE_THREAD || wakeup->source == WAKE_UNKNOWN;
	const struct thread *waker =
		from_thread && wakeup->current && wakeup->current->tid ? wakeup->current : NULL;

	if (!task || task->stretch.state == STATE_RUNNABLE)
		return;
	if (task->stretch.state == STATE_RUNNING) {
		task->woken_early = true;
		task->early_wakeup_time = wakeup->time;
		task->early_source = wakeup->source;
		task->early_reason = wakeup->reason;
		task->early_waker = waker;
	} else {
		const struct trace_facts *facts = &timeline->catalog->facts;
		const bool slept_from_start = !task->stretch.thread && facts->has_switches &&
					      !wakeup->is_birth && !wakeup->thread->creator &&
					      wakeup->thread != wakeup->current;

		if (slept_from_start)
			begin_stretch(task, wakeup->thread, STATE_SLEEPING, facts->start,
				      wakeup->target_cpu);
		task->stretch.wake_source = wakeup->source;
		task->stretch.wake_handler = wakeup->handler;
		task->stretch.waker = waker;
		/* Another thread can cut a timed sleep short. */
		if (wakeup->reason != REASON_NONE ||
		    (waker && task->stretch.wake_reason == REASON_TIMER))
			task->stretch.wake_reason = wakeup->reason;
		end_stretch(scheduler, &task->stretch, wakeup->time,
			    slept_from_start ? FLAW_START : FLAW_NONE);
		begin_stretch(task, wakeup->thread, STATE_RUNNABLE, wakeup->time,
			      wakeup->target_cpu);
		task->stretch.wake_source = wakeup->source;
		task->stretch.waker = waker;
	}
	if (timeline->sink->wakeup &&
	    timeline_keeps(timeline, wakeup->time, wakeup->time, wakeup->thread))
		timeline->sink->wakeup(timeline->sink, wakeup);
}

void scheduler_gap(struct scheduler *scheduler, const struct gap *gap)
{
	struct cpu *cpu = array_at(&scheduler->cpus, (size_t)gap->cpu, scheduler->timeline->error);
	struct task *task = cpu && cpu->stay.thread ? task_of(scheduler, cpu->stay.thread) : NULL;

	if (!cpu)
		return;
	if (task && task->stretch.state == STATE_RUNNING)
		end_stretch(scheduler, &task->stretch, gap->start, FLAW_GAP);
	end_stay(scheduler, &cpu->stay, gap->start, STATE_UNKNOWN, false);
	cpu->had_gap = true;
	cpu->gap_end = gap->end;
}

void scheduler_finish(struct scheduler *scheduler)
{
	const int64_t end = scheduler->timeline->catalog->facts.end;

	for (size_t i = 0; i < scheduler->cpus.count; i++)
		end_stay(scheduler, &scheduler->cpus.items[i].stay, end, STATE_UNKNOWN, false);
	/* Without switches, every thread that was ever woken would seem runnable to the end. */
	for (size_t i = 0; i < scheduler->tasks.count && scheduler->has_switches; i++)
		end_stretch(scheduler, &scheduler->tasks.items[i].stretch, end, FLAW_END);
	free(scheduler->cpus.items);
	free(scheduler->tasks.items);
	free(scheduler);
}
