/*
 * Switches and wakeups, as ftrace bundles. Most go in the compact form, which takes the thread
 * on the CPU from the switch before. Where that would be wrong they are written in full.
 */
#include <assert.h>

#include "exporters/perfetto/writer.h"
#include "format/perfetto_extensions.h"

#define BUNDLE_EVENTS 1024
#define MOST_PENDING_EVENTS (128 * 1024)
/* Above this many bytes for each event, bundles are small or full, and worth compressing. */
#define COMPACT_EVENT_SIZE 12

enum form {
	COMPACT_SWITCH,
	COMPACT_WAKING,
	FULL_SWITCH,
	FULL_WAKING,
	FORM_COUNT,
};

struct event {
	int64_t time;
	const struct thread *thread;  /* that comes in, or is woken */
	const struct thread *current; /* on the CPU until then */
	int32_t priority, current_priority;
	uint32_t bits; /* prev_state, or the flags */
	uint32_t target_cpu;
};

struct cpu {
	ARRAY(struct event) events[FORM_COUNT];
	size_t count;
	int64_t last_time;
	enum form last_form;
	const struct thread *current; /* as Perfetto will have it; NULL before the first switch */
	int32_t priority;
};

struct scheduling {
	ARRAY(struct cpu) cpus;
	size_t pending, events_in_packets;
	uint64_t bundle;
	uint32_t comm_count;
	struct buffer packets;
};

static struct text comm_of(const struct thread *thread)
{
	return thread->tid ? name_text(thread->name) : TEXT("swapper");
}

static void put_full(struct buffer *out, const struct event *event, enum form form)
{
	const size_t outer = proto_open(out, BUNDLE_EVENT);
	size_t inner;

	proto_number(out, FTRACE_TIMESTAMP, timestamp_of(event->time));
	proto_number(out, FTRACE_PID, (uint32_t)event->current->tid);
	if (form == FULL_SWITCH) {
		inner = proto_open(out, FTRACE_SCHED_SWITCH);
		proto_text(out, SWITCH_PREV_COMM, comm_of(event->current));
		proto_signed(out, SWITCH_PREV_PID, event->current->tid);
		proto_signed(out, SWITCH_PREV_PRIO, event->current_priority);
		proto_number(out, SWITCH_PREV_STATE, event->bits);
		proto_text(out, SWITCH_NEXT_COMM, comm_of(event->thread));
		proto_signed(out, SWITCH_NEXT_PID, event->thread->tid);
		proto_signed(out, SWITCH_NEXT_PRIO, event->priority);
	} else {
		proto_number(out, FTRACE_COMMON_FLAGS, event->bits);
		inner = proto_open(out, FTRACE_SCHED_WAKING);
		proto_text(out, WAKING_COMM, comm_of(event->thread));
		proto_signed(out, WAKING_PID, event->thread->tid);
		proto_signed(out, WAKING_PRIO, event->priority);
		proto_number(out, WAKING_TARGET_CPU, event->target_cpu);
	}
	proto_close(out, inner);
	proto_close(out, outer);
}

enum column {
	COLUMN_TIME,
	COLUMN_TID,
	COLUMN_PRIORITY,
	COLUMN_COMM,
	COLUMN_BITS,
	COLUMN_TARGET_CPU,
};

/* So many values surely fit in buffer_room(). */
#define VALUES_AT_ONCE (BUFFER_ROOM / LONGEST_VARINT)

static ALWAYS_INLINE void put_column(struct writer *writer, uint32_t number, enum column column,
				     const struct event *events, size_t count)
{
	struct buffer *out = &writer->scheduling->packets;
	const size_t list = proto_open(out, number);
	uint64_t last_time = 0;

	for (size_t i = 0; i < count;) {
		char *at = buffer_room(out);

		for (const size_t end = MIN(count, i + VALUES_AT_ONCE); i < end; i++) {
			const struct event *event = &events[i];

			at = print_varint(
				at, column == COLUMN_TIME  ? timestamp_of(event->time) - last_time
				    : column == COLUMN_TID ? (uint64_t)event->thread->tid
				    : column == COLUMN_PRIORITY ? (uint64_t)event->priority
				    : column == COLUMN_COMM
					    ? writer->threads.items[event->thread->index].comm_index
				    : column == COLUMN_BITS ? event->bits
							    : event->target_cpu);
			last_time = timestamp_of(event->time);
		}
		out->at = at;
	}
	proto_close(out, list);
}

