#include "analysis/frames/verdicts/sentence.h"

#include <inttypes.h>

#include "common/digits.h"
#include "common/units.h"

/* Each can follow "which was". Those that end in a space go on with a thread. */
static const char *const phrases[ACTIVITY_COUNT] = {
	[DOING_WORK] = "running",
	[DOING_RECLAIM] = "reclaiming memory",
	[DOING_COMPACTION] = "compacting memory",
	[DOING_BUFFER_MOVE] = "moving a GPU buffer",
	[AWAITING_CPU] = "kept off its CPU by ",
	[AWAITING_THREAD] = "waiting for yet another thread",
	[AWAITING_TIMER] = "sleeping until a timer expired",
	[AWAITING_DISPLAY] = "waiting for the display",
	[AWAITING_DISK] = "waiting for a disk",
	[AWAITING_CPU_AFTER_DISK] = "waiting for a disk, and then for the CPU that it had left to ",
	[AWAITING_NETWORK] = "waiting for the network",
	[AWAITING_FENCE] = "waiting for a fence, with no GPU job to show for it",
	[AWAITING_OWN_JOB] = "waiting for the program's own GPU work, from ",
	[AWAITING_OTHER_JOB] = "waiting behind the GPU work of ",
	[UNSEEN_STATES] = "doing what the trace does not show",
	[UNSEEN_LIFE] = "not yet in the trace, or gone already",
	[UNSEEN_THREAD] = "on no thread that the trace names",
	[UNSEEN_WAKEUP] = "asleep, with no wakeup recorded",
	[UNSEEN_INTERRUPT] = "asleep until an interrupt of unknown kind",
	[UNSEEN_DEVICE] = "asleep until the interrupt of a device that is no disk",
	[UNSEEN_CONTEXT] = "asleep until a thread or an interrupt woke it",
	[UNSEEN_SWITCH] =
		"running or waiting to run, but the switch that would tell is not in the trace",
	[UNSEEN_HOLDER] = "ready to run while its CPU was idle",
	[UNSEEN_EVENTS] = "in a state that began before events were lost",
	[UNSEEN_END] = "still asleep when the trace ended",
	[UNSEEN_DEATH] = "still asleep when its process was killed",
	[UNSEEN_TOO_LONG] = "with more events than one verdict can hold",
	[UNSEEN_GROWTH] = "with no one part longer than usual",
};

static const char *const remedies[ACTIVITY_COUNT] = {
	[UNSEEN_STATES] = "record switches and wakeups too, as 'sudo tracemark record' does",
	[UNSEEN_SWITCH] = "no events were lost there, so the kernel or a filter left it out",
	[UNSEEN_THREAD] = "record with --presents, or choose a zone with --frames",
	[UNSEEN_WAKEUP] = "record wakeups and interrupts too, as 'tracemark record' does",
	[UNSEEN_INTERRUPT] = "record interrupts and timers too, as 'tracemark record' does",
	[UNSEEN_DEVICE] = "record that driver's events, or wait stacks, to see which",
	[UNSEEN_CONTEXT] = "read the binary trace, or text with the column of interrupt flags",
	[UNSEEN_HOLDER] = "look for a CPU quota, a slow wake from idle, or a busy hypervisor",
	[UNSEEN_EVENTS] = "record with a larger buffer (-b)",
	[UNSEEN_END] = "if that is no deadlock, a longer recording shows what wakes it",
	[UNSEEN_GROWTH] = "try a larger --budget",
	[UNSEEN_TOO_LONG] = "choose shorter frames with --frames",
};

static void put_name(struct buffer *out, const char *before, const struct name *name)
{
	if (name) {
		buffer_printf(out, "%s\"", before);
		buffer_put(out, name_text(name));
		buffer_put_char(out, '"');
	}
}

/* Its process is named if that is not `home`'s. */
static void put_thread(struct buffer *out, const struct thread *thread, const struct thread *home)
{
	if (!thread) {
		buffer_put(out, TEXT("an unknown owner"));
		return;
	}
	if (thread->name)
		put_name(out, "thread ", thread->name);
	else
		buffer_printf(out, "thread %" PRId32, thread->tid);
	if (in_one_process(thread, home) || thread->pid == NO_ID)
		return;
	if (!process_name(thread))
		buffer_printf(out, " of process %" PRId32, thread->pid);
	else if (process_name(thread) != thread->name)
		put_name(out, " of ", process_name(thread));
}

static void put_activity(struct buffer *out, const struct reason *reason)
{
	const struct text phrase = text_of(phrases[reason->activity]);

	buffer_put(out, phrase);
	if (text_end(phrase)[-1] == ' ')
		put_thread(out, reason->rival, reason->chain[0]);
}

