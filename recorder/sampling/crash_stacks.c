#include "recorder/sampling/crash_stacks.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "format/crash_part.h"
#include "recorder/sampling/crash_probe.h"
#include "symbols/jit_history.h"
#include "symbols/unwind.h"

#define RING_SIZE (256 * 1024)
#define STACK_BYTES (60 * 1024) /* a record has at most 64 kB */
#define MOST_CRASHES 4096

struct crash_stacks {
	struct sample_target target;
	ARRAY(int) counters;
	uint32_t cpus;
	struct perf_ring *rings;
	struct heap_entry *heap;
	struct watch watch;
	struct crash_probe *probe;
	struct sample_log log; /* follows the mappings, and gets no sample */
	ARRAY(struct crash_part) list;
	struct error error;
};

/* Returns -1 without an error if the thread has ended, or the CPU is offline. */
static int open_counter(struct crash_stacks *crashes, struct perf_event_attr attributes, pid_t tid,
			uint32_t cpu)
{
	const int fd = perf_open(perf_system_call, &attributes, tid, (int)cpu);

	if (fd < 0 && (errno == ESRCH || errno == ENODEV))
		return -1;
	if (fd >= 0 && !array_extend(&crashes->counters, &crashes->error)) {
		close(fd);
		return -1;
	}
	if (fd >= 0)
		crashes->counters.items[crashes->counters.count - 1] = fd;
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, crashes->rings[cpu].fd) != 0)
		error_set_errno(&crashes->error, "cannot watch for crashes");
	return fd;
}

/* A command's counters are enabled by its exec. */
static void track_thread(void *context, uint32_t tid)
{
	struct crash_stacks *crashes = context;
	struct perf_event_attr attributes =
		perf_attributes(&tracking_event, NULL, crashes->target.scope);

	attributes.disabled = crashes->target.scope == SCOPE_COMMAND;
	for (uint32_t cpu = 0; cpu < crashes->cpus && !crashes->error.failed; cpu++)
		open_counter(crashes, attributes, (pid_t)tid, cpu);
}

/* These get only the samples that the probe sends. */
static void open_outputs(struct crash_stacks *crashes)
{
	static const struct sample_event output_event = { "crashes", NULL, PERF_TYPE_SOFTWARE,
							  PERF_COUNT_SW_BPF_OUTPUT, UNIT_COUNT };
	const struct sample_options options = { .stack_bytes =
							unwind_register_mask() ? STACK_BYTES : 0 };
	struct perf_event_attr attributes = perf_attributes(&output_event, &options, SCOPE_SYSTEM);

	attributes.sample_type |= PERF_SAMPLE_RAW;
	attributes.sample_period = attributes.exclude_callchain_kernel = 1;
	attributes.disabled = attributes.freq = attributes.exclude_idle = 0;
	attributes.exclude_callchain_user = 0;
	for (uint32_t cpu = 0; cpu < crashes->cpus && !crashes->error.failed; cpu++) {
		const int fd = open_counter(crashes, attributes, -1, cpu);

		if (fd >= 0 && !crash_probe_set_output(crashes->probe, cpu, fd))
			error_set_errno(&crashes->error, "cannot watch for crashes");
	}
}

static bool open_rings(struct crash_stacks *crashes)
{
	crashes->rings = allocate(crashes->cpus, sizeof(*crashes->rings), &crashes->error);
	crashes->heap = allocate(crashes->cpus, sizeof(*crashes->heap), &crashes->error);
	for (uint32_t cpu = 0; cpu < crashes->cpus; cpu++)
		if (crashes->error.failed ||
		    !perf_ring_open(&crashes->rings[cpu], cpu, RING_SIZE, false))
			return false;
	return true;
}

static bool watch_target(struct crash_stacks *crashes, struct loop *loop)
{
	char folder[32];

	open_outputs(crashes);
	if (crashes->target.scope == SCOPE_PROCESS) {
		snprintf(folder, sizeof(folder), "/proc/%d/task", crashes->target.pid);
		for_each_numbered(folder, track_thread, crashes);
		sample_log_scan(&crashes->log, (uint32_t)crashes->target.pid);
	} else {
		track_thread(crashes, 0);
	}
	for (uint32_t cpu = 0; cpu < crashes->cpus && !crashes->error.failed; cpu++)
		loop_add(loop, crashes->rings[cpu].fd, &crashes->watch, &crashes->error);
	return !crashes->error.failed;
}

static void on_ring_readable(struct watch *watch, struct error *error)
{
	(void)error;
	crash_stacks_drain(container_of(watch, struct crash_stacks, watch));
}

struct crash_stacks *crash_stacks_create(struct sample_target target, uint32_t cpus,
					 struct loop *loop)
{
	struct crash_stacks *crashes = allocate(1, sizeof(*crashes), &(struct error){ 0 });

	if (!crashes)
		return NULL;
	*crashes = (struct crash_stacks){ target, .cpus = cpus, .watch = { on_ring_readable } };
	crashes->probe = crash_probe_create(target.scope == SCOPE_PROCESS ? target.pid : getpid(),
					    cpus, &crashes->error);
	if (crashes->probe && sample_log_init(&crashes->log, target.uid, &crashes->error) &&
	    open_rings(crashes) && watch_target(crashes, loop))
		return crashes;
	crash_stacks_destroy(crashes);
	return NULL;
}

