/* Hands the kernel's events to the decoders that every other format uses. */
#include "format/perfetto_extensions.h"
#include "parser/perfetto/ftrace_items.h"

struct binding {
	struct binding *next;
	struct decoder_match match;
	struct field fields[EVENT_MAX_FIELDS];
	/* For each optional field its bit in a record, and all of those. */
	uint32_t optional[EVENT_MAX_FIELDS], all_optional;
};

struct described {
	const struct layout *layout;
	struct cursor record;
};

static size_t find_field(const struct layout *layout, struct text spec)
{
	for (struct text name; field_spec_next(&spec, &name);)
		for (size_t i = 0; i < layout->field_count; i++)
			if (layout->fields[i].name.length &&
			    text_equals(layout->fields[i].name, name))
				return i;
	return MAX_LAYOUT_FIELDS;
}

static bool bind_fields(const struct layout *layout, struct binding *binding)
{
	const char *const *specs = binding->match.decoder->fields;

	for (size_t i = 0; i < EVENT_MAX_FIELDS && specs[i]; i++) {
		const size_t found = find_field(layout, text_of(specs[i]));
		const bool is_optional = field_spec_is_optional(specs[i]);

		if (found < MAX_LAYOUT_FIELDS) {
			binding->fields[i] = layout->fields[found].field;
			binding->optional[i] = (uint32_t)is_optional << found;
			binding->all_optional |= binding->optional[i];
		} else if (!is_optional) {
			return false;
		}
	}
	return true;
}

static __attribute__((noinline)) void bind(struct replay *replay, const struct layout *layout,
					   struct bound_layout *bound)
{
	struct binding **last = &bound->bindings;
	struct decoder_match match = { 0 };

	bound->is_bound = true;
	for (bool accepted = false; decoding_next_match(&replay->decoding, layout->system,
							layout->name, &match, accepted);) {
		struct binding binding = { .match = match };

		accepted = bind_fields(layout, &binding);
		if (accepted && (*last = arena_allocate(&replay->arena, sizeof(binding),
							replay->catalog->error))) {
			**last = binding;
			last = &(*last)->next;
		}
	}
}

static void describe(void *source, struct buffer *out)
{
	const struct described *event = source;
	const uint64_t present = cursor_peek(&event->record, RECORD_PRESENT_OFFSET, 4);
	const char *separator = "";

	for (size_t i = 0; i < event->layout->field_count; i++) {
		const struct layout_field *field = &event->layout->fields[i];
		struct text text = field_text(&field->field, event->record);

		if (!(present >> i & 1))
			continue;
		buffer_printf(out, "%s%.*s=", separator, TEXT_ARGS(field->name));
		separator = " ";
		text.length -= text.length && text_end(text)[-1] == '\n';
		if (field->field.kind == FIELD_DATA_LOC)
			buffer_put(out, text);
		else if (field->field.kind == FIELD_SIGNED)
			buffer_put_i64(out, (int64_t)field_number(&field->field, &event->record));
		else
			buffer_put_u64(out, field_number(&field->field, &event->record));
	}
}

/* A message has the fields of every kernel version, so only a record shows which are there. */
static void decode_with_absent_fields(const struct binding *binding, struct event event)
{
	const uint64_t present = cursor_peek(&event.bytes, RECORD_PRESENT_OFFSET, 4);
	struct field fields[EVENT_MAX_FIELDS];

	for (size_t i = 0; i < EVENT_MAX_FIELDS; i++)
		fields[i] =
			binding->optional[i] & ~present ? (struct field){ 0 } : binding->fields[i];
	event.fields = fields;
	binding->match.decoder->decode(binding->match.state, &event);
}

static inline const struct binding *bindings_of(struct replay *replay, const struct layout *layout)
{
	struct bound_layout *bound =
		array_at(&replay->layouts, layout->index, replay->catalog->error);

	if (bound && !bound->is_bound)
		bind(replay, layout, bound);
	return bound ? bound->bindings : NULL;
}

