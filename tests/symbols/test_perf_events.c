/* How events are asked for, against stand-ins for the PMUs and kernels that tests cannot have. */
#include <errno.h>
#include <time.h>

#include "recorder/sampling/perf_events.h"
#include "tests/support/test.h"

static struct {
	unsigned int precision;
	bool is_old, is_paranoid, lacks_pmu;
} machine;

static int open_on_machine(struct perf_event_attr *attributes, pid_t tid, int cpu)
{
	(void)tid;
	(void)cpu;
	if (machine.is_old && (attributes->read_format || attributes->build_id))
		errno = EINVAL;
	else if (machine.is_paranoid &&
		 !(attributes->exclude_kernel && attributes->exclude_callchain_kernel))
		errno = EACCES;
	else if (machine.lacks_pmu && attributes->type == PERF_TYPE_HARDWARE)
		errno = ENOENT;
	else if (attributes->precise_ip > machine.precision)
		errno = EOPNOTSUPP;
	else
		return 100;
	return -1;
}

static struct perf_event_attr attributes_of(const char *name)
{
	return perf_attributes(sample_event_named(text_of(name)),
			       &(struct sample_options){ .rate = 250 }, SCOPE_COMMAND);
}

TEST(hardware_events_have_perfs_numbers_and_our_clock)
{
	static const char *const names[] = {
		"cycles",	"instructions",	       "cache-references",
		"cache-misses", "branch-instructions", "branch-misses"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct perf_event_attr attributes = attributes_of(names[i]);

		ck_assert_uint_eq(attributes.type, PERF_TYPE_HARDWARE);
		ck_assert_uint_eq(attributes.config, i);
		ck_assert(attributes.freq && attributes.sample_freq == 250);
		ck_assert(attributes.use_clockid && attributes.clockid == CLOCK_MONOTONIC);
		ck_assert(attributes.inherit && attributes.enable_on_exec &&
			  !attributes.exclude_idle);
	}
}

TEST_LOOP(the_greatest_precision_is_found_on_any_kernel, 16)
{
	struct perf_event_attr attributes = attributes_of("cycles");

	machine.precision = (unsigned int)_i & 3;
	machine.is_old = _i & 4;
	machine.is_paranoid = _i & 8;
	ck_assert_int_eq(perf_open(open_on_machine, &attributes, 0, 0), 100);
	ck_assert_uint_eq(attributes.precise_ip, machine.precision);
	ck_assert_uint_eq(attributes.exclude_kernel, machine.is_paranoid);
	ck_assert_uint_eq(!attributes.read_format, machine.is_old);
}

TEST(stacks_that_are_unwound_ask_for_no_precision)
{
	const struct sample_options options = { .rate = 250, .stack_bytes = DEFAULT_STACK_BYTES };

	for (const struct sample_event *event = sample_events; event->name; event++)
		ck_assert_uint_eq(perf_attributes(event, &options, SCOPE_COMMAND).precise_ip, 0);
}

TEST(a_missing_counter_is_explained)
{
	struct perf_event_attr attributes = attributes_of("cache-misses");
	struct error error = { 0 };

	machine.lacks_pmu = true;
	ck_assert_int_eq(perf_open(open_on_machine, &attributes, 0, 0), -1);
	perf_explain_failure(sample_event_named(TEXT("cache-misses")),
			     &(struct sample_options){ 0 }, SCOPE_COMMAND, &error);
	assert_contains(error.message, "cache-misses: this machine has no such hardware counter");
}

/* Without the kernel, the event would open and never fire. */
TEST(waits_do_not_settle_for_user_space)
{
	struct perf_event_attr attributes = perf_attributes(
		&wait_event, &(struct sample_options){ .waits = true }, SCOPE_COMMAND);

	machine.is_paranoid = true;
	ck_assert_int_eq(perf_open(open_on_machine, &attributes, 0, 0), -1);
	ck_assert_int_eq(errno, EACCES);
}
