/* Linux's context switches and wakeups. */
#include "parser/decode/decoders.h"
#include "parser/timeline/interrupts.h"
#include "parser/timeline/scheduler.h"

/*
 * prev_state's bits moved in Linux 4.14, and the bit for "preempted" many times before. These
 * keep their sense throughout. The one clash is 0x40, dead before and parked since; parked
 * threads are rare, and merely get no row until they wake.
 */
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_IDLE 0x402
#define TASK_ANY_DEAD 0x70
#define TASK_ANY_SLEEP 0x8d

/* A table, because which it is cannot be predicted. */
static enum thread_state state_from_bits(uint64_t bits)
{
	static const uint8_t states[8] = {
		STATE_RUNNABLE,
		STATE_SLEEPING,
		STATE_DEAD,
		STATE_DEAD,
		STATE_UNINTERRUPTIBLE,
		STATE_UNINTERRUPTIBLE,
		STATE_UNINTERRUPTIBLE,
		STATE_UNINTERRUPTIBLE,
	};

	if ((bits & TASK_IDLE) == TASK_IDLE)
		return STATE_SLEEPING;
	return states[!!(bits & TASK_UNINTERRUPTIBLE) << 2 | !!(bits & TASK_ANY_DEAD) << 1 |
		      !!(bits & TASK_ANY_SLEEP)];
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

static __attribute__((noinline)) void learn_names(const struct event *event)
{
	struct catalog *catalog = event->timeline->catalog;
	struct thread *next = event_thread(event, NEXT_PID);

	thread_set_name(catalog, event_thread(event, PREV_PID), event_text(event, PREV_COMM));
	if (!next->name)
		thread_set_name(catalog, next, event_text(event, NEXT_COMM));
}

/* Whether a fixed-size string begins with the name and its NUL. */
static bool field_holds(const struct field *field, const struct cursor *record,
			const struct name *name)
{
	struct cursor at = cursor_at(*record, field->offset);
	const uint8_t *bytes = cursor_take(&at, name->length + 1);

	return bytes && field->kind == FIELD_ARRAY &&
	       memcmp(bytes, name->data, name->length + 1) == 0;
}

static bool skim_switch(void *state, const struct event *event)
{
	const struct thread *next =
		thread_if_familiar(event->timeline->catalog, event_i32(event, NEXT_PID));

	(void)state;
	return next && next->name && event->thread->name &&
	       !(event_u64(event, PREV_STATE) & TASK_ANY_DEAD) &&
	       (event->thread->tid == 0 ||
		field_holds(&event->fields[PREV_COMM], &event->bytes, event->thread->name));
}

static ALWAYS_INLINE enum thread_state previous_state(const struct event *event)
{
	const struct text letters = event->printed ? event_text(event, PREV_STATE) : TEXT("");

	if (letters.length && !is_digit(letters.data[0]))
		return state_from_letters(letters);
	return state_from_bits(event_u64(event, PREV_STATE));
}

static void decode_switch(void *state, const struct event *event)
{
	struct context_switch change;

	(void)state;

	if (!event->timeline->scheduler) {
		learn_names(event);
		if (previous_state(event) == STATE_DEAD)
			thread_leaves(event->timeline->catalog, event_thread(event, PREV_PID),
				      event->time);
		return;
	}
	change.time = event->time;
	change.cpu = event->cpu;
	change.previous_state = previous_state(event);
	change.previous = event_thread(event, PREV_PID);
	change.next = event_thread(event, NEXT_PID);
	change.previous_priority = event_i32(event, PREV_PRIO);
	change.next_priority = event_i32(event, NEXT_PRIO);
	change.waits_for = REASON_NONE;
	if (event->timeline->interrupts)
		interrupts_reset(event->timeline->interrupts, event->cpu);
	scheduler_switch(event->timeline->scheduler, &change);
}

enum {
	WOKEN_COMM,
	WOKEN_PID,
	WOKEN_PRIO,
	WOKEN_CPU
};

/* The kernel's threads that finish what an interrupt began. */
static bool is_kernel_helper(const struct thread *thread)
{
	static const char *const prefixes[] = { "kworker/",	  "ksoftirqd/", "irq/",	 "jbd2/",
						"xfsaild/",	  "btrfs-",	"f2fs_", "dmcrypt_",
						"nvidia-modeset", "nv_queue" };

	if (thread->pid != NO_ID && thread->pid != thread->tid)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_starts_with(name_text(thread->name), text_of(prefixes[i])))
			return true;
	return false;
}