static void put_comms(struct writer *writer, const struct event *events, size_t count)
{
	struct scheduling *scheduling = writer->scheduling;

	for (size_t i = 0; i < count; i++) {
		struct thread_track *track = &writer->threads.items[events[i].thread->index];

		if (track->bundle != scheduling->bundle) {
			track->bundle = scheduling->bundle;
			track->comm_index = scheduling->comm_count++;
			proto_text(&scheduling->packets, COMPACT_INTERN_TABLE,
				   comm_of(events[i].thread));
		}
	}
}

static void put_compact(struct writer *writer, const struct cpu *cpu)
{
	const struct event *switches = cpu->events[COMPACT_SWITCH].items,
			   *wakings = cpu->events[COMPACT_WAKING].items;
	const size_t switch_count = cpu->events[COMPACT_SWITCH].count,
		     waking_count = cpu->events[COMPACT_WAKING].count,
		     compact = proto_open(&writer->scheduling->packets, BUNDLE_COMPACT_SCHED);

	writer->scheduling->bundle++;
	writer->scheduling->comm_count = 0;
	put_comms(writer, switches, switch_count);
	put_comms(writer, wakings, waking_count);
	if (switch_count) {
		put_column(writer, COMPACT_SWITCH_TIMESTAMP, COLUMN_TIME, switches, switch_count);
		put_column(writer, COMPACT_SWITCH_PREV_STATE, COLUMN_BITS, switches, switch_count);
		put_column(writer, COMPACT_SWITCH_NEXT_PID, COLUMN_TID, switches, switch_count);
		put_column(writer, COMPACT_SWITCH_NEXT_PRIO, COLUMN_PRIORITY, switches,
			   switch_count);
		put_column(writer, COMPACT_SWITCH_NEXT_COMM, COLUMN_COMM, switches, switch_count);
	}
	if (waking_count) {
		put_column(writer, COMPACT_WAKING_TIMESTAMP, COLUMN_TIME, wakings, waking_count);
		put_column(writer, COMPACT_WAKING_PID, COLUMN_TID, wakings, waking_count);
		put_column(writer, COMPACT_WAKING_TARGET_CPU, COLUMN_TARGET_CPU, wakings,
			   waking_count);
		put_column(writer, COMPACT_WAKING_PRIO, COLUMN_PRIORITY, wakings, waking_count);
		put_column(writer, COMPACT_WAKING_COMM, COLUMN_COMM, wakings, waking_count);
		put_column(writer, COMPACT_WAKING_FLAGS, COLUMN_BITS, wakings, waking_count);
	}
	proto_close(&writer->scheduling->packets, compact);
}

static void hand_over(struct writer *writer, bool is_last)
{
	struct scheduling *scheduling = writer->scheduling;
	const size_t size = buffer_text(&scheduling->packets).length;

	packet_output_add(&writer->output, &scheduling->packets,
			  is_last || size > COMPACT_EVENT_SIZE * scheduling->events_in_packets);
	scheduling->events_in_packets = 0;
}

static void put_bundle(struct writer *writer, uint32_t number)
{
	struct scheduling *scheduling = writer->scheduling;
	struct cpu *cpu = &scheduling->cpus.items[number];
	struct buffer *out = &scheduling->packets;
	size_t packet, bundle;

	if (!cpu->count || writer->error->failed)
		return;
	packet = proto_open(out, TRACE_PACKET);
	proto_number(out, PACKET_SEQUENCE_ID, SEQUENCE_OF_SCHEDULING);
	bundle = proto_open(out, PACKET_FTRACE_EVENTS);
	proto_number(out, BUNDLE_CPU, number);
	if (cpu->events[COMPACT_SWITCH].count || cpu->events[COMPACT_WAKING].count)
		put_compact(writer, cpu);
	for (enum form form = FULL_SWITCH; form < FORM_COUNT; form++)
		for (size_t i = 0; i < cpu->events[form].count; i++)
			put_full(out, &cpu->events[form].items[i], form);
	proto_close(out, bundle);
	proto_close(out, packet);

	for (enum form form = 0; form < FORM_COUNT; form++)
		cpu->events[form].count = 0;
	scheduling->pending -= cpu->count;
	scheduling->events_in_packets += cpu->count;
	cpu->count = 0;
	if (buffer_text(out).length >= PACKET_GROUP_SIZE)
		hand_over(writer, false);
}

