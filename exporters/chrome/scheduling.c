/*
 * Threads' states and wakeups. From a JSON file's sched_switch lines Perfetto would take the idle
 * thread for a running one, so CPU tracks come from its events of phase T. They are most of the
 * file, so they wait in spill buffers, to be printed on all threads at the end.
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

/* A stretch or a wakeup. */
struct entry {
	int64_t time;
	union {
		int64_t length;
		struct {
			uint32_t waker; /* a thread's index, or IDLE */
			int16_t priority;
			uint16_t target_cpu;
		};
	};
	uint32_t thread; /* its index */
	uint16_t cpu;
	uint16_t state; /* of a stretch */
};

/* Copied whole, which is faster than by length. */
struct piece {
	char text[63];
	uint8_t length;
};

struct task_text {
	struct piece ids;   /* "pid":100,"tid":101,"ts": */
	struct piece head;  /* "game-101 (100) [" */
	struct piece woken; /* "game pid=101 prio=" */
	uint32_t tid;
} __attribute__((aligned(64)));

struct printer {
	struct task_text *tasks; /* by thread, and then the idle one */
	size_t idle;
};

void json_stretch(struct sink *sink, const struct stretch *stretch)
{
	struct json *json = json_of(sink);
	struct entry *entry;

	if (!json_thread(json, stretch->thread))
		return;
	entry = spill_claim(&json->stretches, sizeof(*entry));
	entry->time = json_time(json, stretch->start);
	entry->length = json_time(json, stretch->end) - entry->time;
	entry->thread = stretch->thread->index;
	entry->cpu = (uint16_t)stretch->cpu;
	entry->state = (uint16_t)stretch->state;
}

/* An interrupt is not the doing of the thread on the CPU, and --pid hides other processes. */
static uint32_t waker_of(struct json *json, const struct wakeup *wakeup)
{
	const struct thread *thread = wakeup->current;

	if (wakeup->source == WAKE_HARD_INTERRUPT || wakeup->source == WAKE_SOFT_INTERRUPT ||
	    !thread || thread->tid == 0 || !filter_keeps_thread(&json->filter, thread))
		return IDLE;
	return json_thread(json, thread) ? thread->index : IDLE;
}

void json_wakeup(struct sink *sink, const struct wakeup *wakeup)
{
	struct json *json = json_of(sink);
	const struct entry entry = {
		.time = json_time(json, wakeup->time),
		.waker = waker_of(json, wakeup),
		.priority = (int16_t)wakeup->priority,
		.target_cpu = (uint16_t)MIN(wakeup->target_cpu, 9999),
		.thread = wakeup->thread->index,
		.cpu = (uint16_t)wakeup->cpu,
	};

	if (json_thread(json, wakeup->thread))
		spill_put(&json->wakeups, &entry, sizeof(entry));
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
	struct buffer *draft = &json->cells.draft;
	char comm[MAX_COMM_LENGTH + 1];

	if (!thread) {
		buffer_put(draft, TEXT("<idle>-0 ["));
		set_piece(json, &task->head);
		return;
	}
	task->tid = (uint32_t)thread->tid;
	buffer_put(draft, json->threads.items[thread->index].track.ids);
	buffer_put(draft, TEXT(",\"ts\":"));
	set_piece(json, &task->ids);
	make_comm(thread->name ? name_text(thread->name) : TEXT("<...>"), comm);
	buffer_printf(draft, "%s-%" PRIu32, comm, task->tid);
	if (thread->pid != NO_ID)
		buffer_printf(draft, " (%" PRId32 ")", thread->pid);
	buffer_put(draft, TEXT(" ["));
	set_piece(json, &task->head);
	buffer_printf(draft, "%s pid=%" PRIu32 " prio=", comm, task->tid);
	set_piece(json, &task->woken);
}

static inline char *print_piece(char *at, const struct piece *piece)
{
	memcpy(at, piece, sizeof(*piece));
	return at + piece->length;
}

static inline char *print_cpu(char *at, uint32_t cpu)
{
	return print_padded(at, cpu, cpu < 1000 ? 3 : 4);
}

static inline const struct task_text *task_at(const struct printer *printer, uint32_t index)
{
	return &printer->tasks[MIN(index, printer->idle)];
}

static ALWAYS_INLINE char *print_state(char *at, const struct printer *printer,
				       const struct entry *entry)
{
	at = print_piece(print_text(at, TEXT(",\n{\"ph\":\"T\",")),
			 &task_at(printer, entry->thread)->ids);
	at = print_text(print_thousandths(at, (uint64_t)entry->time), TEXT(",\"dur\":"));
	at = print_text(print_thousandths(at, (uint64_t)entry->length), TEXT(",\"name\":\""));
	if (entry->state == STATE_RUNNING) {
		at = print_u64(print_text(at, TEXT("Running\",\"args\":{\"cpu\":")), entry->cpu);
		return print_text(at, TEXT("}}"));
	}
	*at = "??RSD?"[entry->state];
	return print_text(at + 1, TEXT("\"}"));
}

