/*
 * Each table is a list of X(NAME, TYPE, VALUE), where VALUE is taken from its `row`. The columns
 * are a promise to users: add at the end, and remove nothing.
 */
#include "exporters/tables/tables.h"

#include <inttypes.h>

#include "exporters/cells.h"

/* ---- Values ---- */

#define IF(known, integer) ((known) ? (int64_t)(integer) : EMPTY_CELL)
/* The address of a copy, which lasts as long as the row. */
#define BORROWED(type, value) ((const type[]){ value })
#define TEXT_IF(known, value) ((known) ? BORROWED(struct text, value) : NULL)
#define VERDICT_TEXT(member) \
	TEXT_IF(row->verdict && row->verdict->member.length, row->verdict->member)

static inline int64_t length_of(int64_t start, int64_t end)
{
	return start == NO_TIME || end == NO_TIME ? NO_TIME : end - start;
}

static struct text address_text(uint64_t address, struct buffer *scratch)
{
	buffer_clear(scratch);
	cell_put_number(scratch, CELL_ADDRESS, (union cell){ .address = address });
	return buffer_text(scratch);
}

static inline int64_t id_of(int32_t id)
{
	return IF(id != NO_ID, id);
}

static inline int64_t pid_of(const struct thread *thread)
{
	return thread ? id_of(thread->pid) : EMPTY_CELL;
}

static inline int64_t tid_of(const struct thread *thread)
{
	return thread ? id_of(thread->tid) : EMPTY_CELL;
}

static inline const struct name *name_of(const struct thread *thread)
{
	return thread ? thread->name : NULL;
}

static inline const struct name *process_of(const struct thread *thread)
{
	return thread ? process_name(thread) : NULL;
}

static inline const struct zone_notes *notes_of(const struct zone *zone)
{
	static const struct zone_notes none;

	return zone->notes ? zone->notes : &none;
}

static struct text fields_of(const struct record *record, struct buffer *scratch)
{
	buffer_clear(scratch);
	record->describe(record->source, scratch);
	return buffer_text(scratch);
}

/* ---- Columns ---- */

/* clang-format off */
#define SPAN_COLUMNS(X, start, end) \
	X(start_ns, TIME, start) \
	X(dur_ns, TIME, length_of(start, end))

#define THREAD_COLUMNS(X, who) \
	X(pid, INTEGER, pid_of(who)) \
	X(tid, INTEGER, tid_of(who)) \
	X(thread, NAME, name_of(who))