static void put_all_bundles(struct writer *writer)
{
	for (uint32_t number = 0; number < writer->scheduling->cpus.count; number++) {
		struct cpu *cpu = &writer->scheduling->cpus.items[number];

		put_bundle(writer, number);
		for (enum form form = 0; form < FORM_COUNT; form++)
			free(cpu->events[form].items);
		memset(cpu->events, 0, sizeof(cpu->events));
		cpu->count = 0;
	}
	writer->scheduling->pending = 0;
}

static inline struct cpu *cpu_of(struct writer *writer, uint32_t number)
{
	if (!writer->scheduling) {
		writer->scheduling = allocate(1, sizeof(*writer->scheduling), writer->error);
		if (!writer->scheduling)
			return NULL;
		buffer_init(&writer->scheduling->packets, writer->error);
	}
	return array_at(&writer->scheduling->cpus, number, writer->error);
}

/* Events with equal times are read in the file's order, so an earlier one must be written first. */
static inline void keep_order_of(struct writer *writer, const struct thread *thread, int64_t time,
				 uint32_t cpu)
{
	struct thread_track *track;

	assert(thread);
	track = thread_track(writer, thread, time);
	if (track->scheduling_time == time && track->scheduling_cpu != cpu && thread->tid)
		put_bundle(writer, track->scheduling_cpu);
	track->scheduling_time = time;
	track->scheduling_cpu = cpu;
}

static ALWAYS_INLINE void add_event(struct writer *writer, uint32_t number, enum form form,
				    struct event event)
{
	struct cpu *cpu = &writer->scheduling->cpus.items[number];
	struct event *slot;

	keep_order_of(writer, event.current, event.time, number);
	keep_order_of(writer, event.thread, event.time, number);
	if (cpu->count >= BUNDLE_EVENTS || event.time < cpu->last_time ||
	    (event.time == cpu->last_time && form < cpu->last_form))
		put_bundle(writer, number);
	if (writer->scheduling->pending >= MOST_PENDING_EVENTS)
		put_all_bundles(writer);
	if (writer->error->failed || !(slot = array_push(&cpu->events[form], writer->error)))
		return;
	*slot = event;
	cpu->count++;
	cpu->last_time = event.time;
	cpu->last_form = form;
	writer->scheduling->pending++;
}

static inline const struct thread *idle_thread(const struct writer *writer)
{
	return writer->facts->threads.items[0];
}

/* With --pid, other processes' time on the CPUs is left empty. */
static inline const struct thread *shown(const struct writer *writer, const struct thread *thread)
{
	return filter_keeps_thread(&writer->filter, thread) ? thread : idle_thread(writer);
}

static ALWAYS_INLINE void add_switch(struct writer *writer, uint32_t number, struct event event)
{
	struct cpu *cpu = &writer->scheduling->cpus.items[number];

	add_event(writer, number, cpu->current == event.current ? COMPACT_SWITCH : FULL_SWITCH,
		  event);
	cpu->current = event.thread;
	cpu->priority = event.priority;
}

static inline uint32_t state_bits(enum thread_state state)
{
	static const uint32_t bits[STATE_COUNT] = {
		[STATE_UNKNOWN] = STATE_BIT_SLEEPING | OWN_STATE_UNKNOWN << STATE_OWN_SHIFT,
		[STATE_SLEEPING] = STATE_BIT_SLEEPING,
		[STATE_UNINTERRUPTIBLE] = STATE_BIT_UNINTERRUPTIBLE,
		[STATE_DEAD] = STATE_BIT_DEAD,
	};

	return bits[state];
}

