#include "parser/dat/machine_counters.h"

#include <inttypes.h>

#include "format/machine_counter.h"
#include "format/private_option.h"

static struct counter describe(struct timeline *timeline, struct machine_counter_head head,
			       struct text subject)
{
	struct catalog *catalog = timeline->catalog;
	struct counter counter = { .pid = NO_ID,
				   .is_integer = true,
				   .subject = catalog_name(catalog, subject) };

	if (head.kind == MACHINE_CPU_LOAD) {
		counter.name = catalog_name(catalog, TEXT("CPU load (%)"));
	} else if (head.kind == MACHINE_CPU_CLOCK) {
		counter.name =
			name_printf(timeline, "CPU %" PRIu32 " frequency (kHz)", head.number);
		counter.role = COUNTER_CPU_CLOCK;
		counter.cpu = head.number;
	} else if (head.kind == MACHINE_GPU_CLOCK) {
		counter.name =
			name_printf(timeline, "card%" PRIu32 " frequency (MHz)", head.number);
		counter.role = COUNTER_GPU_CLOCK;
	} else if (head.kind == MACHINE_THROTTLED) {
		counter.name =
			name_printf(timeline, "cgroup %.80s throttled (us)", counter.subject->data);
		counter.role = COUNTER_THROTTLED;
		counter.process = head.number && head.number <= INT32_MAX
					  ? thread_if_known(catalog, (int32_t)head.number)
					  : NULL;
	} else {
		counter.name = name_printf(timeline, "%.80s at its temperature limit",
					   counter.subject->data);
		counter.role = COUNTER_TOO_HOT;
	}
	return counter;
}

static void deliver(struct timeline *timeline, struct counter *counter,
		    struct machine_reading reading)
{
	const struct trace_facts *facts = &timeline->catalog->facts;

	counter->time = MIN(MAX(reading.time, facts->start), facts->end);
	counter->magnitude = reading.value;
	counter->real = (double)reading.value;
	timeline_counter(timeline, counter);
}

static void read_part(struct timeline *timeline, struct cursor part)
{
	const struct trace_facts *facts = &timeline->catalog->facts;
	struct machine_reading held = { NO_TIME, 0 };
	struct machine_counter_head head;
	struct counter counter;

	head.kind = cursor_u32(&part);
	head.number = cursor_u32(&part);
	if (head.kind >= MACHINE_COUNTER_KINDS ||
	    (head.kind == MACHINE_CPU_CLOCK &&
	     catalog_has_event(timeline->catalog, "cpu_frequency")))
		return;
	counter = describe(timeline, head, cursor_string(&part));
	if (head.kind == MACHINE_THROTTLED && head.number && !counter.process)
		return;
	/* Of the readings before the trace the last still holds, and one after it ends a total. */
	while (part.left >= sizeof(held) && held.time <= facts->end) {
		const int64_t time = (int64_t)cursor_u64(&part);
		const uint64_t value = cursor_u64(&part);

		if (held.time != NO_TIME && time > facts->start)
			deliver(timeline, &counter, held);
		held = (struct machine_reading){ MAX(time, held.time), value };
	}
	if (held.time != NO_TIME && (held.time <= facts->end || head.kind >= MACHINE_THROTTLED))
		deliver(timeline, &counter, held);
}

void read_machine_counters(struct timeline *timeline)
{
	struct cursor parts = timeline->catalog->private_parts, part;

	for (uint32_t tag; timeline->sink->counter && timeline->catalog->facts.events &&
			   part_next(&parts, &tag, &part);)
		if (tag == PART_MACHINE_COUNTER)
			read_part(timeline, part);
}
