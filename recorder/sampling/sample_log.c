#include "recorder/sampling/sample_log.h"

#include <dirent.h>
#include <stdio.h>

#include "common/clock.h"
#include "symbols/files.h"
#include "symbols/unwind.h"

#define FILE_IDENTITY_SIZE 24

struct task {
	uint32_t tid, pid;
	uint32_t traced_tid; /* its id in the trace, once a witness has told */
	char name[THREAD_NAME_SIZE];
	bool is_listed; /* in `sampled`, under this name */
	bool is_waiting;
	struct stored_sample wait;
};

bool sample_log_init(struct sample_log *log, uid_t usual_owner, struct error *error)
{
	*log = (struct sample_log){ .error = error };
	return stacks_init(&log->stacks, usual_owner, error);
}

void sample_log_finish(struct sample_log *log)
{
	wine_stacks_destroy(log->wine);
	stacks_finish(&log->stacks);
	map_finish(&log->events);
	map_finish(&log->tasks);
	pool_finish(&log->task_pool);
	thread_table_finish(&log->sampled);
}

void for_each_numbered(const char *folder, void (*visit)(void *context, uint32_t number),
		       void *context)
{
	DIR *entries = opendir(folder);
	const struct dirent *entry;

	if (!entries)
		return;
	while ((entry = readdir(entries))) {
		struct text name = text_of(entry->d_name);
		uint64_t number;

		if (text_take_u64(&name, &number) && !name.length)
			visit(context, (uint32_t)number);
	}
	closedir(entries);
}

static struct task *task_for(struct sample_log *log, uint32_t pid, uint32_t tid)
{
	struct task *task = map_get(&log->tasks, tid, 0);
	struct process *process;

	if (task)
		return task;
	process = processes_get(&log->stacks.processes, pid);
	task = pool_take(&log->task_pool, sizeof(*task), log->error);
	if (!process || !task || !map_put(&log->tasks, tid, 0, task, log->error))
		return NULL;
	process->threads++;
	*task = (struct task){ .tid = tid, .pid = pid };
	return task;
}

static void remove_task(struct sample_log *log, uint32_t tid)
{
	struct task *task = map_remove(&log->tasks, tid, 0);
	struct process *process = task ? processes_get(&log->stacks.processes, task->pid) : NULL;

	if (process && --process->threads == 0)
		processes_remove(&log->stacks.processes, task->pid);
	if (task)
		pool_give(&log->task_pool, task);
}

static void set_name(struct task *task, struct text name)
{
	snprintf(task->name, sizeof(task->name), "%.*s", TEXT_ARGS(name));
	task->is_listed = false;
}

struct scan {
	struct sample_log *log;
	uint32_t pid;
	struct buffer text;
};

static void scan_thread(void *context, uint32_t tid)
{
	struct scan *scan = context;
	struct task *task = task_for(scan->log, scan->pid, tid);

	if (task)
		set_name(task, text_trim(read_process_file(tid, "comm", &scan->text)));
}

void sample_log_scan(struct sample_log *log, uint32_t pid)
{
	struct scan scan = { .log = log, .pid = pid };
	char folder[32];

	snprintf(folder, sizeof(folder), "/proc/%u/task", pid);
	buffer_init(&scan.text, log->error);
	for_each_numbered(folder, scan_thread, &scan);
	buffer_finish(&scan.text);
	processes_scan(&log->stacks.processes, pid);
}

/* 0 if it is unknown. */
static uint32_t traced_id(const struct sample_log *log, uint32_t tid)
{
	const struct task *task = log->translates_ids ? map_get(&log->tasks, tid, 0) : NULL;

	return task ? task->traced_tid : log->translates_ids ? 0 : tid;
}

static void list_task(struct sample_log *log, struct task *task)
{
	struct recorded_thread *thread =
		task && !task->is_listed
			? thread_table_note(&log->sampled, traced_id(log, task->tid), log->error)
			: NULL;

	if (!thread)
		return;
	thread->pid = traced_id(log, task->pid);
	recorded_thread_set_name(thread, text_of(task->name));
	task->is_listed = true;
}

