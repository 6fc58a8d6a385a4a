#include "recorder/sampling/sampler.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/units.h"
#include "recorder/kernel/instance.h"
#include "symbols/unwind.h"

#define TRACKING_RING (128 * 1024)
#define FRAME_POINTER_RING (1024 * 1024)
#define DWARF_RING (8 * 1024 * 1024)
#define ALL_RINGS (256 * 1024 * 1024)
#define WINE_DRAIN_NS 4000000
/* Waits are counted for this long, or until there are too many. Then the pauses in between grow. */
#define WAIT_TRIAL (100 * NS_PER_MS)
#define SHORTEST_WAIT_PAUSE (200 * NS_PER_MS)
#define LONGEST_WAIT_PAUSE (3200 * NS_PER_MS)
#define MAX_WITNESSES 2
/* Tracking, CPU time, the further events, waits and witnesses. */
#define MAX_SOURCES (MAX_FURTHER_EVENTS + 3 + MAX_WITNESSES)

/* An event, which is opened for each thread and CPU. */
struct source {
	const struct sample_event *event;
	struct perf_event_attr attributes;
};

struct counter {
	int fd;
	uint32_t cpu;
	size_t source;
};

/* A stack costs a switch about 10 us, so a program that switches very often is spared them. */
struct wait_limiter {
	int64_t since; /* when the trial or the pause began */
	uint64_t waits_before;
	int64_t pause; /* the length of the latest, or 0 if the last trial passed */
	bool is_paused;
	int64_t paused_time;
};

struct sampler {
	const struct sample_options *options;
	struct sample_target target;
	const struct layout *layout;
	struct error *error;
	struct source sources[MAX_SOURCES]; /* tracking, the tables' events, then witnesses */
	size_t source_count;
	struct sample_event witnesses[MAX_WITNESSES];
	ARRAY(struct counter) counters;

	/* Each CPU has two rings, so that a flood of samples cannot cost a mapping. */
	size_t ring_count;
	struct perf_ring *rings;
	struct ring_history *histories;
	struct heap_entry *heap;
	struct watch watch;
	int timer_fd; /* runs while stacks have to be read from Wine's processes */
	struct sample_log log;
	struct wait_limiter limiter;
};

static size_t ring_of(const struct sampler *sampler, const struct counter *counter)
{
	return counter->source ? sampler->layout->cpus + counter->cpu : counter->cpu;
}

static bool add_source(struct sampler *sampler, const struct sample_event *event)
{
	const enum perf_scope scope = sampler->target.scope;
	struct source source = { event, perf_attributes(event, sampler->options, scope) };

	for (size_t i = 0; i < sampler->source_count; i++)
		if (sampler->sources[i].event == event)
			return true;
	if (!perf_try(&source.attributes, scope))
		return perf_explain_failure(event, sampler->options, scope, sampler->error);
	sampler->sources[sampler->source_count++] = source;
	return true;
}

static bool add_clock(struct sampler *sampler)
{
	struct source *source = &sampler->sources[sampler->source_count++];

	source->event = perf_choose_clock(sampler->options, sampler->target.scope,
					  &source->attributes, sampler->error);
	return source->event;
}

static bool add_witness(struct sampler *sampler, struct sample_event *witness, const char *id_file)
{
	char *id = read_top_level_file(id_file);
	struct text text = text_of(id ? id : "");
	uint64_t config = UINT32_MAX;

	text_take_u64(&text, &config);
	free(id);
	*witness = (struct sample_event){ .name = "inside a PID namespace",
					  .type = PERF_TYPE_TRACEPOINT,
					  .config = (uint32_t)config };
	return add_source(sampler, witness);
}

/*
 * perf numbers threads as our PID namespace does, and the trace as the first one does. A
 * tracepoint's sample has both numbers. These fire just before a timer's sample and a wait's.
 */
static bool add_witnesses(struct sampler *sampler)
{
	sampler->log.translates_ids = !in_first_pid_namespace();
	if (!sampler->log.translates_ids)
		return true;
	return add_witness(sampler, &sampler->witnesses[0],
			   "events/timer/hrtimer_expire_entry/id") &&
	       (!sampler->options->waits ||
		add_witness(sampler, &sampler->witnesses[1], "events/sched/sched_switch/id"));
}