static inline bool is_wanted(struct replay *replay, const struct layout *layout)
{
	return bindings_of(replay, layout) || timeline_lists_records(replay->timeline);
}

static ALWAYS_INLINE void dispatch(struct replay *replay, const struct layout *layout,
				   const struct item *item, struct cursor record, uint8_t detail)
{
	const struct reader *reader = replay->reader;
	const uint64_t present = cursor_peek(&record, RECORD_PRESENT_OFFSET, 4);
	struct event event = {
		.timeline = replay->timeline,
		.time = item->time,
		.cpu = item->cpu,
		.thread = thread_of(replay->catalog,
				    (int32_t)cursor_peek(&record, RECORD_TID_OFFSET, 4)),
		.context = detail & ((1 << SOURCE_BITS) - 1),
		.bytes = record,
	};

	if (timeline_lists_records(replay->timeline))
		timeline_record(replay->timeline,
				&(struct record){ event.time, event.cpu, event.thread, layout->kind,
						  describe,
						  &(struct described){ layout, record } });
	if (reader->is_own && layout == reader->switch_layout) {
		play_own_switch(&event, layout);
		return;
	}
	if (reader->is_own && layout == reader->waking_layout) {
		play_own_waking(&event, layout, detail >> SOURCE_BITS);
		return;
	}
	for (const struct binding *binding = bindings_of(replay, layout); binding;
	     binding = binding->next) {
		event.fields = binding->fields;
		if (binding->all_optional & ~present)
			decode_with_absent_fields(binding, event);
		else
			binding->match.decoder->decode(binding->match.state, &event);
	}
}

static inline struct cpu_state *cpu_of(struct replay *replay, uint32_t cpu)
{
	return array_at(&replay->cpus, cpu, replay->catalog->error);
}

void forget_current_thread(struct replay *replay, uint32_t cpu)
{
	if (cpu < replay->cpus.count)
		replay->cpus.items[cpu].tid = 0;
}

void play_ftrace(struct replay *replay, const struct item *item)
{
	const struct layout *layout = replay->reader->layouts.all.items[item->extra];
	const struct cursor record =
		cursor_over(((const struct ftrace_item *)item)->record,
			    8 * (size_t)item->words - sizeof(struct ftrace_item), false);
	struct cpu_state *cpu;

	if (layout == replay->reader->switch_layout && (cpu = cpu_of(replay, item->cpu)))
		*cpu = (struct cpu_state){
			(int32_t)layout_number(layout, SWITCH_NEXT_PID, &record),
			(int32_t)layout_number(layout, SWITCH_NEXT_PRIO, &record),
			true,
		};
	if (is_wanted(replay, layout))
		dispatch(replay, layout, item, record, item->detail);
}

/* A record that is made of a compact item. */
struct expansion {
	const struct layout *layout;
	uint32_t size, present;
	uint8_t record[64 + LONGEST_COMM];
};

static ALWAYS_INLINE void expand_number(struct expansion *expansion, uint32_t number, int64_t value)
{
	const struct field *field = &expansion->layout->fields[number - 1].field;

	store_number(expansion->record, field->offset, field->size, (uint64_t)value);
	expansion->present |= UINT32_C(1) << (number - 1);
}

/* Only the survey and the events table look at names. */
static ALWAYS_INLINE void expansion_begin(struct expansion *expansion, struct replay *replay,
					  const struct layout *layout,
					  const struct compact_item *compact, uint32_t comm_number)
{
	const struct name *comm;

	expansion->layout = layout;
	expansion->size = layout->fixed_size;
	expansion->present = 0;
	memset(expansion->record, 0, 64);
	if (!timeline_lists_records(replay->timeline))
		return;
	comm = replay->reader->comms.items[compact->comm_and_priority >> PRIORITY_BITS];
	expansion->size = store_string(expansion->record, expansion->size,
				       &layout->fields[comm_number - 1].field, name_text(comm));
	expansion->present = UINT32_C(1) << (comm_number - 1);
	if (replay->catalog->surveying && !replay->reader->is_own)
		thread_set_name(replay->catalog, thread_of(replay->catalog, compact->tid),
				name_text(comm));
}