static void store(struct sample_log *log, struct task *task, struct stored_sample *sample)
{
	sample->tid = traced_id(log, sample->tid);
	if (!sample->tid)
		return;
	/* The main thread names the process, and may have no sample of its own. */
	if (task && !task->is_listed)
		list_task(log, map_get(&log->tasks, task->pid, 0));
	list_task(log, task);
	log->totals.samples++;
	log->totals.truncated += sample->truncated;
	sample_pages_add(log->pages, sample);
}

void read_user_state(struct cursor body, struct raw_stack *raw)
{
	const uint64_t abi = cursor_u64(&body);
	struct cursor memory;

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	raw->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	raw->registers =
		cursor_slice(&body, 8 * (uint64_t)__builtin_popcountll(unwind_register_mask()));
	memory = cursor_slice(&body, cursor_u64(&body));
	raw->memory = cursor_slice(&memory, memory.left ? cursor_u64(&body) : 0);
}

/* `raw` is a size and then a trace event, whose common_pid is the running thread. */
static void take_witness(struct sample_log *log, uint32_t tid, struct cursor raw)
{
	struct task *task = map_get(&log->tasks, tid, 0);

	if (task)
		task->traced_tid = (uint32_t)cursor_peek(&raw, 8, 4);
}

static void take_sample(struct sample_log *log, uint32_t cpu, const struct perf_record *record)
{
	struct cursor body = record->body;
	const struct stack_event *event = map_get(&log->events, cursor_u64(&body), 0);
	struct stored_sample sample = { .time = record->time, .cpu = cpu };
	struct raw_stack raw = { .ip = cursor_u64(&body) };
	struct task *task;

	raw.pid = cursor_u32(&body);
	sample.tid = cursor_u32(&body);
	cursor_skip(&body, sizeof(record->time));
	if (!event) {
		take_witness(log, sample.tid, body);
		return;
	}
	sample.weight = cursor_u64(&body);
	raw.chain = cursor_slice(&body, 8 * cursor_u64(&body));
	read_user_state(body, &raw);
	raw.is_wait = event->unit == UNIT_WAIT_NS;
	raw.wine = wine_stacks_take(log->wine, cpu, sample.tid);
	/* A thread that has exited leaves the CPU once more, never to come back. */
	task = map_get(&log->tasks, sample.tid, 0);
	if (!sample.tid || sample.tid > INT32_MAX || (!task && event->unit == UNIT_WAIT_NS))
		return;

	sample.event = (uint16_t)(event - log->stacks.tables.events.items);
	sample.stack = stacks_add(&log->stacks, &raw, &sample.truncated);
	if (event->unit == UNIT_WAIT_NS) {
		task->wait = sample;
		task->is_waiting = true;
		log->waits++;
	} else {
		store(log, task, &sample);
	}
}

/* Across a loss, the thread may have run unseen. */
static void end_wait(struct sample_log *log, struct task *task, int64_t time)
{
	if (!task || !task->is_waiting)
		return;
	task->is_waiting = false;
	if (task->wait.time < log->latest_loss)
		return;
	task->wait.weight = (uint64_t)MAX(time - task->wait.time, 0);
	task->wait.time = time;
	store(log, task, &task->wait);
}

static void take_switch(struct sample_log *log, const struct perf_record *record)
{
	const uint32_t tid_offset = record->type == PERF_RECORD_SWITCH_CPU_WIDE ? 12 : 4;

	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		end_wait(log, map_get(&log->tasks, cursor_peek(&record->body, tid_offset, 4), 0),
			 record->time);
}