static bool choose_sources(struct sampler *sampler)
{
	const struct sample_options *options = sampler->options;
	struct stack_tables *tables = &sampler->log.stacks.tables;

	if (options->stack_bytes && !unwind_register_mask())
		return error_set(sampler->error,
				 "--call-graph dwarf works only on x86 and 64-bit Arm");
	if (!perf_check_rate(options->rate, sampler->error) ||
	    !add_source(sampler, &tracking_event) || !add_clock(sampler))
		return false;
	for (size_t i = 0; i < options->further_count; i++)
		if (!add_source(sampler, options->further[i]))
			return false;
	if (options->waits && !add_source(sampler, &wait_event))
		return false;
	for (size_t i = 1;
	     i < sampler->source_count && array_extend(&tables->events, tables->error); i++) {
		const struct sample_event *event = sampler->sources[i].event;

		tables->events.items[i - 1] =
			(struct stack_event){ stack_tables_string(tables, text_of(event->name)),
					      event->unit };
	}
	return !sampler->error->failed && add_witnesses(sampler);
}

static void open_counter(struct sampler *sampler, size_t index, pid_t tid, uint32_t cpu)
{
	struct source *source = &sampler->sources[index];
	const struct counter counter = {
		perf_open(perf_system_call, &source->attributes, tid, (int)cpu), cpu, index
	};
	uint64_t id;

	if (counter.fd < 0) {
		/* The thread may have ended, or the CPU be offline. */
		if (errno != ESRCH && errno != ENODEV)
			perf_explain_failure(source->event, sampler->options, sampler->target.scope,
					     sampler->error);
		return;
	}
	if (!array_extend(&sampler->counters, sampler->error)) {
		close(counter.fd);
		return;
	}
	sampler->counters.items[sampler->counters.count - 1] = counter;
	if (source->attributes.sample_stack_user)
		wine_stacks_attach(sampler->log.wine, counter.fd);
	if (ioctl(counter.fd, PERF_EVENT_IOC_SET_OUTPUT,
		  sampler->rings[ring_of(sampler, &counter)].fd) != 0 ||
	    ioctl(counter.fd, PERF_EVENT_IOC_ID, &id) != 0)
		error_set_errno(sampler->error, "cannot sample %s", source->event->name);
	else if (index && source->event->type != PERF_TYPE_TRACEPOINT)
		map_put(&sampler->log.events, id, 0,
			&sampler->log.stacks.tables.events.items[index - 1], sampler->error);
}

static void open_counters(void *context, uint32_t tid)
{
	struct sampler *sampler = context;

	for (size_t i = 0; i < sampler->source_count; i++)
		for (uint32_t cpu = 0; cpu < sampler->layout->cpus && !sampler->error->failed;
		     cpu++)
			open_counter(sampler, i, (pid_t)tid, cpu);
}

struct thread_list {
	ARRAY(uint32_t) tids;
	struct error *error;
};

static void list_thread(void *context, uint32_t tid)
{
	struct thread_list *list = context;

	if (array_extend(&list->tids, list->error))
		list->tids.items[list->tids.count - 1] = tid;
}

/* Threads are listed first, because one that is born meanwhile inherits its parent's counters. */
static bool open_all_counters(struct sampler *sampler)
{
	struct thread_list list = { .error = sampler->error };
	char folder[32];

	snprintf(folder, sizeof(folder), "/proc/%d/task", sampler->target.pid);
	if (sampler->target.scope == SCOPE_PROCESS)
		for_each_numbered(folder, list_thread, &list);
	else
		list_thread(&list, sampler->target.scope == SCOPE_SYSTEM ? UINT32_MAX : 0);
	for (size_t i = 0; i < list.tids.count; i++)
		open_counters(sampler, list.tids.items[i]);
	free(list.tids.items);
	return !sampler->error->failed;
}

static void close_rings(struct sampler *sampler)
{
	for (size_t i = 0; sampler->rings && i < sampler->ring_count; i++)
		perf_ring_close(&sampler->rings[i]);
}

static bool try_rings(struct sampler *sampler, size_t size)
{
	const uint32_t cpus = sampler->layout->cpus;

	for (uint32_t i = 0; i < sampler->ring_count; i++) {
		const bool is_tracking = i < cpus;
		const uint32_t cpu = is_tracking ? i : i - cpus;

		sampler->histories[i] = (struct ring_history){ .cpu = cpu,
							       .is_tracking = is_tracking,
							       .latest = monotonic_now() };
		if (!perf_ring_open(&sampler->rings[i], cpu, is_tracking ? TRACKING_RING : size,
				    is_tracking))
			return false;
	}
	return true;
}