static void put_switch(struct sink *sink, const struct context_switch *change)
{
	struct writer *writer = writer_of(sink);

	if (cpu_of(writer, change->cpu))
		add_switch(
			writer, change->cpu,
			(struct event){ .time = change->time,
					.thread = shown(writer, change->next),
					.current = shown(writer, change->previous),
					.priority = change->next_priority,
					.current_priority = change->previous_priority,
					.bits = state_bits(change->previous_state) |
						(uint32_t)change->waits_for << STATE_OWN_SHIFT });
}

static __attribute__((noinline)) void bound_stay(struct writer *writer, const struct stay *stay,
						 const struct cpu *cpu)
{
	const uint32_t only_a_bound = OWN_ONLY_BOUNDS_STAY << STATE_OWN_SHIFT;

	if (cpu->current != stay->thread)
		add_switch(writer, stay->cpu,
			   (struct event){ .time = stay->start,
					   .thread = stay->thread,
					   .current = cpu->current ? cpu->current
								   : idle_thread(writer),
					   .priority = stay->priority,
					   .current_priority = cpu->priority,
					   .bits = stay->complete ? 0 : only_a_bound });
	if (stay->end_state == STATE_UNKNOWN || stay->end > writer->filter.to)
		add_switch(writer, stay->cpu,
			   (struct event){ .time = stay->end,
					   .thread = idle_thread(writer),
					   .current = stay->thread,
					   .current_priority = stay->priority,
					   .bits = state_bits(stay->end_state) |
						   (stay->complete ? 0 : only_a_bound) });
}

/*
 * A stay comes just before the switch that ends it. Where a switch is missing at the trace's ends,
 * at a gap or outside the filter, one to or from idle bounds the stay in its place.
 */
static void put_stay(struct sink *sink, const struct stay *stay)
{
	struct writer *writer = writer_of(sink);
	const struct cpu *cpu = cpu_of(writer, stay->cpu);

	if (cpu && stay->end != NO_TIME &&
	    (!stay->complete || cpu->current != stay->thread || stay->end > writer->filter.to))
		bound_stay(writer, stay, cpu);
}

static void put_wakeup(struct sink *sink, const struct wakeup *wakeup)
{
	static const uint32_t flags[] = { [WAKE_UNKNOWN] = FLAGS_SOURCE_UNKNOWN,
					  [WAKE_SOFT_INTERRUPT] = FLAGS_SOFT_INTERRUPT,
					  [WAKE_HARD_INTERRUPT] = FLAGS_HARD_INTERRUPT };
	struct writer *writer = writer_of(sink);
	const struct cpu *cpu = cpu_of(writer, wakeup->cpu);
	const uint32_t own_bits = (uint32_t)wakeup->reason |
				  (wakeup->wakes_helper ? OWN_WAKES_HELPER : 0) |
				  (wakeup->is_birth ? OWN_IS_BIRTH : 0);
	const struct thread *current = wakeup->current ? wakeup->current : idle_thread(writer);

	if (cpu)
		add_event(
			writer, wakeup->cpu, cpu->current == current ? COMPACT_WAKING : FULL_WAKING,
			(struct event){ .time = wakeup->time,
					.thread = wakeup->thread,
					.current = current,
					.priority = wakeup->priority,
					.bits = flags[wakeup->source] | own_bits << FLAGS_OWN_SHIFT,
					.target_cpu = wakeup->target_cpu });
}

void scheduling_subscribe(struct sink *sink)
{
	sink->context_switch = put_switch;
	sink->stay = put_stay;
	sink->wakeup = put_wakeup;
	sink->needs_wake_reasons = true;
}

void scheduling_finish_export(struct writer *writer)
{
	if (!writer->scheduling)
		return;
	put_all_bundles(writer);
	hand_over(writer, true);
	buffer_finish(&writer->scheduling->packets);
	free(writer->scheduling->cpus.items);
	free(writer->scheduling);
}
