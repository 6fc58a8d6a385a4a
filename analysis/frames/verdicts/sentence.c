#include "analysis/frames/verdicts/sentence.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/digits.h"
#include "common/units.h"

/* Each can follow "which was". Those that end in a space go on with a thread. */
static const char *const phrases[ACTIVITY_COUNT] = {
	[DOING_WORK] = "running",
	[DOING_RECLAIM] = "reclaiming memory",
	[DOING_COMPACTION] = "compacting memory",
	[DOING_BUFFER_MOVE] = "moving a GPU buffer",
	[DOING_INTERRUPT] = "interrupted by the handler",
	[AWAITING_QUOTA] = "held back by the CPU quota of cgroup",
	[AWAITING_CPU] = "kept off its CPU by ",
	[AWAITING_THREAD] = "waiting for yet another thread",
	[AWAITING_TIMER] = "sleeping until a timer expired",
	[AWAITING_DISPLAY] = "waiting for the display",
	[AWAITING_DISK] = "waiting for a disk",
	[AWAITING_CPU_AFTER_DISK] = "waiting for a disk, and then for the CPU that it had left to ",
	[AWAITING_NETWORK] = "waiting for the network",
	[AWAITING_DEVICE] = "waiting for a device, until the interrupt",
	[AWAITING_GPU_INTERRUPT] = "waiting for the GPU, until the interrupt",
	[AWAITING_GPU_CALL] = "waiting for the GPU",
	[AWAITING_FENCE] = "waiting for a fence, with no GPU job to show for it",
	[AWAITING_OWN_JOB] = "waiting for the program's own GPU work, from ",
	[AWAITING_OTHER_JOB] = "waiting behind the GPU work of ",
	[UNSEEN_STATES] = "doing what the trace does not show",
	[UNSEEN_LIFE] = "not yet in the trace, or gone already",
	[UNSEEN_THREAD] = "on no thread that the trace names",
	[UNSEEN_WAKEUP] = "asleep, with no wakeup recorded",
	[UNSEEN_INTERRUPT] = "asleep until an interrupt of unknown kind",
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

static void put_zone(struct buffer *out, const char *before, const struct zone_site *zone)
{
	if (!zone)
		return;
	put_name(out, before, zone->name);
	if (zone->file) {
		buffer_put(out, TEXT(" at "));
		buffer_put(out, text_after_last(name_text(zone->file), '/'));
		buffer_printf(out, ":%" PRIu32, zone->line);
	}
}

static void put_activity(struct buffer *out, const struct reason *reason, enum work_kind work)
{
	const struct text phrase = text_of(phrases[reason->activity]);

	if (reason->activity == DOING_WORK) {
		buffer_put(out, text_of(work_phrase(work)));
		return;
	}
	buffer_put(out, phrase);
	put_name(out, " ", reason->device);
	if (text_end(phrase)[-1] == ' ')
		put_thread(out, reason->rival, reason->chain[0]);
	if (work && work != WORK_LOW_CLOCK) {
		buffer_put(out, reason->activity == AWAITING_CPU && reason->length == 1
					? TEXT(", which was ")
					: TEXT(" while "));
		buffer_put(out, text_of(work_phrase(work)));
	}
}

static void put_chain(struct buffer *out, const struct reason *reason, enum work_kind work)
{
	static const char *const verbs[] = {
		[BY_SLEEPING] = "waiting", [BY_SPINNING] = "spinning", [BY_POLLING] = "polling"
	};

	buffer_put(out, text_of(verbs[reason->manner]));
	put_name(out, " at lock ", reason->lock);
	for (size_t i = 1; i < reason->length; i++) {
		buffer_put(out, i == 1 ? TEXT(" for ") : TEXT(", which was waiting for "));
		put_thread(out, reason->chain[i], reason->chain[0]);
	}
	buffer_put(out, TEXT(", which was "));
	if (reason->activity != DOING_WORK && reason->last_zone) {
		put_zone(out, "in ", reason->last_zone);
		buffer_put(out, TEXT(", "));
	}
	put_activity(out, reason, work);
	if (reason->activity == DOING_WORK)
		put_zone(out, " in ", reason->last_zone);
}

void reason_spell(struct buffer *out, const struct reason *reason, enum work_kind work)
{
	(reason->length > 1 ? put_chain : put_activity)(out, reason, work);
}

void call_spell_place(struct buffer *out, const struct call_node *call)
{
	if (call->file && call->is_programs) {
		buffer_put(out, name_text(call->file));
		buffer_printf(out, ":%" PRIu32, call->line);
	} else if (call->function->is_named && call->function->in_library) {
		buffer_put(out, name_text(call->function->module));
	}
}

static void put_call(struct buffer *out, const char *before, const struct call_node *call)
{
	if (!call)
		return;
	put_name(out, before, call->function->name);
	if (call->file && call->is_programs)
		buffer_put(out, TEXT(" at "));
	else if (call->function->is_named && call->function->in_library)
		buffer_put(out, TEXT(" of "));
	call_spell_place(out, call);
}

static void put_clock(struct buffer *out, const struct finding *finding)
{
	const bool is_cpu = finding->reason.activity == DOING_WORK;

	if (finding->work != WORK_LOW_CLOCK)
		return;
	buffer_printf(out, "%s %.0f MHz, where %.0f is usual",
		      is_cpu ? " of" : ", with the GPU's clock at", finding->clock,
		      finding->usual_clock);
	if (finding->too_hot) {
		buffer_put(out, TEXT(", because the "));
		buffer_put(out, name_text(finding->too_hot));
		buffer_put(out, TEXT(" was at its temperature limit"));
	}
}

static void put_finding(struct buffer *out, const struct finding *finding)
{
	const struct reason *reason = &finding->reason;
	const struct hot_function *hot = &finding->hot;
	char share[48] = ", in a call of ";

	buffer_printf(out, "%s %s", frame_cause_name(finding->cause),
		      duration_label(finding->time).text);
	put_zone(out, " in ", reason->zone);
	if (!reason->zone && reason->chain[0] && finding->cause == CAUSE_CPU) {
		buffer_put(out, TEXT(" on "));
		put_thread(out, reason->chain[0], reason->chain[0]);
	}
	if (finding->usual > finding->time / 20)
		buffer_printf(out, " (usually %s)", duration_label(finding->usual).text);
	if (reason->length > 1 || reason->activity != DOING_WORK || finding->work) {
		buffer_put(out, TEXT(", "));
		reason_spell(out, reason, finding->work);
	}
	put_name(out, ", in the pass ", finding->pass.name);
	if (finding->pass.name)
		buffer_printf(out, " of %s", duration_label(finding->pass.time).text);
	if (finding->pass.usual)
		buffer_printf(out, " (usually %s)", duration_label(finding->pass.usual).text);
	put_clock(out, finding);
	if (reason->activity <= AWAITING_CPU)
		snprintf(share, sizeof(share), ", %.0f%% in function ", 100 * hot->share);
	put_call(out, share, hot->function);
	put_call(out, ", called from ", hot->caller);
}

static void put_gist(struct buffer *out, const struct finding *finding)
{
	const struct reason *reason = &finding->reason;
	const bool is_own_work = reason->length == 1 && reason->activity == DOING_WORK;

	/* A quota holds back all of a program's threads, and its frames are ranked as one. */
	if (finding->cause == CAUSE_THROTTLED) {
		put_activity(out, reason, finding->work);
		return;
	}
	reason_spell(out, reason, finding->work);
	put_name(out, ", in the pass ", finding->pass.name);
	put_clock(out, finding);
	if (reason->length == 1 && !finding->pass.name && finding->cause != CAUSE_PREEMPTED &&
	    finding->cause != CAUSE_THROTTLED)
		put_zone(out, is_own_work ? " in " : ", in ", reason->zone);
	if (is_own_work && !reason->zone && !finding->hot.function && reason->chain[0]) {
		buffer_put(out, TEXT(" on "));
		put_thread(out, reason->chain[0], reason->chain[0]);
	}
	put_call(out, reason->activity == DOING_WORK && !reason->last_zone ? " in " : ", in ",
		 finding->hot.function);
	put_call(out, ", called from ", finding->hot.caller);
}

/* The functions deep in a compiler or a collector vary from frame to frame, and the fix does not.
 */
static uint64_t key_of(const struct finding *finding)
{
	const struct reason *reason = &finding->reason;
	const struct call_node *call = finding->hot.function, *caller = finding->hot.caller;
	const struct zone_site *zone = reason->last_zone ? reason->last_zone : reason->zone;
	uint64_t key = hash_pair(finding->work, finding->work ? 0 : finding->cause);

	if (finding->pass.name && !finding->work)
		return hash_pair(key, hash_without_numbers(name_text(finding->pass.name)));
	if (finding->cause == CAUSE_PREEMPTED)
		return hash_pair(key, thread_key(reason->rival));
	if (finding->cause == CAUSE_THROTTLED || finding->cause == CAUSE_INTERRUPTS)
		return hash_pair(key, (uintptr_t)reason->device);
	if (finding->work == WORK_GARBAGE_COLLECTION || finding->work == WORK_LOW_CLOCK)
		return key;
	if (finding->work || (call && !call->is_programs && caller))
		call = NULL;
	if (!finding->work)
		key = hash_pair(hash_pair(key, reason->activity),
				thread_key(reason_culprit(reason)));
	key = hash_pair(hash_pair(key, zone ? zone->key : 0), call ? call->function->index + 1 : 0);
	return hash_pair(key, caller ? caller->function->index + 1 : 0);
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
		return reason->zone ? name_text(reason->zone->name)
				    : thread_label(reason->chain[0], numbers, error);
	case CAUSE_THROTTLED:
	case CAUSE_INTERRUPTS:
		return name_text(reason->device);
	default:
		return thread_label(reason_culprit(reason), numbers, error);
	}
}