/* Without privilege there is a limit on locked memory, which all CPUs must share evenly. */
static bool open_rings(struct sampler *sampler)
{
	size_t size = sampler->options->stack_bytes ? DWARF_RING : FRAME_POINTER_RING;

	sampler->ring_count = 2 * (size_t)sampler->layout->cpus;
	sampler->rings = allocate(sampler->ring_count, sizeof(*sampler->rings), sampler->error);
	sampler->histories =
		allocate(sampler->ring_count, sizeof(*sampler->histories), sampler->error);
	sampler->heap = allocate(sampler->ring_count, sizeof(*sampler->heap), sampler->error);
	while (size > FRAME_POINTER_RING && (uint64_t)size * sampler->layout->cpus > ALL_RINGS)
		size /= 2;
	for (; !sampler->error->failed && !try_rings(sampler, size); size /= 2) {
		if ((errno != EPERM && errno != ENOMEM) || size <= TRACKING_RING)
			return error_set_errno(
				sampler->error,
				"cannot get buffers for samples within kernel.perf_event_mlock_kb and 'ulimit -l'");
		close_rings(sampler);
	}
	if (!sampler->error->failed && sampler->options->stack_bytes)
		sampler->log.wine = wine_stacks_create(
			sampler->rings + sampler->layout->cpus, sampler->layout->cpus,
			sampler->options->stack_bytes, sampler->error);
	return !sampler->error->failed;
}

static void on_ring_readable(struct watch *watch, struct error *error)
{
	(void)error;
	sampler_drain(container_of(watch, struct sampler, watch));
}

struct sampler *sampler_create(const struct sample_options *options, struct sample_target target,
			       struct layout *layout, struct error *error)
{
	struct sampler *sampler = allocate(1, sizeof(*sampler), error);

	if (!sampler)
		return NULL;
	*sampler = (struct sampler){
		options, target, layout, error, .watch = { on_ring_readable }, .timer_fd = -1
	};
	if (sample_log_init(&sampler->log, target.uid, error) && choose_sources(sampler) &&
	    open_rings(sampler) && open_all_counters(sampler) &&
	    sample_pages_describe(layout, &sampler->log.stacks.tables, error))
		return sampler;
	sampler_destroy(sampler);
	return NULL;
}

static void close_counters(struct sampler *sampler)
{
	while (sampler->counters.count)
		close(sampler->counters.items[--sampler->counters.count].fd);
	close_rings(sampler);
	close_if_open(sampler->timer_fd);
	sampler->timer_fd = -1;
}

void sampler_destroy(struct sampler *sampler)
{
	if (!sampler)
		return;
	close_counters(sampler);
	sample_pages_destroy(sampler->log.pages);
	sample_log_finish(&sampler->log);
	free(sampler->counters.items);
	free(sampler->rings);
	free(sampler->histories);
	free(sampler->heap);
	free(sampler);
}

static void switch_counters(struct sampler *sampler, bool tracking, unsigned long request)
{
	for (size_t i = 0; i < sampler->counters.count; i++)
		if ((sampler->counters.items[i].source == 0) == tracking)
			ioctl(sampler->counters.items[i].fd, request, 0);
}

static void scan_process(void *log, uint32_t pid)
{
	sample_log_scan(log, pid);
}

bool sampler_start(struct sampler *sampler, struct page_sink *sink, struct loop *loop)
{
	sampler->limiter.since = monotonic_now();
	sampler->log.pages = sample_pages_create(sampler->layout, sink, sampler->error);
	sampler->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (sampler->timer_fd >= 0)
		loop_add(loop, sampler->timer_fd, &sampler->watch, sampler->error);
	for (size_t i = 0; i < sampler->ring_count && !sampler->error->failed; i++)
		loop_add(loop, sampler->rings[i].fd, &sampler->watch, sampler->error);
	if (sampler->error->failed || sampler->target.scope == SCOPE_COMMAND)
		return !sampler->error->failed;

	switch_counters(sampler, true, PERF_EVENT_IOC_ENABLE);
	if (sampler->target.scope == SCOPE_PROCESS)
		sample_log_scan(&sampler->log, (uint32_t)sampler->target.pid);
	else
		for_each_numbered("/proc", scan_process, &sampler->log);
	switch_counters(sampler, false, PERF_EVENT_IOC_ENABLE);
	return !sampler->error->failed;
}

static void visit_record(void *context, size_t ring, const struct perf_record *record)
{
	struct sampler *sampler = context;

	if (!sampler->error->failed)
		sample_log_record(&sampler->log, &sampler->histories[ring], record);
}

