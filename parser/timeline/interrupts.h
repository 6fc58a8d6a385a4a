/* Follows what each CPU is handling, to tell which event lay behind a wakeup. */
#pragma once

#include "parser/timeline/timeline.h"

/* Where and when a CPU did something. */
struct cpu_moment {
	int64_t time;
	uint32_t cpu;
	enum wake_source context;
	const struct thread *thread; /* that was on it */
};

struct interrupts *interrupts_create(struct timeline *timeline);
void interrupts_finish(struct interrupts *interrupts);

/* Handlers nest. The moment's context is the handler's own. */
void interrupt_enter(struct interrupts *interrupts, struct cpu_moment at, enum wake_reason reason,
		     const struct name *name);
void interrupt_leave(struct interrupts *interrupts, struct cpu_moment at);
/* A request completed, a fence was signalled or the like, which explains the wakeups that follow.
 */
void interrupts_note(struct interrupts *interrupts, struct cpu_moment at, enum wake_reason reason);
/* A packet was sent to this very machine, so its sender is behind the interrupt that delivers it.
 */
void interrupts_note_local_packet(struct interrupts *interrupts, struct cpu_moment at);
/* No handler is open on the CPU any more, whatever was seen. */
void interrupts_reset(struct interrupts *interrupts, uint32_t cpu);

/*
 * Sets the wakeup's reason, and corrects its source. `by_helper` says that its current thread
 * works for the kernel, and so passes on the reason for which it was woken itself.
 */
void interrupts_explain(struct interrupts *interrupts, struct wakeup *wakeup, bool by_helper);
