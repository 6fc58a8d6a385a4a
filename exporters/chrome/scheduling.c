/*
 * CPU tracks. Perfetto builds them only from ftrace text, in a member that follows all other
 * events; so switches and wakeups wait in a spill buffer, and are printed at the end.
 */
#include <inttypes.h>

#include "common/formatter.h"
#include "common/units.h"
#include "exporters/chrome/json.h"

#define MAX_COMM_LENGTH 32
#define IDLE UINT32_MAX
#define LONGEST_LINE 384
#define PREFETCH_ENTRIES 16
#define CHUNK_ENTRIES 4096

struct entry {
	int64_t time;
	uint32_t current, other; /* thread indexes; the other is woken or switched in */
	union {
		int16_t current_priority;
		uint16_t target_cpu;
	};
	int16_t other_priority;
	uint16_t cpu;
	uint8_t end_state; /* STATE_UNKNOWN in a wakeup */
};

/* Copied whole, which is faster than by length. */
struct piece {
	char text[63];
	uint8_t length;
};

struct task_text {
	struct piece head;     /* "game-101 (100) [" */
	struct piece previous; /* "game prev_pid=101" */
	struct piece next;
	struct piece woken;
};

/* With --pid, other processes' time on the CPUs is left blank. */
static inline uint32_t index_of(struct json *json, const struct thread *thread)
{
	const int32_t pid = thread->pid == NO_ID ? thread->tid : thread->pid;

	if (thread->tid == 0 || (json->filter.pid != NO_ID && json->filter.pid != pid))
		return IDLE;
	return json_thread(json, thread) ? thread->index : IDLE;
}

void json_context_switch(struct sink *sink, const struct context_switch *change)
{
	struct json *json = json_of(sink);
	struct entry *entry = spill_claim(&json->scheduling, sizeof(*entry));

	entry->time = json_time(json, change->time);
	entry->current = index_of(json, change->previous);
	entry->other = index_of(json, change->next);
	entry->current_priority = (int16_t)change->previous_priority;
	entry->other_priority = (int16_t)change->next_priority;
	entry->cpu = (uint16_t)change->cpu;
	entry->end_state = (uint8_t)MAX(change->previous_state, STATE_RUNNABLE);
}

void json_wakeup(struct sink *sink, const struct wakeup *wakeup)
{
	struct json *json = json_of(sink);
	const bool interrupt =
		wakeup->source == WAKE_HARD_INTERRUPT || wakeup->source == WAKE_SOFT_INTERRUPT;
	const struct entry entry = {
		.time = json_time(json, wakeup->time),
		.current = interrupt || !wakeup->current ? IDLE : index_of(json, wakeup->current),
		.other = index_of(json, wakeup->thread),
		.other_priority = (int16_t)wakeup->priority,
		.cpu = (uint16_t)wakeup->cpu,
		.target_cpu = (uint16_t)MIN(wakeup->target_cpu, 9999),
	};

	spill_put(&json->scheduling, &entry, sizeof(entry));
}

/* Perfetto splits on spaces and '=', looks for brackets, and decodes no escapes here. */
static void make_comm(struct text name, char comm[MAX_COMM_LENGTH + 1])
{
	size_t used = 0;

	while (name.length && used + MAX(utf8_length(name), 1) <= MAX_COMM_LENGTH - 4) {
		const size_t length = MAX(utf8_length(name), 1);
		const uint8_t first = (uint8_t)name.data[0];

		if (length > 1 && first > 0xc2)
			used = (size_t)((char *)mempcpy(comm + used, name.data, length) - comm);
		else
			comm[used++] =
				(char)(first > ' ' && first <= '~' && !strchr("=\"\\#()[]", first)
					       ? first
					       : '_');
		name = text_skip(name, length);
	}
	comm[used] = '\0';
}

static void set_piece(struct json *json, struct piece *piece)
{
	const struct text draft = buffer_text(&json->cells.draft);

	piece->length = (uint8_t)MIN(draft.length, sizeof(piece->text));
	memcpy(piece->text, draft.data, piece->length);
	buffer_clear(&json->cells.draft);
}

/* `thread` is NULL for the idle thread. */
static void prepare_task(struct json *json, struct task_text *task, const struct thread *thread)
{
	const uint32_t tid = thread ? (uint32_t)thread->tid : 0;
	struct buffer *draft = &json->cells.draft;
	char comm[MAX_COMM_LENGTH + 1];

	make_comm(!thread	 ? TEXT("swapper")
		  : thread->name ? name_text(thread->name)
				 : TEXT("<...>"),
		  comm);
	buffer_printf(draft, "%s-%" PRIu32, thread ? comm : "<idle>", tid);
	if (thread && thread->pid != NO_ID)
		buffer_printf(draft, " (%" PRId32 ")", thread->pid);
	buffer_put(draft, TEXT(" ["));
	set_piece(json, &task->head);
	buffer_printf(draft, "%s prev_pid=%" PRIu32 " prev_prio=", comm, tid);
	set_piece(json, &task->previous);
	buffer_printf(draft, "%s next_pid=%" PRIu32 " next_prio=", comm, tid);
	set_piece(json, &task->next);
	buffer_printf(draft, "%s pid=%" PRIu32 " prio=", comm, tid);
	set_piece(json, &task->woken);
}