/* Speedscope and Tracy pass over an asynchronous instant, where a plain one would be a message. */
static ALWAYS_INLINE char *print_wakeup(char *at, const struct printer *printer,
					const struct entry *entry)
{
	const struct task_text *woken = task_at(printer, entry->thread);

	at = print_piece(print_text(at, TEXT(",\n{\"ph\":\"n\",")), &woken->ids);
	at = print_text(print_thousandths(at, (uint64_t)entry->time),
			TEXT(",\"cat\":\"sched\",\"id2\":{\"local\":\"0\"},\"name\":\"wakeup\","
			     "\"args\":{\"tid\":"));
	at = print_u64(at, woken->tid);
	if (entry->waker != IDLE)
		at = print_u64(print_text(at, TEXT(",\"waker_tid\":")),
			       task_at(printer, entry->waker)->tid);
	return print_text(at, TEXT("}}"));
}

/* Without switches, Perfetto would take a sched_waking for a wait that never ends. */
static ALWAYS_INLINE char *print_wakeup_line(char *at, const struct printer *printer,
					     const struct entry *entry)
{
	const uint32_t fraction = (uint32_t)((uint64_t)entry->time % NS_PER_S);

	at = print_cpu(print_piece(at, &task_at(printer, entry->waker)->head), entry->cpu);
	at = print_u64(print_text(at, TEXT("] ")), (uint64_t)entry->time / NS_PER_S);
	at[0] = '.';
	at[1] = (char)('0' + fraction / 100000000);
	at = print_padded(at + 2, fraction % 100000000, 8);
	at = print_piece(print_text(at, TEXT(": sched_wakeup: comm=")),
			 &task_at(printer, entry->thread)->woken);
	at = print_text(print_i64(at, entry->priority), TEXT(" target_cpu="));
	return print_text(print_cpu(at, entry->target_cpu), TEXT("\\n"));
}

/* Defines NAMEs(), a formatter_print that calls NAME() for each entry. */
#define PRINT_EACH(name)                                                                           \
	static void name##s(void *context, size_t worker, struct text records, struct buffer *out) \
	{                                                                                          \
		const struct printer printer = *(const struct printer *)context;                   \
		const struct entry *entries = (const void *)records.data;                          \
		const size_t count = records.length / sizeof(*entries);                            \
		char *at;                                                                          \
                                                                                                   \
		(void)worker;                                                                      \
		if (!buffer_reserve(out, count * LONGEST_LINE))                                    \
			return;                                                                    \
		at = out->at;                                                                      \
		for (size_t i = 0; i < count; i++) {                                               \
			const size_t near = MIN(i + PREFETCH_ENTRIES, count - 1);                  \
                                                                                                   \
			__builtin_prefetch(task_at(&printer, entries[near].thread));               \
			at = name(at, &printer, &entries[i]);                                      \
		}                                                                                  \
		out->at = at;                                                                      \
	}
PRINT_EACH(print_state)
PRINT_EACH(print_wakeup)
PRINT_EACH(print_wakeup_line)

static void put_entries(struct json *json, struct printer *printer, struct spill_buffer *spill,
			uint64_t offset, formatter_print *print)
{
	struct formatter_output output = { json->out, print, .context = printer };
	const uint64_t size = spill_size(spill);
	formatter_chunk chunk = { 0 };
	struct formatter formatter;

	formatter_init(&formatter, workers_usable(), json->error);
	while (offset < size) {
		const size_t part =
			(size_t)MIN(size - offset, CHUNK_ENTRIES * sizeof(struct entry));

		if (!array_reserve(&chunk, part, json->error) ||
		    !spill_read(spill, chunk.items, part, offset))
			break;
		chunk.count = part;
		offset += part;
		formatter_submit(&formatter, &output, &chunk);
	}
	formatter_finish(&formatter);
	free(chunk.items);
}

/* The first goes apart, since it has no comma before it if it is the file's first event. */
static void put_events(struct json *json, struct printer *printer, struct spill_buffer *spill,
		       formatter_print *print)
{
	struct buffer *draft = &json->cells.draft;
	struct entry first;

	if (!spill_size(spill) || !spill_read(spill, &first, sizeof(first), 0))
		return;
	print(printer, 0, (struct text){ (const char *)&first, sizeof(first) }, draft);
	*draft->start = json->separator;
	json->separator = ',';
	buffer_put(json->out, buffer_text(draft));
	buffer_clear(draft);
	put_entries(json, printer, spill, sizeof(first), print);
}

void json_end_events(struct json *json)
{
	const bool any = spill_size(&json->stretches) || spill_size(&json->wakeups);
	struct printer printer = { .idle = any ? json->threads.count : 0 };

	printer.tasks = allocate_aligned(printer.idle + 1, sizeof(*printer.tasks), json->error);
	if (!printer.tasks)
		return;
	prepare_task(json, &printer.tasks[printer.idle], NULL);
	for (size_t i = 0; i < printer.idle; i++)
		if (json->threads.items[i].thread)
			prepare_task(json, &printer.tasks[i], json->threads.items[i].thread);

	put_events(json, &printer, &json->stretches, print_states);
	put_events(json, &printer, &json->wakeups, print_wakeups);
	buffer_put(json->out, TEXT("\n]"));
	if (any) {
		buffer_put(json->out, TEXT(",\n\"systemTraceEvents\":\"# tracer: nop\\n"));
		put_entries(json, &printer, &json->wakeups, 0, print_wakeup_lines);
		buffer_put_char(json->out, '"');
	}
	free(printer.tasks);
}
