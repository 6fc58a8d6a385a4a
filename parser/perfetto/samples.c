/* Stack samples: traced_perf's, and those of Chromium's own profiler. */
#include "format/perfetto_extensions.h"
#include "format/stack_tables.h"
#include "parser/perfetto/stacks.h"

#define SKIPPED_AS_OUT_OF_SCOPE 4

enum {
	IS_TRUNCATED = 1,
	IS_COUNT = 2,
	IS_WAIT = 4,
	LACKS_LINES = 8,
};

/* `detail` has those bits, and `extra` is the depth of the stack. Its places follow, unless `known`
 * has them. */
struct sample_item {
	struct item item;
	const struct name *event, *module;
	int64_t weight;
	int32_t tid, pid;
	const struct known_stack *known; /* or NULL */
};

static void add_sample(struct reader *reader, struct sequence *sequence, struct sample_item sample,
		       uint64_t callstack)
{
	const struct stack_place *places[MAX_STACK_DEPTH];
	bool is_truncated = false;
	const size_t depth = stack_look_up(reader, sequence, callstack, places, &is_truncated);
	const struct known_stack *known = stack_remember(reader, places, depth);
	const size_t size =
		known && known->has_places ? 0 : depth * sizeof(const struct stack_place *);
	struct sample_item *item =
		items_add(&reader->items, sample.item.time, ITEM_SAMPLE, sizeof(*item) + size);

	if (!item)
		return;
	sample.item.kind = item->item.kind;
	sample.item.words = item->item.words;
	sample.item.detail |= is_truncated ? IS_TRUNCATED : 0;
	sample.item.extra = (uint16_t)depth;
	if (depth && !reader->is_own)
		sample.module = places[depth - 1]->module;
	sample.known = known;
	*item = sample;
	memcpy(item + 1, places, size);
}

/* As perf names them, by PerfEvents.Counter. */
static struct text event_name(const struct wire_field *timebase)
{
	static const char *const counters[] = {
		"cpu-clock",
		"cpu-clock",
		"page-faults",
		"task-clock",
		"context-switches",
		"cpu-migrations",
		"minor-faults",
		"major-faults",
		"alignment-faults",
		"emulation-faults",
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	const uint64_t counter = timebase[TIMEBASE_COUNTER].value;

	if (timebase[TIMEBASE_NAME].number)
		return clipped_text(timebase[TIMEBASE_NAME]);
	if (timebase[TIMEBASE_TRACEPOINT].number)
		return clipped_text(
			wire_find(timebase[TIMEBASE_TRACEPOINT].bytes, TIMEBASE_TRACEPOINT_NAME));
	return counter < ARRAY_SIZE(counters) && !timebase[TIMEBASE_RAW_EVENT].number
		       ? text_of(counters[counter])
		       : TEXT("raw");
}

/* The count runs on through samples that were not kept, so a stated period is the better weight. */
static void weigh(struct reader *reader, struct sequence *sequence, uint64_t count,
		  struct sample_item *sample)
{
	const struct cursor defaults = sequence_defaults(sequence, DEFAULTS_PERF_SAMPLE),
			    own = wire_find(defaults, OWN_FIELD).bytes;
	uint64_t *last = sequence_number(sequence, KEPT_TIMEBASE_COUNT, sample->item.cpu), weight;
	struct wire_field timebase[TIMEBASE_NAME + 1];
	struct text name;
	bool is_clock;

