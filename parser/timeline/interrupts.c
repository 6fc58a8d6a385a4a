#include "parser/timeline/interrupts.h"

#include "common/units.h"

#define MAX_HANDLERS 6
/* Outside a handler, how long after an event a wakeup is still taken for its effect. */
#define NOTE_LIFE (100 * NS_PER_US)
/* And how long a helper thread's wakeups are taken for the effect of its own. */
#define RELAY_LIFE (20 * NS_PER_MS)

struct handler {
	int64_t start;
	const struct name *name;
	enum wake_source context;
	enum wake_reason reason;
	bool for_sender; /* it delivers what the interrupted thread has just sent */
};

struct note {
	struct cpu_moment at;
	enum wake_reason reason;
	const struct name *handler;
};

struct cpu {
	struct handler handlers[MAX_HANDLERS];
	size_t depth;
	struct note note;
	const struct thread *sender;
};

struct interrupts {
	struct timeline *timeline;
	struct error *error;
	bool has_handlers;
	ARRAY(struct cpu) cpus;
	ARRAY(struct note) last_wakeups; /* by thread */
};

struct interrupts *interrupts_create(struct timeline *timeline)
{
	struct interrupts *interrupts = allocate(1, sizeof(*interrupts), timeline->error);

	if (interrupts)
		*interrupts = (struct interrupts){ .timeline = timeline, .error = timeline->error };
	return interrupts;
}

void interrupts_finish(struct interrupts *interrupts)
{
	free(interrupts->cpus.items);
	free(interrupts->last_wakeups.items);
	free(interrupts);
}

static struct cpu *cpu_at(struct interrupts *interrupts, uint32_t number)
{
	return array_at(&interrupts->cpus, number, interrupts->error);
}

/* NULL in a thread, and in a hard interrupt that has no events but came on top of a soft one. */
static struct handler *open_handler(struct cpu *cpu, enum wake_source context)
{
	struct handler *top = cpu->depth ? &cpu->handlers[cpu->depth - 1] : NULL;

	return top && (context == WAKE_UNKNOWN || context == top->context) ? top : NULL;
}

void interrupt_enter(struct interrupts *interrupts, struct cpu_moment at, enum wake_reason reason,
		     const struct name *name)
{
	struct cpu *cpu = cpu_at(interrupts, at.cpu);
	const bool for_sender = cpu && reason == REASON_NETWORK && cpu->sender == at.thread;

	if (!cpu)
		return;
	interrupts->has_handlers = true;
	/* Only a trace that lacks the exits gets this deep. */
	cpu->depth = MIN(cpu->depth, MAX_HANDLERS - 1);
	cpu->handlers[cpu->depth++] =
		(struct handler){ at.time, name, at.context, reason, for_sender };
	if (for_sender)
		cpu->sender = NULL;
}

void interrupt_leave(struct interrupts *interrupts, struct cpu_moment at)
{
	struct cpu *cpu = cpu_at(interrupts, at.cpu);
	const struct handler *handler = cpu && cpu->depth ? &cpu->handlers[--cpu->depth] : NULL;

	if (handler && !handler->for_sender && at.thread->tid && interrupts->timeline->sink->stall)
		timeline_stall(interrupts->timeline,
			       &(struct stall){ handler->start, at.time, at.thread, STALL_INTERRUPT,
						handler->name });
}

static bool is_fresh(const struct note *note, struct cpu_moment now)
{
	return note->at.thread == now.thread && note->at.context == now.context &&
	       now.time - note->at.time <= NOTE_LIFE;
}

/* A flip signals a fence too, in its vblank's handler, which is no work of the GPU. */
static bool follows_vblank(const struct cpu *cpu, const struct handler *handler,
			   struct cpu_moment at)
{
	return cpu->note.reason == REASON_DISPLAY && is_fresh(&cpu->note, at) &&
	       (!handler || handler->reason == REASON_DISPLAY);
}

void interrupts_note(struct interrupts *interrupts, struct cpu_moment at, enum wake_reason reason)
{
	struct cpu *cpu = cpu_at(interrupts, at.cpu);
	struct handler *handler = cpu ? open_handler(cpu, at.context) : NULL;

	if (!cpu || (reason == REASON_FENCE && follows_vblank(cpu, handler, at)))
		return;
	cpu->note = (struct note){ at, reason, NULL };
	if (handler) {
		handler->reason = reason;
		cpu->note.at.context = handler->context;
	}
}

void interrupts_note_local_packet(struct interrupts *interrupts, struct cpu_moment at)
{
	struct cpu *cpu = cpu_at(interrupts, at.cpu);
	const struct handler *handler = cpu ? open_handler(cpu, at.context) : NULL;

	/* A reply that the delivery itself sends, such as TCP's, is the same thread's doing. */
	if (cpu && at.thread->tid &&
	    (handler ? handler->for_sender
		     : at.context == WAKE_THREAD || at.context == WAKE_UNKNOWN))
		cpu->sender = at.thread;
}

void interrupts_reset(struct interrupts *interrupts, uint32_t cpu)
{
	if (cpu < interrupts->cpus.count) {
		interrupts->cpus.items[cpu].depth = 0;
		interrupts->cpus.items[cpu].sender = NULL;
	}
}

static void relay_reason(const struct interrupts *interrupts, struct wakeup *wakeup)
{
	const struct note *own = wakeup->current->index < interrupts->last_wakeups.count
					 ? &interrupts->last_wakeups.items[wakeup->current->index]
					 : NULL;

	if (own && own->reason != REASON_TIMER && wakeup->time - own->at.time <= RELAY_LIFE) {
		wakeup->reason = own->reason;
		wakeup->handler = own->handler;
	}
}

void interrupts_explain(struct interrupts *interrupts, struct wakeup *wakeup, bool by_helper)
{
	const struct cpu_moment at = { wakeup->time, wakeup->cpu, wakeup->source, wakeup->current };
	struct cpu *cpu = cpu_at(interrupts, at.cpu);
	const struct handler *handler = cpu ? open_handler(cpu, at.context) : NULL;
	struct note *last;

	if (handler && handler->for_sender) {
		wakeup->source = WAKE_THREAD;
	} else if (handler) {
		wakeup->source = handler->context == WAKE_SOFT_INTERRUPT ? WAKE_SOFT_INTERRUPT
									 : WAKE_HARD_INTERRUPT;
		wakeup->reason = handler->reason;
		wakeup->handler = handler->name;
	} else if (cpu) {
		if (at.context == WAKE_UNKNOWN && interrupts->has_handlers && at.thread->tid)
			wakeup->source = WAKE_THREAD;
		/* A program's thread signals fences in passing, as when it submits work. */
		if (is_fresh(&cpu->note, at) && (wakeup->source != WAKE_THREAD || by_helper))
			wakeup->reason = cpu->note.reason;
		else if (wakeup->source == WAKE_THREAD && by_helper)
			relay_reason(interrupts, wakeup);
	}
	last = array_at(&interrupts->last_wakeups, wakeup->thread->index, interrupts->error);
	if (last)
		*last = (struct note){ at, wakeup->reason, wakeup->handler };
}
