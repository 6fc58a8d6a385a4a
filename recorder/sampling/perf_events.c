#include "recorder/sampling/perf_events.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/file.h"
#include "symbols/unwind.h"

#define MOST_PRECISE 3
#define PMU_TYPE_SHIFT 32
#define EFFICIENT_CORES "/sys/bus/event_source/devices/cpu_atom/"

const struct sample_event sample_events[] = {
	{ "cycles", "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, UNIT_COUNT },
	{ "cpu-clock", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, UNIT_NS },
	{ "instructions", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, UNIT_COUNT },
	{ "cache-references", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES,
	  UNIT_COUNT },
	{ "cache-misses", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, UNIT_COUNT },
	{ "branches", "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	  UNIT_COUNT },
	{ "branch-misses", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, UNIT_COUNT },
	{ "page-faults", "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, UNIT_COUNT },
	{ 0 },
};
_Static_assert(ARRAY_SIZE(sample_events) - 1 <= MAX_FURTHER_EVENTS, "users may name them all");

const struct sample_event wait_event = { "wait", NULL, PERF_TYPE_SOFTWARE,
					 PERF_COUNT_SW_CONTEXT_SWITCHES, UNIT_WAIT_NS };
const struct sample_event tracking_event = { "stacks", NULL, PERF_TYPE_SOFTWARE,
					     PERF_COUNT_SW_DUMMY, UNIT_COUNT };

const struct sample_event *sample_event_named(struct text name)
{
	for (const struct sample_event *event = sample_events; event->name; event++)
		if (text_equals(name, text_of(event->name)) ||
		    (event->alias && text_equals(name, text_of(event->alias))))
			return event;
	return NULL;
}

struct perf_event_attr perf_attributes(const struct sample_event *event,
				       const struct sample_options *options, enum perf_scope scope)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = event->type,
		.config = event->config,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.read_format = PERF_FORMAT_LOST,
		.disabled = 1,
		.inherit = scope != SCOPE_SYSTEM,
		.enable_on_exec = scope == SCOPE_COMMAND,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	if (event == &tracking_event) {
		attributes.mmap = attributes.mmap2 = attributes.build_id = 1;
		attributes.comm = attributes.comm_exec = attributes.task = 1;
		attributes.exclude_kernel = 1;
		return attributes;
	}
	if (event->type == PERF_TYPE_TRACEPOINT) {
		attributes.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_RAW;
		attributes.sample_period = 1;
		return attributes;
	}
	attributes.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
	if (options->stack_bytes) {
		attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attributes.sample_regs_user = unwind_register_mask();
		attributes.sample_stack_user = options->stack_bytes;
		attributes.exclude_callchain_user = 1;
	}
	if (event == &wait_event) {
		attributes.sample_period = 1;
		attributes.context_switch = 1;
		return attributes;
	}
	attributes.freq = 1;
	attributes.sample_freq = options->rate;
	/*
	 * On AMD a precise sample has the address of one instruction, and the registers and stack
	 * of a later one. Unwinding needs all three from the same moment.
	 */
	if (event->type == PERF_TYPE_HARDWARE)
		attributes.precise_ip = options->stack_bytes ? 0 : MOST_PRECISE;
	else
		attributes.exclude_idle = 1; /* which most PMUs refuse */
	return attributes;
}

static int64_t read_number(const char *path, int64_t otherwise)
{
	char storage[32];
	struct text text = read_small_file(path, storage, sizeof(storage));

	text_take_i64(&text, &otherwise);
	return otherwise;
}

/* Intel's efficient cores have a PMU of their own, which an event must name. 0 for other CPUs. */
static uint64_t pmu_of(int cpu)
{
	char storage[1024];
	struct text list = read_small_file(EFFICIENT_CORES "cpus", storage, sizeof(storage));

	for (uint64_t first, last; text_take_u64(&list, &first); text_take(&list, TEXT(","))) {
		last = first;
		if (text_take(&list, TEXT("-")))
			text_take_u64(&list, &last);
		if ((uint64_t)cpu >= first && (uint64_t)cpu <= last)
			return (uint64_t)read_number(EFFICIENT_CORES "type", 0);
	}
	return 0;
}

int perf_system_call(struct perf_event_attr *attributes, pid_t tid, int cpu)
{
	struct perf_event_attr asked = *attributes;

	if (asked.type == PERF_TYPE_HARDWARE)
		asked.config |= pmu_of(cpu) << PMU_TYPE_SHIFT;
	return (int)syscall(SYS_perf_event_open, &asked, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int open_most_precise(perf_opener *opener, struct perf_event_attr *attributes, pid_t tid,
			     int cpu)
{
	struct perf_event_attr tried = *attributes;
	int fd;

	while ((fd = opener(&tried, tid, cpu)) < 0 && tried.precise_ip && errno != ESRCH &&
	       errno != ENODEV)
		tried.precise_ip--;
	if (fd >= 0)
		*attributes = tried;
	return fd;
}

/* Gives up one thing that the errno may be about. False if nothing is left. */
static bool ask_for_less(struct perf_event_attr *attributes, int errnum)
{
	if (errnum == EINVAL && attributes->read_format) /* before Linux 6.0 */
		attributes->read_format = 0;
	else if (errnum == EINVAL && attributes->build_id) /* before Linux 5.12 */
		attributes->build_id = 0;
	else if (errnum == EACCES && !attributes->exclude_kernel && !attributes->context_switch)
		attributes->exclude_kernel = attributes->exclude_callchain_kernel =
			attributes->exclude_hv = 1;
	else
		return false;
	return true;
}

int perf_open(perf_opener *opener, struct perf_event_attr *attributes, pid_t tid, int cpu)
{
	int fd;

	while ((fd = open_most_precise(opener, attributes, tid, cpu)) < 0 &&
	       ask_for_less(attributes, errno))
		continue;
	return fd;
}

bool perf_try(struct perf_event_attr *attributes, enum perf_scope scope)
{
	const int fd = perf_open(perf_system_call, attributes, scope == SCOPE_SYSTEM ? -1 : 0,
				 sched_getcpu());

	close_if_open(fd);
	return fd >= 0;
}

const struct sample_event *perf_choose_clock(const struct sample_options *options,
					     enum perf_scope scope,
					     struct perf_event_attr *attributes,
					     struct error *error)
{
	const struct sample_event *event = sample_event_named(TEXT("cycles"));

	*attributes = perf_attributes(event, options, scope);
	if (perf_try(attributes, scope))
		return event;
	event = sample_event_named(TEXT("cpu-clock"));
	*attributes = perf_attributes(event, options, scope);
	if (perf_try(attributes, scope))
		return event;
	perf_explain_failure(event, options, scope, error);
	return NULL;
}

/* Whether errno says that this machine cannot sample the event at all. */
static bool perf_lacks_event(int errnum)
{
	return errnum == ENOENT || errnum == EOPNOTSUPP || errnum == ENXIO || errnum == EINVAL;
}

struct privilege {
	const char *subject;
	int paranoia; /* the most that allows it */
};

static struct privilege privilege_for(const struct sample_event *event,
				      const struct sample_options *options, enum perf_scope scope)
{
	if (event->type == PERF_TYPE_TRACEPOINT)
		return (struct privilege){ event->name, -1 };
	if (scope == SCOPE_SYSTEM)
		return (struct privilege){ "the whole system", 0 };
	return options->waits ? (struct privilege){ "waits", 1 }
			      : (struct privilege){ "stacks", 2 };
}

bool perf_explain_failure(const struct sample_event *event, const struct sample_options *options,
			  enum perf_scope scope, struct error *error)
{
	const int cause = errno;
	const int paranoia = (int)read_number("/proc/sys/kernel/perf_event_paranoid", -1);
	const struct privilege needed = privilege_for(event, options, scope);

	errno = cause;
	if ((cause == EACCES || cause == EPERM) && paranoia > needed.paranoia)
		return error_set(
			error,
			"cannot sample %s: kernel.perf_event_paranoid is %d and must be %d or less; use sudo, or 'sysctl kernel.perf_event_paranoid=%d'",
			needed.subject, paranoia, needed.paranoia, needed.paranoia);
	if (event->type == PERF_TYPE_HARDWARE && perf_lacks_event(cause))
		return error_set(
			error,
			"cannot sample %s: this machine has no such hardware counter, as is usual in virtual ones",
			event->name);
	return error_set_errno(error, "cannot sample %s", event->name);
}

bool perf_check_rate(uint32_t rate, struct error *error)
{
	const int64_t most = read_number("/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX);

	return rate <= most ||
	       error_set(error,
			 "cannot sample %u times a second: kernel.perf_event_max_sample_rate is %d",
			 rate, (int)most);
}
