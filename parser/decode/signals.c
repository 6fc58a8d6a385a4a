/*
 * Processes that die of a signal. One that dumps core is delivered to the thread that takes it.
 * For any other the kernel delivers SIGKILL to every thread, but it does that to the rest of them
 * at an exit or exec too: so there the signal counts only if no thread leaves of its own will.
 */
#include "parser/decode/decoders.h"

#define SIGNAL_HANG_UP 1
#define SIGNAL_INTERRUPT 2
#define SIGNAL_KILL 9
#define SIGNAL_TERMINATE 15
#define RESULT_QUEUED 0

struct fate {
	struct death death; /* its signal is 0 while none is pending */
	bool is_fatal;	    /* a thread has been told to die since */
	bool is_certain;
	bool was_asked_to_end; /* by a signal that it may well handle */
	int64_t asked_at;
	bool was_killed; /* this thread, rather than its process */
};

struct signals {
	struct timeline *timeline;
	ARRAY(struct fate) fates; /* by thread; a process's is its leader's */
};

/* By default ignored, or only stopping: SIGCHLD to SIGURG, and SIGWINCH. */
static bool is_harmless(uint32_t signal)
{
	return !signal || (signal >= 17 && signal <= 23) || signal == 28;
}

static struct fate *fate_of(struct signals *signals, const struct event *event,
			    const struct thread *thread)
{
	signals->timeline = event->timeline;
	return array_at(&signals->fates, thread->index, event->timeline->error);
}

static struct fate *process_fate(struct signals *signals, const struct event *event,
				 const struct thread *thread)
{
	return fate_of(signals, event, thread->leader ? thread->leader : thread);
}

enum {
	SIGNAL,
	TARGET,
	RESULT
};

static void decode_generate(void *state, const struct event *event)
{
	const uint32_t signal = event_u32(event, SIGNAL);
	const struct thread *target = event_thread(event, TARGET);
	struct fate *fate;

	if (event_u32(event, RESULT) != RESULT_QUEUED || signal_dumps_core(signal) ||
	    is_harmless(signal))
		return;
	fate = process_fate(state, event, target);
	if (fate && (signal == SIGNAL_HANG_UP || signal == SIGNAL_INTERRUPT ||
		     signal == SIGNAL_TERMINATE)) {
		fate->was_asked_to_end = true;
		fate->asked_at = event->time;
	}
	if (fate && !fate->is_fatal) {
		fate->death = (struct death){ event->time, target, signal, .knows_thread = true };
		fate->is_fatal = fate->is_certain = signal == SIGNAL_KILL;
	}
}

enum {
	HANDLER = 1
};

static void decode_deliver(void *state, const struct event *event)
{
	const uint32_t signal = event_u32(event, SIGNAL);
	const bool by_default = event_pointer(event, HANDLER) == 0;
	struct fate *fate = fate_of(state, event, event->thread);

	if (fate && signal == SIGNAL_KILL)
		fate->was_killed = true;
	fate = process_fate(state, event, event->thread);
	if (!fate || fate->is_certain)
		return;
	if (signal == SIGNAL_KILL) {
		fate->is_fatal = fate->death.signal;
	} else if (by_default && !is_harmless(signal)) {
		fate->death =
			(struct death){ event->time, event->thread, signal, .knows_thread = true };
		fate->is_fatal = fate->is_certain = true;
	} else if (signal == fate->death.signal) {
		fate->death.signal = 0;
	}
}

static void decode_leaving(void *state, const struct event *event)
{
	struct fate *fate = fate_of(state, event, event->thread);

	if (!fate || fate->was_killed)
		return;
	fate = process_fate(state, event, event->thread);
	if (fate && !fate->is_certain) {
		fate->death.signal = 0;
		fate->is_fatal = false;
	}
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->catalog->surveying;
}

static void finish(void *state)
{
	struct signals *signals = state;

	for (size_t i = 0; i < signals->fates.count; i++) {
		const struct fate *fate = &signals->fates.items[i];
		struct thread *process = signals->timeline->catalog->facts.threads.items[i];

		if (fate->is_fatal)
			catalog_add_death(signals->timeline->catalog, &fate->death);
		/* What it was stuck in when its handler made it exit has not ended of itself. */
		else if (fate->was_asked_to_end && process->left >= fate->asked_at)
			process->killed = fate->asked_at;
	}
	free(signals->fates.items);
}

static const struct event_decoder decoders[] = {
	{ .system = "signal",
	  .name = "signal_deliver",
	  .fields = { "sig", "sa_handler" },
	  .decode = decode_deliver },
	{ .system = "signal",
	  .name = "signal_generate",
	  .fields = { "sig", "pid", "result|res" },
	  .decode = decode_generate },
	{ .system = "sched", .name = "sched_process_exit", .decode = decode_leaving },
	{ .system = "sched", .name = "sched_process_exec", .decode = decode_leaving },
	{ 0 },
};

const struct decoder_set signal_decoders = {
	.decoders = decoders,
	.wanted = wanted,
	.state_size = sizeof(struct signals),
	.finish = finish,
};