#define PLACE_COLUMNS(X, prefix, place) \
	X(prefix##file, NAME, (place)->file) \
	X(prefix##line, INTEGER, IF((place)->file, (place)->line))

#define STACK_COLUMNS(X, from) \
	X(stack, NAME, (from).functions) \
	X(lines, NAME, (from).lines)

#define ZONES_COLUMNS(X) \
	SPAN_COLUMNS(X, row->start, row->end) \
	X(self_ns, TIME, row->self) \
	THREAD_COLUMNS(X, zone_thread(row)) \
	X(name, NAME, row->name) \
	X(depth, INTEGER, row->depth) \
	PLACE_COLUMNS(X, , row) \
	X(complete, FLAG, row->complete) \
	X(process, NAME, process_of(row->thread)) \
	X(text, TEXT, row->notes ? &row->notes->text : NULL) \
	X(value, SIGNED, notes_of(row)->has_value ? &row->notes->value : NULL) \
	X(color, COLOR, IF(notes_of(row)->has_color, row->notes->color)) \
	STACK_COLUMNS(X, notes_of(row)->stack) \
	X(calls, INTEGER, IF(row->calls, row->calls)) \
	X(fiber, NAME, row->thread->fiber_name)

#define MESSAGES_COLUMNS(X) \
	X(ts_ns, TIME, row->time) \
	THREAD_COLUMNS(X, row->thread) \
	X(text, TEXT, &row->text) \
	X(process, NAME, process_of(row->thread)) \
	X(color, COLOR, IF(row->has_color, row->color)) \
	STACK_COLUMNS(X, row->stack)

#define COUNTERS_COLUMNS(X) \
	X(ts_ns, TIME, row->time) \
	X(pid, INTEGER, id_of(row->pid)) \
	X(name, NAME, row->name) \
	X(value, QUANTITY, row) \
	X(unit, NAME, row->unit)

#define SCHED_COLUMNS(X) \
	SPAN_COLUMNS(X, row->start, row->end) \
	X(cpu, INTEGER, row->cpu) \
	THREAD_COLUMNS(X, row->thread) \
	X(prio, INTEGER, row->priority) \
	X(end_state, WORD, thread_state_name(row->end_state)) \
	X(complete, FLAG, row->complete) \
	X(process, NAME, process_of(row->thread))

#define STATES_COLUMNS(X) \
	SPAN_COLUMNS(X, row->start, row->end) \
	THREAD_COLUMNS(X, row->thread) \
	X(state, WORD, thread_state_name(row->state)) \
	X(waker_tid, INTEGER, tid_of(row->waker)) \
	X(complete, FLAG, row->flaw == FLAW_NONE) \
	X(process, NAME, process_of(row->thread)) \
	X(woken_by, WORD, wake_source_name(row->wake_source))

#define GPU_COLUMNS(X) \
	SPAN_COLUMNS(X, row->start, row->end) \
	X(device, NAME, row->queue->device) \
	X(queue, NAME, row->queue->name) \
	X(context, UNSIGNED, row->has_context ? &row->context : NULL) \
	X(seqno, UNSIGNED, row->has_seqno ? &row->seqno : NULL) \
	THREAD_COLUMNS(X, row->owner) \
	X(submit_ns, TIME, row->submit) \
	X(run_ns, TIME, row->run) \
	X(timing, WORD, job_timing_name(row->timing)) \
	X(status, WORD, job_status_name(row->status)) \
	X(process, NAME, process_of(row->owner)) \
	X(software_wait_ns, TIME, job_software_wait(row)) \
	X(ring_wait_ns, TIME, job_ring_wait(row))

#define VBLANKS_COLUMNS(X) \
	X(ts_ns, TIME, row->time) \
	X(display, NAME, row->display->name) \
	X(seq, INTEGER, row->seq) \
	X(period_ns, TIME, row->period) \
	X(hardware_time, FLAG, row->from_hardware)

#define FLIPS_COLUMNS(X) \
	X(ts_ns, TIME, row->time) \
	X(display, NAME, row->display->name) \
	X(seq, INTEGER, IF(row->has_seq, row->seq)) \
	X(request_ns, TIME, row->request) \
	THREAD_COLUMNS(X, row->requester) \
	X(process, NAME, process_of(row->requester))

#define SAMPLES_COLUMNS(X) \
	X(ts_ns, TIME, row->time) \
	X(cpu, INTEGER, row->cpu) \
	THREAD_COLUMNS(X, row->thread) \
	X(event, NAME, row->event) \
	X(weight, SIGNED, &row->weight) \
	X(stack, TEXT, TEXT_IF(row->stack, name_text(row->stack))) \
	X(process, NAME, process_of(row->thread)) \
	X(truncated, FLAG, row->truncated) \
	X(module, NAME, row->module) \
	X(lines, TEXT, TEXT_IF(row->lines, name_text(row->lines)))

#define CRASHES_COLUMNS(X) \
	X(ts_ns, TIME, row->time) \
	X(pid, INTEGER, pid_of(row->thread)) \
	X(tid, INTEGER, IF(row->knows_thread, row->thread->tid)) \
	X(thread, NAME, row->knows_thread ? row->thread->name : NULL) \
	X(signal, TEXT, BORROWED(struct text, text_of(signal_name(row->signal).text))) \
	X(process, NAME, process_of(row->thread)) \
	X(address, TEXT, TEXT_IF(row->has_address, address_text(row->address, &reader->scratch))) \
	X(stack, NAME, row->stack.functions) \
	X(lines, NAME, row->stack.lines) \
	X(truncated, FLAG, IF(row->stack.functions, row->is_truncated))

#define FRAMES_COLUMNS(X) \
	SPAN_COLUMNS(X, row->span.start, row->span.end) \
	THREAD_COLUMNS(X, row->span.thread) \
	X(set, TEXT, &row->span.set->name) \
	X(index, INTEGER, (int64_t)row->span.index) \
	X(late, FLAG, row->late) \
	X(running_ns, TIME, row->parts[PART_RUNNING]) \
	X(runnable_ns, TIME, row->parts[PART_RUNNABLE]) \
	X(blocked_ns, TIME, row->parts[PART_BLOCKED]) \
	X(sleep_ns, TIME, row->parts[PART_SLEEP]) \
	X(io_ns, TIME, row->parts[PART_IO]) \
	X(gpu_ns, TIME, row->parts[PART_GPU]) \
	X(unknown_ns, TIME, row->parts[PART_UNKNOWN]) \
	X(cause, WORD, row->verdict ? frame_cause_name(row->verdict->cause) : "") \
	X(culprit, TEXT, VERDICT_TEXT(culprit)) \
	X(process, NAME, process_of(row->span.thread)) \
	X(budget_ns, TIME, row->budget) \
	X(complete, FLAG, frame_is_complete(&row->span)) \
	X(zone, TEXT, VERDICT_TEXT(zone)) \
	X(function, TEXT, VERDICT_TEXT(function)) \
	X(lock, TEXT, VERDICT_TEXT(lock)) \
	X(verdict, TEXT, VERDICT_TEXT(sentence)) \
	X(surface, INTEGER, IF(row->span.set->surface, row->span.set->surface)) \
	X(caller, TEXT, VERDICT_TEXT(caller)) \
	X(function_share, SHARE, VERDICT_TEXT(function) ? &row->verdict->function_share : NULL) \
	X(activity, WORD, row->verdict ? work_kind_name(row->verdict->work) : "") \
	X(gpu_busy_ns, TIME, row->gpu_busy) \
	X(bound, WORD, frame_bound_name(row->bound))

#define LOCKS_COLUMNS(X) \
	X(start_ns, TIME, row->start) \
	X(wait_ns, TIME, acquisition_wait(row)) \
	X(hold_ns, TIME, acquisition_hold(row)) \
	THREAD_COLUMNS(X, row->thread) \
	X(name, NAME, row->name) \
	X(shared, FLAG, row->shared) \
	X(holder_tid, INTEGER, tid_of(row->holder)) \
	X(process, NAME, process_of(row->thread)) \
	X(address, ADDRESS, row->address) \
	X(zone, NAME, row->site.zone) \
	PLACE_COLUMNS(X, , &row->site) \
	X(holder_thread, NAME, name_of(row->holder)) \
	X(holder_zone, NAME, row->holder_site.zone) \
	PLACE_COLUMNS(X, holder_, &row->holder_site) \
	X(complete, FLAG, row->complete)

#define ALLOCATIONS_COLUMNS(X) \
	SPAN_COLUMNS(X, row->start, row->end) \
	X(pid, INTEGER, pid_of(row->thread)) \
	X(tid, INTEGER, tid_of(row->thread)) \
	X(pool, NAME, row->pool->name) \
	X(address, ADDRESS, row->address) \
	X(size, INTEGER, row->size) \
	X(thread, NAME, name_of(row->thread)) \
	X(process, NAME, process_of(row->thread)) \
	X(zone, NAME, row->site.zone) \
	PLACE_COLUMNS(X, , &row->site) \
	X(free_tid, INTEGER, tid_of(row->freer)) \
	X(complete, FLAG, row->complete) \
	STACK_COLUMNS(X, row->stack)

#define GPU_ZONES_COLUMNS(X) \
	SPAN_COLUMNS(X, row->start, row->end) \
	X(self_ns, TIME, row->self) \
	THREAD_COLUMNS(X, row->thread) \
	X(queue, NAME, row->queue->name) \
	X(name, NAME, row->name) \
	X(depth, INTEGER, IF(row->start != NO_TIME, row->depth)) \
	PLACE_COLUMNS(X, , row) \
	X(interpolated, FLAG, IF(row->start != NO_TIME, row->interpolated)) \
	X(process, NAME, process_of(row->thread))

#define GAPS_COLUMNS(X) \
	SPAN_COLUMNS(X, row->start, row->end) \
	X(cpu, INTEGER, id_of(row->cpu)) \
	X(lost, UNSIGNED, row->lost ? &row->lost : NULL) \
	X(reason, TEXT, BORROWED(struct text, text_of(row->reason)))

#define EVENTS_COLUMNS(X) \
	X(ts_ns, TIME, row->time) \
	X(cpu, INTEGER, id_of((int32_t)row->cpu)) \
	THREAD_COLUMNS(X, row->thread) \
	X(event, NAME, row->kind->name) \
	X(fields, TEXT, BORROWED(struct text, fields_of(row, &reader->scratch))) \
	X(process, NAME, process_of(row->thread))

/* ---- Tables ---- */

#define MEMBER_TIME integer
#define MEMBER_INTEGER integer
#define MEMBER_FLAG integer
#define MEMBER_COLOR integer
#define MEMBER_ADDRESS address
#define MEMBER_NAME name
#define MEMBER_WORD word
#define MEMBER_TEXT text
#define MEMBER_SIGNED any_signed
#define MEMBER_UNSIGNED any_unsigned
#define MEMBER_QUANTITY quantity
#define MEMBER_SHARE share

#define AS_COLUMN(name, type, value) { #name, CELL_##type },
#define AS_CELL(name, type, value) { .MEMBER_##type = (value) },

/*
 * Defines NAME_table and fill_NAME(). `start` and `tie` order a sorted table, and the rest are the
 * members of its sink. The row is made within the call, so that temporary values outlast it.
 */
#define TABLE(name, COLUMNS, type, start, tie, ...) \
	static void fill_##name(struct sink *sink, const struct type *row) \
	{ \
		struct table_reader *reader = container_of(sink, struct table_reader, sink); \
\
		reader->take(reader, &(struct table_row){ \
			(const union cell[]){ COLUMNS(AS_CELL) }, start, tie }); \
	} \
	static const struct table_column name##_columns[] = { COLUMNS(AS_COLUMN) }; \
	_Static_assert(ARRAY_SIZE(name##_columns) <= MAX_TABLE_COLUMNS, "too many columns"); \
	const struct table_schema name##_table = { \
		#name, name##_columns, ARRAY_SIZE(name##_columns), { __VA_ARGS__ } \
	}

TABLE(zones, ZONES_COLUMNS, zone, row->start, row->depth,
      .zone = fill_zones, .needs_nesting = true, .needs_lines = true);
TABLE(messages, MESSAGES_COLUMNS, message, row->time, 0,
      .message = fill_messages, .needs_lines = true);
TABLE(counters, COUNTERS_COLUMNS, counter, row->time, 0, .counter = fill_counters);
TABLE(sched, SCHED_COLUMNS, stay, row->start, 0, .stay = fill_sched);
TABLE(states, STATES_COLUMNS, stretch, row->start, 0, .stretch = fill_states);
TABLE(gpu, GPU_COLUMNS, job, row->start != NO_TIME ? row->start : MAX(row->submit, row->run), 0,
      .job = fill_gpu);
TABLE(vblanks, VBLANKS_COLUMNS, vblank, row->time, 0, .vblank = fill_vblanks);
TABLE(flips, FLIPS_COLUMNS, flip, row->time, 0, .flip = fill_flips);
TABLE(samples, SAMPLES_COLUMNS, sample, row->time, 0,
      .sample = fill_samples, .needs_lines = true, .borrows_stacks = true);
TABLE(crashes, CRASHES_COLUMNS, death, row->time, 0, .death = fill_crashes);
TABLE(frames, FRAMES_COLUMNS, frame, row->span.start, row->summary->place, 0);
TABLE(locks, LOCKS_COLUMNS, acquisition, row->start, 0, .lock = fill_locks);
TABLE(allocations, ALLOCATIONS_COLUMNS, allocation, row->start, 0,
      .allocation = fill_allocations, .needs_lines = true);
TABLE(gpu_zones, GPU_ZONES_COLUMNS, gpu_zone, row->start != NO_TIME ? row->start : row->reported,
      row->depth, .gpu_zone = fill_gpu_zones);
TABLE(gaps, GAPS_COLUMNS, gap, row->start, 0, .gap = fill_gaps);
TABLE(events, EVENTS_COLUMNS, record, row->time, 0, .record = fill_events);

const struct table_schema *const table_schemas[] = {
	&zones_table, &messages_table, &counters_table, &sched_table, &states_table, &gpu_table,
	&vblanks_table, &flips_table, &samples_table, &crashes_table, &frames_table, &locks_table,
	&allocations_table, &gpu_zones_table, &gaps_table, &events_table, NULL,
};
/* clang-format on */

const struct table_schema *table_named(const char *name)
{
	const struct table_schema *const *schema = table_schemas;

	while (*schema && strcmp((*schema)->name, name) != 0)
		schema++;
	return *schema;
}

void table_reader_init(struct table_reader *reader, const struct table_schema *schema,
		       void (*take)(struct table_reader *reader, const struct table_row *row),
		       struct error *error)
{
	*reader = (struct table_reader){ .sink = schema->sink, .schema = schema, .take = take };
	buffer_init(&reader->scratch, error);
}

void table_reader_finish(struct table_reader *reader)
{
	buffer_finish(&reader->scratch);
}

void table_take_frame(void *reader, const struct frame *frame)
{
	fill_frames(&((struct table_reader *)reader)->sink, frame);
}

void cell_put_number(struct buffer *out, enum cell_type type, union cell cell)
{
	if (type == CELL_ADDRESS)
		buffer_printf(out, "0x%" PRIx64, cell.address);
	else if (type == CELL_COLOR && cell.integer != EMPTY_CELL)
		buffer_put(out, text_of(color_label((uint32_t)cell.integer).text));
	else if (type <= CELL_FLAG && cell.integer != EMPTY_CELL)
		buffer_put_i64(out, cell.integer);
	else if (type == CELL_SIGNED && cell.any_signed)
		buffer_put_i64(out, *cell.any_signed);
	else if (type == CELL_UNSIGNED && cell.any_unsigned)
		buffer_put_u64(out, *cell.any_unsigned);
	else if (type == CELL_QUANTITY && cell.quantity)
		put_counter_value(out, cell.quantity);
	else if (type == CELL_SHARE && cell.share)
		buffer_printf(out, "%.2f", *cell.share);
}