static ALWAYS_INLINE void expansion_dispatch(struct expansion *expansion, struct replay *replay,
					     const struct item *item, int32_t tid, uint8_t detail)
{
	store_number(expansion->record, RECORD_PRESENT_OFFSET, 4, expansion->present);
	store_number(expansion->record, RECORD_TID_OFFSET, 4, (uint32_t)tid);
	dispatch(replay, expansion->layout, item,
		 cursor_over(expansion->record, expansion->size, false), detail);
}

static inline int32_t priority_of(const struct compact_item *compact)
{
	return (int32_t)(compact->comm_and_priority & PRIORITY_MASK) - 1;
}

/*
 * Before a CPU's first switch, compact events lack the thread that was on it. Perfetto skips those,
 * and so do we. That switch still says since when the next thread has run.
 */
static __attribute__((noinline)) void skip_compact(struct replay *replay, const struct item *item)
{
	const struct compact_item *compact = (const void *)item;
	struct catalog *catalog = replay->catalog;
	const struct name *comm =
		replay->reader->comms.items[compact->comm_and_priority >> PRIORITY_BITS];

	if (!timeline_lists_records(replay->timeline))
		return;
	thread_set_name(catalog, thread_of(catalog, compact->tid), name_text(comm));
	replay_record(replay, &replay->skipped_kind, "early_compact_sched",
		      (struct record){ .time = item->time, .cpu = item->cpu }, name_text(comm));
	if (catalog->surveying && item->kind == ITEM_COMPACT_SWITCH)
		timeline_start_cpu(replay->timeline, item->cpu, item->time);
}

void play_compact_switch(struct replay *replay, const struct item *item)
{
	const struct compact_item *compact = (const void *)item;
	const struct layout *layout = replay->reader->switch_layout;
	struct expansion expansion;
	struct cpu_state *cpu, previous;

	if (!is_wanted(replay, layout) || !(cpu = cpu_of(replay, item->cpu)))
		return;
	previous = *cpu;
	*cpu = (struct cpu_state){ compact->tid, priority_of(compact), true };
	if (!previous.has_switched) {
		skip_compact(replay, item);
		return;
	}
	expansion_begin(&expansion, replay, layout, compact, SWITCH_NEXT_COMM);
	expand_number(&expansion, SWITCH_PREV_PID, previous.tid);
	expand_number(&expansion, SWITCH_PREV_PRIO, previous.priority);
	expand_number(&expansion, SWITCH_PREV_STATE, item->detail << STATE_OWN_SHIFT | item->extra);
	expand_number(&expansion, SWITCH_NEXT_PID, compact->tid);
	expand_number(&expansion, SWITCH_NEXT_PRIO, priority_of(compact));
	expansion_dispatch(&expansion, replay, item, previous.tid, WAKE_THREAD);
}

void play_compact_waking(struct replay *replay, const struct item *item)
{
	const struct compact_item *compact = (const void *)item;
	const struct layout *layout = replay->reader->waking_layout;
	const struct cpu_state *cpu;
	struct expansion expansion;

	if (!is_wanted(replay, layout) || !(cpu = cpu_of(replay, item->cpu)))
		return;
	if (!cpu->has_switched) {
		skip_compact(replay, item);
		return;
	}
	expansion_begin(&expansion, replay, layout, compact, WAKING_COMM);
	expand_number(&expansion, WAKING_PID, compact->tid);
	expand_number(&expansion, WAKING_PRIO, priority_of(compact));
	expand_number(&expansion, WAKING_TARGET_CPU, item->extra);
	expansion_dispatch(&expansion, replay, item, cpu->tid, item->detail);
}
