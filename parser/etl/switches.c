/*
 * Windows' context switches and ready threads. No real file has been read. The layouts agree with
 * Chromium's etw_consumer_win.cc and Tracy's TracySysTrace.cpp, and the states and wait reasons
 * with Perfetto's etw_parser.cc.
 */
#include "parser/etl/compact.h"
#include "parser/timeline/scheduler.h"

#define SWITCH_SIZE 16
#define READIED_FROM_DPC 0x01
#define SYSTEM_PID 4

#define REASON(number) (UINT64_C(1) << (number))
#define REASONS_EXECUTIVE (REASON(0) | REASON(7))
#define REASONS_MEMORY                                                                         \
	(REASON(1) | REASON(2) | REASON(3) | REASON(8) | REASON(9) | REASON(10) | REASON(18) | \
	 REASON(19) | REASON(23) | REASON(39) | REASON(41))
#define REASONS_KERNEL_LOCK \
	(REASON(27) | REASON(28) | REASON(29) | REASON(34) | REASON(35) | REASON(36))
#define REASONS_DELAY (REASON(4) | REASON(11))
#define REASONS_PAGE_IN (REASON(2) | REASON(9))
#define REASON_TERMINATED REASON(22)

struct switches {
	struct compact_switches compact;
	bool has_plain; /* then compact ones, from a second session, would double every row */
	const struct thread *running[MAX_CPUS]; /* NULL while unknown */
};

/* "Executive" is a wait in the kernel, as for a read; but System's own threads also idle in it. */
static enum thread_state waiting_state(uint8_t number, const struct thread *thread)
{
	const uint64_t reason = number < 64 ? REASON(number) : 0;
	const uint64_t uninterruptible = REASONS_MEMORY | REASONS_KERNEL_LOCK |
					 (thread->pid == SYSTEM_PID ? 0 : REASONS_EXECUTIVE);

	if (reason & REASON_TERMINATED)
		return STATE_DEAD;
	return reason & uninterruptible ? STATE_UNINTERRUPTIBLE : STATE_SLEEPING;
}

static inline enum thread_state state_after(const struct etl_switch *change,
					    const struct thread *thread)
{
	const enum thread_state states[] = {
		STATE_RUNNABLE, /* initialized */
		STATE_RUNNABLE, /* ready */
		STATE_RUNNABLE, /* running */
		STATE_RUNNABLE, /* standby */
		STATE_DEAD,	/* terminated */
		waiting_state(change->wait_reason, thread),
		STATE_UNINTERRUPTIBLE, /* its kernel stack is paged out */
		STATE_RUNNABLE,	       /* deferred ready */
		STATE_SLEEPING,	       /* at a gate */
		STATE_UNINTERRUPTIBLE, /* its process is swapped out */
	};

	return change->state < ARRAY_SIZE(states) ? states[change->state] : STATE_UNKNOWN;
}

/* Only Sleep() and a page fault say what they wait for. */
static enum wake_reason awaited(const struct etl_switch *change)
{
	const uint64_t reason = change->wait_reason < 64 ? REASON(change->wait_reason) : 0;

	return reason & REASONS_DELAY	  ? REASON_TIMER
	       : reason & REASONS_PAGE_IN ? REASON_DISK
					  : REASON_NONE;
}

static inline void hand_over(struct switches *switches, struct etl_pass *pass,
			     const struct etl_switch *own)
{
	struct context_switch change;

	change.time = own->time;
	change.cpu = own->cpu;
	change.previous = thread_of(pass->catalog, own->previous);
	change.next = thread_of(pass->catalog, own->next);
	change.previous_state = state_after(own, change.previous);
	change.previous_priority = (int32_t)own->previous_priority;
	change.next_priority = (int32_t)own->next_priority;
	change.waits_for = awaited(own);
	switches->running[own->cpu] = change.next;
	if (pass->timeline->scheduler)
		scheduler_switch(pass->timeline->scheduler, &change);
}