struct verdict verdict_spell(const struct blame *blame, const struct trace_facts *facts,
			     struct buffer *text, struct names *numbers)
{
	const struct finding *finding = &blame->main;
	const struct reason *reason = &finding->reason;
	const struct hot_function *hot = &finding->hot;
	size_t gist_length;
	struct verdict verdict = {
		.cause = finding->cause,
		.time = finding->time,
		.usual = finding->usual,
		.culprit = culprit_of(finding, numbers, text->error),
		.work = finding->work,
		.zone = name_text(reason->zone ? reason->zone->name : NULL),
		.function = name_text(hot->function ? hot->function->function->name : NULL),
		.caller = name_text(hot->caller ? hot->caller->function->name : NULL),
		.function_share = hot->share,
		.key = key_of(finding),
		.lock = name_text(reason->lock),
	};

	for (size_t i = 0; i < reason->length && reason->chain[i]; i++)
		verdict.threads[verdict.thread_count++] = reason->chain[i];
	if (reason->rival && reason->rival != reason->chain[reason->length - 1] &&
	    reason->rival != reason->chain[0])
		verdict.threads[verdict.thread_count++] = reason->rival;

	buffer_clear(text);
	put_gist(text, finding);
	gist_length = buffer_text(text).length;
	put_finding(text, finding);
	if (finding->cause == CAUSE_UNKNOWN)
		put_remedy(text, reason->activity, facts);
	if (blame->second.time) {
		buffer_put(text, TEXT("; also "));
		put_finding(text, &blame->second);
	}
	if (blame->is_usual)
		buffer_put(text, TEXT("; a usual frame is over the budget too"));
	verdict.gist =
		(struct text){ buffer_text(text).data, MIN(gist_length, buffer_text(text).length) };
	verdict.sentence = text_skip(buffer_text(text), verdict.gist.length);
	return verdict;
}