void crash_stacks_destroy(struct crash_stacks *crashes)
{
	if (!crashes)
		return;
	crash_probe_destroy(crashes->probe);
	for (size_t i = 0; i < crashes->counters.count; i++)
		close(crashes->counters.items[i]);
	for (uint32_t cpu = 0; crashes->rings && cpu < crashes->cpus; cpu++)
		perf_ring_close(&crashes->rings[cpu]);
	sample_log_finish(&crashes->log);
	free(crashes->counters.items);
	free(crashes->rings);
	free(crashes->heap);
	free(crashes->list.items);
	free(crashes);
}

/*
 * After a call through a bad pointer the thread is in no code, and so has no unwind rules. This
 * puts it back inside the call, in `registers`, which have perf's order.
 */
static void undo_wild_call(struct stacks *stacks, struct raw_stack *raw,
			   uint64_t registers[static MAX_REGISTERS])
{
	struct unwinder unwinder;
	uint64_t within;

	if (!unwinder_init(&unwinder, raw->is_32_bit, raw->registers, raw->memory) ||
	    processes_locate(&stacks->processes, raw->pid, unwinder.pc, &within))
		return;
	for (uint32_t i = 0; i < MAX_REGISTERS; i++)
		registers[i] = cursor_peek(&raw->registers, 8 * i, 8);
#ifdef __aarch64__
	const size_t link = 30, pc = 32;

	registers[pc] = registers[link] - 1;
#else
	const size_t word_size = raw->is_32_bit ? 4 : 8, sp = 7, pc = 8;

	registers[pc] = cursor_uint(&raw->memory, word_size) - 1;
	registers[sp] += word_size;
#endif
	if (processes_locate(&stacks->processes, raw->pid, registers[pc], &within))
		raw->registers.at = (const uint8_t *)registers;
}

static void take_crash(struct crash_stacks *crashes, const struct perf_record *record)
{
	struct cursor body = cursor_at(record->body, 2 * sizeof(uint64_t)), chain, notice;
	struct raw_stack raw = { .pid = cursor_u32(&body) };
	struct crash_part crash = { .time = record->time };
	uint64_t registers[MAX_REGISTERS], address;
	bool is_truncated;

	/* The probe also follows our own children, and programs that have gained privilege. */
	if (!map_get(&crashes->log.tasks, cursor_u32(&body), 0))
		return;
	cursor_skip(&body, 2 * sizeof(uint64_t)); /* the time and the period */
	chain = cursor_slice(&body, 8 * cursor_u64(&body));
	notice = cursor_slice(&body, cursor_u32(&body));
	crash.tid = cursor_u32(&notice);
	crash.signal = cursor_u32(&notice);
	read_user_state(body, &raw);
	/* An overflow may leave the stack pointer where nothing can be copied. */
	if (raw.memory.left)
		undo_wild_call(&crashes->log.stacks, &raw, registers);
	else
		raw = (struct raw_stack){ raw.pid, cursor_peek(&chain, 8, 8), .chain = chain };
	crash.stack = stacks_add(&crashes->log.stacks, &raw, &is_truncated);
	crash.flags = is_truncated ? CRASH_IS_TRUNCATED : 0;
	if (crash_probe_find_address(crashes->probe, crash.tid, crash.signal, &address) &&
	    !may_be_kernel_address(address)) {
		crash.address = address;
		crash.flags |= CRASH_HAS_ADDRESS;
	}
	if (array_extend(&crashes->list, &crashes->error))
		crashes->list.items[crashes->list.count - 1] = crash;
}

static void visit_record(void *context, size_t ring, const struct perf_record *record)
{
	struct crash_stacks *crashes = context;

	if (crashes->error.failed || crashes->list.count == MOST_CRASHES)
		return;
	if (record->type == PERF_RECORD_SAMPLE)
		take_crash(crashes, record);
	else if (record->type == PERF_RECORD_LOST)
		crashes->log.missed_mappings = true;
	else if (record->type != PERF_RECORD_THROTTLE && record->type != PERF_RECORD_UNTHROTTLE)
		sample_log_record(&crashes->log, &(struct ring_history){ .cpu = (uint32_t)ring },
				  record);
}

void crash_stacks_drain(struct crash_stacks *crashes)
{
	if (!crashes)
		return;
	perf_rings_read(crashes->rings, crashes->heap, crashes->cpus, monotonic_now(), visit_record,
			crashes);
	sample_log_catch_up(&crashes->log);
}

bool crash_stacks_has_any(const struct crash_stacks *crashes)
{
	return crashes && crashes->list.count && !crashes->error.failed;
}

static void name_stacks(struct crash_stacks *crashes)
{
	struct jit_history history;

	if (jit_history_init(&history, &crashes->log.stacks))
		for (size_t i = 0; i < crashes->list.count; i++)
			crashes->list.items[i].stack =
				jit_history_stack_at(&history, crashes->list.items[i].stack,
						     crashes->list.items[i].time);
	jit_history_finish(&history);
	stacks_resolve(&crashes->log.stacks);
}

void crash_stacks_put(struct crash_stacks *crashes, struct stack_tables *tables, struct buffer *out)
{
	const uint32_t earlier_stacks = (uint32_t)tables->nodes.count;

	if (crash_stacks_has_any(crashes))
		name_stacks(crashes);
	if (!crash_stacks_has_any(crashes))
		return;
	stack_tables_append(tables, &crashes->log.stacks.tables);
	for (size_t i = 0; i < crashes->list.count; i++) {
		struct crash_part crash = crashes->list.items[i];

		crash.stack += crash.stack ? earlier_stacks : 0;
		crash_put_part(out, &crash);
	}
}