static char *print_piece(char *at, const struct piece *piece)
{
	memcpy(at, piece, sizeof(*piece));
	return at + piece->length;
}

static inline char *print_cpu(char *at, uint32_t cpu)
{
	if (cpu >= 10)
		return print_padded(at, cpu, cpu < 1000 ? 3 : 4);
	return print_spread(at, (uint64_t)cpu << 56, 3);
}

static inline char *print_priority(char *at, int16_t priority)
{
	return priority == 120 ? print_text(at, TEXT("120")) : print_i64(at, priority);
}

static char *print_line(char *at, const struct entry *entry, const struct task_text *current,
			const struct task_text *other)
{
	const uint32_t fraction = (uint32_t)((uint64_t)entry->time % NS_PER_S);

	at = print_cpu(print_piece(at, &current->head), entry->cpu);
	at = print_u64(print_text(at, TEXT("] ")), (uint64_t)entry->time / NS_PER_S);
	at[0] = '.';
	at[1] = (char)('0' + fraction / 100000000);
	at = print_padded(at + 2, fraction % 100000000, 8);
	if (entry->end_state == STATE_UNKNOWN) {
		at = print_piece(print_text(at, TEXT(": sched_waking: comm=")), &other->woken);
		at = print_text(print_priority(at, entry->other_priority), TEXT(" target_cpu="));
		at = print_cpu(at, entry->target_cpu);
	} else {
		at = print_piece(print_text(at, TEXT(": sched_switch: prev_comm=")),
				 &current->previous);
		at = print_text(print_priority(at, entry->current_priority), TEXT(" prev_state="));
		*at = "?RRSDX??"[entry->end_state];
		at = print_piece(print_text(at + 1, TEXT(" ==> next_comm=")), &other->next);
		at = print_priority(at, entry->other_priority);
	}
	return print_text(at, TEXT("\\n"));
}

struct printer {
	const struct task_text *tasks; /* by thread, and then the idle one */
	size_t idle;
};

static inline const struct task_text *task_at(const struct printer *printer, uint32_t index)
{
	return &printer->tasks[MIN(index, printer->idle)];
}

static void print_lines(void *context, size_t worker, struct text records, struct buffer *out)
{
	const struct printer printer = *(const struct printer *)context;
	const struct entry *entries = (const void *)records.data;
	const size_t count = records.length / sizeof(*entries);
	char *at;

	(void)worker;
	if (!buffer_reserve(out, count * LONGEST_LINE))
		return;
	at = out->at;
	for (size_t i = 0; i < count; i++) {
		const struct entry *near = &entries[MIN(i + PREFETCH_ENTRIES, count - 1)];

		__builtin_prefetch(&task_at(&printer, near->current)->head);
		__builtin_prefetch(&task_at(&printer, near->current)->previous);
		__builtin_prefetch(&task_at(&printer, near->other)->next);
		at = print_line(at, &entries[i], task_at(&printer, entries[i].current),
				task_at(&printer, entries[i].other));
	}
	out->at = at;
}

static void put_lines(struct json *json, const struct task_text *tasks)
{
	struct printer printer = { tasks, json->threads.count };
	struct formatter_output output = { json->out, print_lines, .context = &printer };
	const uint64_t size = spill_size(&json->scheduling);
	formatter_chunk chunk = { 0 };
	struct formatter formatter;

	formatter_init(&formatter, workers_usable(), json->error);
	for (uint64_t offset = 0; offset < size;) {
		const size_t part =
			(size_t)MIN(size - offset, CHUNK_ENTRIES * sizeof(struct entry));

		if (!array_reserve(&chunk, part, json->error) ||
		    !spill_read(&json->scheduling, chunk.items, part, offset))
			break;
		chunk.count = part;
		offset += part;
		formatter_submit(&formatter, &output, &chunk);
	}
	formatter_finish(&formatter);
	free(chunk.items);
}

void json_put_scheduling(struct json *json)
{
	const size_t idle = json->threads.count;
	struct task_text *tasks = spill_size(&json->scheduling)
					  ? allocate(idle + 1, sizeof(*tasks), json->error)
					  : NULL;

	if (!tasks)
		return;
	prepare_task(json, &tasks[idle], NULL);
	for (size_t i = 0; i < idle; i++)
		if (json->threads.items[i].thread)
			prepare_task(json, &tasks[i], json->threads.items[i].thread);

	buffer_put(json->out, TEXT(",\n\"systemTraceEvents\":\"# tracer: nop\\n"));
	put_lines(json, tasks);
	buffer_put_char(json->out, '"');
	free(tasks);
}