static void decode_switch(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct switches *switches = state;
	const struct cursor payload = etl_payload(record);
	const struct etl_switch change = {
		.time = record->time,
		.cpu = record->cpu,
		.next = (int32_t)cursor_peek(&payload, 0, 4),
		.previous = (int32_t)cursor_peek(&payload, 4, 4),
		.next_priority = (int8_t)cursor_peek(&payload, 8, 1),
		.previous_priority = (int8_t)cursor_peek(&payload, 9, 1),
		.wait_reason = (uint8_t)cursor_peek(&payload, 12, 1),
		.state = (uint8_t)cursor_peek(&payload, 14, 1),
	};

	if (payload.left >= SWITCH_SIZE && change.next >= 0 && change.previous >= 0) {
		switches->has_plain = true;
		hand_over(switches, pass, &change);
	}
}

/* The survey only has to meet each thread. The first field is one, in both events. */
static bool skim_thread(const struct catalog *catalog, const struct etl_record *record)
{
	const struct cursor payload = etl_payload(record);

	return record->type->kind->count > 1 &&
	       thread_if_familiar(catalog, (int32_t)cursor_peek(&payload, 0, 4));
}

static void decode_batch(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct switches *switches = state;

	compact_add_batch(&switches->compact, pass, record);
}

static void decode_ready(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	const struct switches *switches = state;
	const struct cursor payload = etl_payload(record);
	const int32_t tid = (int32_t)cursor_peek(&payload, 0, 4);
	struct wakeup wakeup = {
		.time = record->time,
		.cpu = record->cpu,
		.target_cpu = record->cpu,
		.thread = thread_of(pass->catalog, MAX(tid, 0)),
		.current =
			record->tid < 0 ? switches->running[record->cpu] : etl_thread(pass, record),
		.source = WAKE_THREAD,
	};

	if (cursor_peek(&payload, 6, 1) & READIED_FROM_DPC ||
	    (wakeup.current && wakeup.current->tid == 0))
		wakeup.source = WAKE_SOFT_INTERRUPT;
	else if (!wakeup.current)
		wakeup.source = WAKE_UNKNOWN;
	if (!wakeup.current)
		wakeup.current = thread_of(pass->catalog, 0);
	if (pass->timeline->scheduler)
		scheduler_wakeup(pass->timeline->scheduler, &wakeup);
}

static void begin_pass(void *state, struct etl_pass *pass)
{
	struct switches *switches = state;

	memset(switches->running, 0, sizeof(switches->running));
	compact_rewind(&switches->compact, pass->catalog->error);
}

static int64_t catch_up(void *state, struct etl_pass *pass, int64_t time)
{
	struct switches *switches = state;
	const struct etl_switch *next;

	if (!pass->timeline->scheduler || switches->has_plain)
		return INT64_MAX;
	while ((next = compact_peek(&switches->compact)) && next->time < time &&
	       !pass->catalog->error->failed) {
		hand_over(switches, pass, next);
		compact_advance(&switches->compact);
	}
	return next ? next->time : INT64_MAX;
}

static void lose(void *state, struct etl_pass *pass, uint32_t cpu)
{
	struct switches *switches = state;

	(void)pass;
	switches->running[cpu] = NULL;
	compact_break(&switches->compact, cpu);
}

static void finish(void *state)
{
	struct switches *switches = state;

	compact_finish(&switches->compact);
}

static const struct etl_decoder decoders[] = {
	{ "Thread", 36, FOR_SURVEY | FOR_SCHEDULER, "CSwitch",
	  "next_tid:4 prev_tid:4 next_prio:1 prev_prio:1 :2 wait_reason:1 :1 prev_state:1",
	  decode_switch, skim_thread },
	{ "Thread", 37, FOR_SURVEY, "CompactCSwitch", NULL, decode_batch, NULL },
	{ "Thread", 50, FOR_SURVEY | FOR_SCHEDULER, "ReadyThread",
	  "tid:4 adjust_reason:1 increment:1 flags:1", decode_ready, skim_thread },
	{ 0 },
};

const struct etl_subject etl_switches = { .decoders = decoders,
					  .state_size = sizeof(struct switches),
					  .begin_pass = begin_pass,
					  .catch_up = catch_up,
					  .lose = lose,
					  .finish = finish };