static inline void wake(const struct event *event, bool is_birth)
{
	struct timeline *timeline = event->timeline;
	struct thread *woken = event_thread(event, WOKEN_PID);

	if (timeline->scheduler) {
		struct wakeup wakeup = {
			.time = event->time,
			.cpu = event->cpu,
			.target_cpu = event_u32(event, WOKEN_CPU),
			.thread = woken,
			.current = event->thread,
			.priority = event_i32(event, WOKEN_PRIO),
			.source = event->context,
			.is_birth = is_birth,
		};

		wakeup.wakes_helper = timeline->interrupts && is_kernel_helper(woken);
		if (timeline->interrupts)
			interrupts_explain(timeline->interrupts, &wakeup,
					   is_kernel_helper(event->thread));
		scheduler_wakeup(timeline->scheduler, &wakeup);
	} else if (!woken->name) {
		thread_set_name(timeline->catalog, woken, event_text(event, WOKEN_COMM));
	}
}

static void decode_wakeup(void *state, const struct event *event)
{
	(void)state;
	wake(event, false);
}

static void decode_first_wakeup(void *state, const struct event *event)
{
	(void)state;
	wake(event, true);
}

static bool skim_wakeup(void *state, const struct event *event)
{
	const struct thread *woken =
		thread_if_familiar(event->timeline->catalog, event_i32(event, WOKEN_PID));

	(void)state;
	return woken && woken->name;
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->catalog->surveying || timeline->scheduler;
}

#define WAKEUP(event_name, decoder)                                                        \
	.system = "sched", .name = (event_name), .decode = (decoder), .skim = skim_wakeup, \
	.fields = { "comm", "pid", "prio?", "target_cpu?" },                               \
	.layouts = { "comm={*comm} pid={pid} prio={prio} target_cpu={target_cpu}",         \
		     "{*comm}:{pid} [{prio}]{*} CPU:{target_cpu}" }

static const struct event_decoder decoders[] = {
	{
		.system = "sched",
		.name = "sched_switch",
		.fields = { "prev_comm", "prev_pid", "prev_prio", "prev_state", "next_comm", "next_pid", "next_prio" },
		.decode = decode_switch,
		.skim = skim_switch,
		.incoming_field = NEXT_PID,
		.layouts = {
			"prev_comm={*prev_comm} prev_pid={prev_pid} prev_prio={prev_prio} "
			"prev_state={*prev_state} ==> next_comm={*next_comm} next_pid={next_pid} "
			"next_prio={next_prio}{*}",
			"{*prev_comm}:{prev_pid} [{prev_prio}] {*prev_state} ==> "
			"{*next_comm}:{next_pid} [{next_prio}]",
			"prev_comm={*prev_comm} prev_pid={prev_pid} prev_prio={prev_prio} "
			"prev_state={prev_state} next_comm={*next_comm} next_pid={next_pid} "
			"next_prio={next_prio}{*}",
		},
	},
	{ WAKEUP("sched_waking", decode_wakeup) },
	{ WAKEUP("sched_wakeup_new", decode_first_wakeup) },
	{ WAKEUP("sched_wakeup", decode_wakeup), .not_recorded = true },
	{ 0 },
};

const struct decoder_set sched_decoders = {
	.decoders = decoders,
	.wanted = wanted,
	.title = "scheduling",
	.remedy = "boot a kernel with CONFIG_EVENT_TRACING=y",
};