static void put_chain(struct buffer *out, const struct reason *reason)
{
	buffer_put(out, TEXT(", waiting"));
	put_name(out, " at lock ", reason->lock);
	for (size_t i = 1; i < reason->length; i++) {
		buffer_put(out, i == 1 ? TEXT(" for ") : TEXT(", which was waiting for "));
		put_thread(out, reason->chain[i], reason->chain[0]);
	}
	buffer_put(out, TEXT(", which was "));
	if (reason->activity != DOING_WORK && reason->last_zone) {
		put_name(out, "in ", reason->last_zone);
		buffer_put(out, TEXT(", "));
	}
	put_activity(out, reason);
	if (reason->activity == DOING_WORK)
		put_name(out, " in ", reason->last_zone);
}

static void put_finding(struct buffer *out, const struct finding *finding)
{
	const struct reason *reason = &finding->reason;

	buffer_printf(out, "%s %s", frame_cause_name(finding->cause),
		      duration_label(finding->time).text);
	put_name(out, " in ", reason->zone);
	if (!reason->zone && reason->chain[0] && finding->cause == CAUSE_CPU) {
		buffer_put(out, TEXT(" on "));
		put_thread(out, reason->chain[0], reason->chain[0]);
	}
	if (finding->usual > finding->time / 20)
		buffer_printf(out, " (usually %s)", duration_label(finding->usual).text);
	if (reason->length > 1) {
		put_chain(out, reason);
	} else if (reason->activity != DOING_WORK) {
		buffer_put(out, TEXT(", "));
		put_activity(out, reason);
	}
	put_name(out,
		 reason->activity >= AWAITING_CPU ? ", in a call of "
		 : finding->is_mostly_function	  ? ", mostly in function "
						  : ", partly in function ",
		 finding->function);
}

static void put_remedy(struct buffer *out, enum activity activity, const struct trace_facts *facts)
{
	if (facts->is_from_windows && (activity == UNSEEN_STATES || activity == UNSEEN_WAKEUP))
		buffer_put(out, TEXT("; record the kernel's CSwitch and ReadyThread events too"));
	else if (facts->is_from_windows && activity == UNSEEN_INTERRUPT)
		buffer_put(out,
			   TEXT("; look at that wait's stack in Windows Performance Analyzer"));
	else if (remedies[activity])
		buffer_printf(out, "; %s", remedies[activity]);
}

static struct text thread_label(const struct thread *thread, struct names *numbers,
				struct error *error)
{
	char digits[32];

	if (!thread || thread->name)
		return name_text(thread ? thread->name : NULL);
	return name_text(
		names_intern(numbers, text_between(digits, print_i64(digits, thread->tid)), error));
}

static struct text culprit_of(const struct finding *finding, struct names *numbers,
			      struct error *error)
{
	const struct reason *reason = &finding->reason;

	switch (finding->cause) {
	case CAUSE_CPU:
	case CAUSE_SLEEP:
	case CAUSE_IO:
	case CAUSE_MEMORY:
		return reason->zone ? name_text(reason->zone)
				    : thread_label(reason->chain[0], numbers, error);
	default:
		return thread_label(reason_culprit(reason), numbers, error);
	}
}

struct verdict verdict_spell(const struct blame *blame, const struct trace_facts *facts,
			     struct buffer *text, struct names *numbers)
{
	const struct finding *finding = &blame->main;
	const struct reason *reason = &finding->reason;
	struct verdict verdict = {
		.cause = finding->cause,
		.time = finding->time,
		.usual = finding->usual,
		.culprit = culprit_of(finding, numbers, text->error),
		.zone = name_text(reason->zone),
		.function = name_text(finding->function),
		.lock = name_text(reason->lock),
	};

	for (size_t i = 0; i < reason->length && reason->chain[i]; i++)
		verdict.threads[verdict.thread_count++] = reason->chain[i];
	if (reason->rival && reason->rival != reason->chain[reason->length - 1] &&
	    reason->rival != reason->chain[0])
		verdict.threads[verdict.thread_count++] = reason->rival;

	buffer_clear(text);
	put_finding(text, finding);
	if (finding->cause == CAUSE_UNKNOWN)
		put_remedy(text, reason->activity, facts);
	if (blame->second.time) {
		buffer_put(text, TEXT("; also "));
		put_finding(text, &blame->second);
	}
	if (blame->is_usual)
		buffer_put(text, TEXT("; a usual frame is over the budget too"));
	verdict.sentence = buffer_text(text);
	return verdict;
}