static void take_mapping(struct sample_log *log, const struct perf_record *record)
{
	struct cursor body = record->body, identity;
	struct mapped_file file = { .pid = cursor_u32(&body),
				    .age_ns = monotonic_now() - record->time };

	cursor_skip(&body, sizeof(uint32_t));
	file.start = cursor_u64(&body);
	file.end = file.start + cursor_u64(&body);
	file.offset = cursor_u64(&body);
	identity = cursor_slice(&body, FILE_IDENTITY_SIZE);
	cursor_skip(&body, 2 * sizeof(uint32_t)); /* protection and flags */
	file.path = cursor_string(&body).data;
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const uint64_t size = cursor_peek(&identity, 0, 1);
		struct cursor at = cursor_at(identity, 4);
		const struct text id = cursor_text(&at, size);

		file.build_id = build_id_of_bytes(id.data, id.length);
	} else {
		file.inode = cursor_peek(&identity, 8, 8);
	}
	if (!body.overrun)
		processes_map(&log->stacks.processes, &file);
}

static void take_name(struct sample_log *log, const struct perf_record *record)
{
	struct cursor body = record->body;
	const uint32_t pid = cursor_u32(&body), tid = cursor_u32(&body);
	struct task *task = task_for(log, pid, tid);

	if (task)
		set_name(task, cursor_string(&body));
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
		processes_exec(&log->stacks.processes, pid);
}

static void take_fork_or_exit(struct sample_log *log, const struct perf_record *record)
{
	struct cursor body = record->body;
	const uint32_t pid = cursor_u32(&body), parent_pid = cursor_u32(&body);
	const uint32_t tid = cursor_u32(&body), parent_tid = cursor_u32(&body);
	const struct task *parent;
	struct task *child;

	remove_task(log, tid);
	if (record->type == PERF_RECORD_EXIT)
		return;
	child = task_for(log, pid, tid);
	parent = map_get(&log->tasks, parent_tid, 0);
	if (child && parent && child != parent)
		set_name(child, text_of(parent->name));
	if (pid != parent_pid)
		processes_fork(&log->stacks.processes, parent_pid, pid);
}

void sample_log_loss(struct sample_log *log, struct ring_history *ring, int64_t time, uint64_t lost)
{
	sample_pages_add_gap(log->pages, ring->cpu, ring->latest, time, lost);
	ring->lost += lost;
	log->totals.lost += lost;
	if (ring->is_tracking)
		log->missed_mappings = true;
	else
		log->latest_loss = time;
}

void sample_log_end_throttling(struct sample_log *log, struct ring_history *ring, int64_t time)
{
	if (!ring->throttled_since)
		return;
	sample_pages_add_gap(log->pages, ring->cpu, ring->throttled_since, time, 0);
	ring->throttled_since = 0;
	log->totals.throttles++;
}

void sample_log_record(struct sample_log *log, struct ring_history *ring,
		       const struct perf_record *record)
{
	if (wine_stacks_keep(log->wine, ring->cpu, record))
		return;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(log, ring->cpu, record);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		take_switch(log, record);
		break;
	case PERF_RECORD_MMAP2:
		take_mapping(log, record);
		break;
	case PERF_RECORD_COMM:
		take_name(log, record);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		take_fork_or_exit(log, record);
		break;
	case PERF_RECORD_LOST:
		sample_log_loss(log, ring, record->time, cursor_peek(&record->body, 8, 8));
		break;
	case PERF_RECORD_THROTTLE:
		if (!ring->throttled_since)
			ring->throttled_since = record->time;
		break;
	case PERF_RECORD_UNTHROTTLE:
		sample_log_end_throttling(log, ring, record->time);
		break;
	default:
		break;
	}
	ring->latest = record->time;
}

void sample_log_catch_up(struct sample_log *log)
{
	const struct process *process;

	if (!log->missed_mappings)
		return;
	log->missed_mappings = false;
	/* Scanning a known process adds none, so the walk is not upset. */
	for (size_t position = 0; (process = map_next(&log->stacks.processes.by_pid, &position));)
		sample_log_scan(log, process->pid);
}

void sample_log_end_waits(struct sample_log *log, int64_t time)
{
	struct task *task;

	for (size_t position = 0; (task = map_next(&log->tasks, &position));)
		end_wait(log, task, time);
}