	WIRE_SORT(wire_find(defaults, SAMPLING_TIMEBASE).bytes, timebase);
	name = event_name(timebase);
	sample->event = catalog_name(reader->catalog, name);
	timebase[TIMEBASE_NAME].number = 0;
	is_clock = reader->is_own ? !wire_find(own, OWN_IS_COUNT).value
				  : text_find(event_name(timebase), TEXT("-clock")) != NULL;
	weight = timebase[TIMEBASE_PERIOD].value;
	if (!weight && is_clock && timebase[TIMEBASE_FREQUENCY].value)
		weight = NS_PER_S / timebase[TIMEBASE_FREQUENCY].value;
	if (!weight && last)
		weight = count - *last;
	if (last)
		*last = count;
	sample->weight = weight < (uint64_t)TIME_LIMIT ? (int64_t)weight : 0;
	sample->item.detail |= is_clock ? 0 : IS_COUNT;
	sample->item.detail |= wire_find(own, OWN_IS_WAIT).value ? IS_WAIT : 0;
}

void scan_perf_sample(struct reader *reader, const struct packet *packet)
{
	const struct cursor own = wire_find(packet->payload, OWN_FIELD).bytes;
	struct wire_field fields[SAMPLE_PRODUCER_EVENT + 1];
	struct sample_item sample = { .item.time = packet->time };

	WIRE_SORT(packet->payload, fields);
	if (fields[SAMPLE_PRODUCER_EVENT].number)
		return;
	if (packet->time == NO_TIME || fields[SAMPLE_CPU].value >= MAX_CPUS) {
		reader->unplaced++;
		return;
	}
	sample.item.cpu = (uint16_t)fields[SAMPLE_CPU].value;
	if (fields[SAMPLE_RECORDS_LOST].value) {
		add_gap(reader, (struct gap){ packet->time, packet->time, sample.item.cpu,
					      fields[SAMPLE_RECORDS_LOST].value, "samples-lost" });
		return;
	}
	sample.tid = (int32_t)fields[SAMPLE_TID].value;
	sample.pid = reader->is_own ? NO_ID : (int32_t)fields[SAMPLE_PID].value;
	sample.module = sequence_name(packet->sequence, INTERNED_FUNCTION_NAME,
				      wire_find(own, OWN_MODULE_IID).value);
	if (fields[SAMPLE_UNWIND_ERROR].number || fields[SAMPLE_SKIP_REASON].number)
		sample.item.detail |= IS_TRUNCATED;
	if (wire_find(own, OWN_LACKS_LINES).value)
		sample.item.detail |= LACKS_LINES;
	weigh(reader, packet->sequence, fields[SAMPLE_TIMEBASE_COUNT].value, &sample);
	if (fields[SAMPLE_SKIP_REASON].value != SKIPPED_AS_OUT_OF_SCOPE)
		add_sample(reader, packet->sequence, sample, fields[SAMPLE_CALLSTACK_IID].value);
}

/* These are taken by the wall clock, whether the thread runs or not, and name no CPU. */
void scan_streaming_profile(struct reader *reader, const struct packet *packet)
{
	struct wire_list stacks = { .message = packet->payload, .number = STREAMING_CALLSTACK_IID },
			 deltas = { .message = packet->payload, .number = STREAMING_DELTA_US };
	struct sequence *sequence = packet->sequence;
	struct sample_item sample = { .item.detail = IS_COUNT,
				      .event = catalog_name(reader->catalog, TEXT("wall-clock")),
				      .weight = 1,
				      .tid = sequence->tid,
				      .pid = sequence->pid };

	for (uint64_t stack, delta;
	     wire_list_next(&stacks, &stack) && wire_list_next(&deltas, &delta);) {
		sequence->legacy_time += delta * NS_PER_US;
		sample.item.time =
			clocks_convert(&reader->clocks, CLOCK_ID_MONOTONIC, sequence->legacy_time);
		if (sample.item.time == NO_TIME || sample.tid == NO_ID)
			reader->unplaced++;
		else
			add_sample(reader, sequence, sample, stack);
	}
}

void play_sample(struct replay *replay, const struct item *item)
{
	const struct sample_item *taken = (const void *)item;
	struct timeline *timeline = replay->timeline;
	struct thread *thread = thread_of(replay->catalog, taken->tid);
	const struct known_stack *known = taken->known;
	const struct stack stack = { replay->reader,
				     known && known->has_places ? known->places
								: (const void *)(taken + 1),
				     item->extra };
	struct sample sample = {
		.source = &stack,
		.stack_id = known ? known->id : 0,
		.time = item->time,
		.cpu = item->cpu,
		.thread = thread,
		.event = taken->event,
		.weight = taken->weight,
		.module = taken->module,
		.truncated = item->detail & IS_TRUNCATED,
		.is_count = item->detail & IS_COUNT,
		.is_wait = item->detail & IS_WAIT,
	};

	thread_set_pid(replay->catalog, thread, taken->pid);
	if (timeline_lists_records(timeline))
		replay_record(
			replay, &replay->sample_kind, "sample",
			(struct record){ .time = item->time, .cpu = NO_CPU, .thread = thread },
			name_text(taken->event));
	if (timeline->sink->sample && timeline_keeps(timeline, item->time, item->time, thread))
		stack_spell(replay, &sample);
	if (item->detail & LACKS_LINES)
		sample.lines = NULL;
	else if (known)
		sample.list_calls = stack_list_calls;
	timeline_sample(timeline, &sample);
}