/* A wait that a pause touches is dropped, since its thread may have run unseen. */
static void set_waits_paused(struct sampler *sampler, bool is_paused, int64_t now)
{
	struct wait_limiter *limiter = &sampler->limiter;

	for (size_t i = 0; i < sampler->counters.count; i++)
		if (sampler->sources[sampler->counters.items[i].source].event == &wait_event)
			ioctl(sampler->counters.items[i].fd,
			      is_paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
	sampler->log.latest_loss = now;
	limiter->paused_time += is_paused ? 0 : now - limiter->since;
	limiter->is_paused = is_paused;
}

static void limit_waits(struct sampler *sampler, int64_t now)
{
	struct wait_limiter *limiter = &sampler->limiter;
	const int64_t time = now - limiter->since;
	const double waits = (double)(sampler->log.waits - limiter->waits_before);
	const bool are_too_many =
		!limiter->is_paused &&
		waits * NS_PER_S > sampler->options->most_waits * (double)MAX(time, WAIT_TRIAL);

	if (!are_too_many && time < (limiter->is_paused ? limiter->pause : WAIT_TRIAL))
		return;
	if (limiter->is_paused) {
		set_waits_paused(sampler, false, now);
	} else if (are_too_many) {
		limiter->pause =
			MIN(MAX(2 * limiter->pause, SHORTEST_WAIT_PAUSE), LONGEST_WAIT_PAUSE);
		set_waits_paused(sampler, true, now);
	} else {
		limiter->pause = 0;
	}
	limiter->since = now;
	limiter->waits_before = sampler->log.waits;
}

static void read_rings(struct sampler *sampler)
{
	perf_rings_read(sampler->rings, sampler->heap, sampler->ring_count, monotonic_now(),
			visit_record, sampler);
	sample_log_catch_up(&sampler->log);
}

bool sampler_drain(struct sampler *sampler)
{
	read_rings(sampler);
	if (sampler->options->waits && sampler->options->most_waits)
		limit_waits(sampler, monotonic_now());
	if (sampler->log.stacks.reads_wine_late)
		timerfd_settime(sampler->timer_fd, 0,
				&(struct itimerspec){ .it_value.tv_nsec = WINE_DRAIN_NS }, NULL);
	return !sampler->error->failed;
}

void sampler_flush(struct sampler *sampler)
{
	sample_pages_flush(sampler->log.pages);
}

/* A ring reports a loss only before its next record, and there may have been none. */
static void report_last_losses(struct sampler *sampler, int64_t time)
{
	uint64_t *lost = allocate(sampler->ring_count, sizeof(*lost), sampler->error), values[2];

	if (!lost)
		return;
	for (size_t i = 0; i < sampler->counters.count; i++)
		if (read(sampler->counters.items[i].fd, values, sizeof(values)) == sizeof(values))
			lost[ring_of(sampler, &sampler->counters.items[i])] += values[1];
	for (size_t i = 0; i < sampler->ring_count; i++) {
		struct ring_history *ring = &sampler->histories[i];

		if (lost[i] > ring->lost)
			sample_log_loss(&sampler->log, ring, time, lost[i] - ring->lost);
		sample_log_end_throttling(&sampler->log, ring, time);
	}
	free(lost);
}

bool sampler_stop(struct sampler *sampler)
{
	int64_t end;

	if (sampler->limiter.is_paused)
		set_waits_paused(sampler, false, monotonic_now());
	switch_counters(sampler, false, PERF_EVENT_IOC_DISABLE);
	switch_counters(sampler, true, PERF_EVENT_IOC_DISABLE);
	end = monotonic_now();
	read_rings(sampler);
	report_last_losses(sampler, end);
	sample_log_end_waits(&sampler->log, end);
	sample_pages_flush(sampler->log.pages);
	close_counters(sampler);
	return !sampler->error->failed;
}

void sampler_put_parts(struct sampler *sampler, struct buffer *out)
{
	stacks_resolve(&sampler->log.stacks);
	if (!sampler->error->failed)
		stack_tables_put_parts(&sampler->log.stacks.tables, out);
}

void sampler_put_unnamed_parts(const struct sampler *sampler, struct buffer *out)
{
	stack_tables_put_parts(&sampler->log.stacks.tables, out);
}

struct stacks *sampler_stacks(struct sampler *sampler)
{
	return &sampler->log.stacks;
}

const struct thread_table *sampler_threads(const struct sampler *sampler)
{
	return &sampler->log.sampled;
}

struct sample_summary sampler_summary(const struct sampler *sampler)
{
	const struct source *source = &sampler->sources[1];

	return (struct sample_summary){ source->event->name, source->attributes.precise_ip,
					source->attributes.exclude_kernel, sampler->log.totals,
					sampler->limiter.paused_time };
}
