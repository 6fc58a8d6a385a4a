/* The counters of track events. */
#include <math.h>

#include "parser/perfetto/track_event.h"

/* `detail` says that the value is a double. */
struct counter_item {
	struct item item;
	uint64_t track;
	uint64_t value;
	/* These serve where it has no track, or the track no owner. */
	const struct name *name;
	int32_t pid;
};

static void add_item(struct reader *reader, const struct track_event *event,
		     struct counter_item counter, bool is_double)
{
	struct counter_item *item =
		items_add(&reader->items, event->time, ITEM_COUNTER, sizeof(*item));

	if (item) {
		counter.item = item->item;
		counter.item.detail = is_double;
		*item = counter;
	}
}

static double as_double(uint64_t bits)
{
	return wire_double((struct wire_field){ .value = bits });
}

void add_counter(struct reader *reader, const struct track_event *event, uint64_t uuid,
		 uint64_t value, bool is_double)
{
	const struct track *track = map_get(&reader->tracks, uuid, 0);
	uint64_t *total;

	/* Those are a thread's CPU time and instructions at each of its events. */
	if (track && track->is_builtin_counter)
		return;
	if (track && track->is_incremental &&
	    (total = sequence_number(event->packet->sequence, KEPT_COUNTER_TOTAL, uuid))) {
		const double sum = as_double(*total) + as_double(value);

		if (is_double)
			memcpy(total, &sum, sizeof(*total));
		else
			*total += value;
		value = *total;
	}
	add_item(reader, event,
		 (struct counter_item){ .track = uuid, .value = value, .pid = NO_ID }, is_double);
}

static void add_extra_list(struct reader *reader, const struct track_event *event,
			   uint32_t tracks_field, uint32_t values_field)
{
	const struct packet *packet = event->packet;
	struct wire_list tracks = { .message = packet->payload, .number = tracks_field },
			 values = { .message = packet->payload,
				    .number = values_field,
				    .is_of_doubles = values_field == EVENT_EXTRA_DOUBLE_VALUES };

	for (uint64_t value, uuid, count = 0; wire_list_next(&values, &value); count++) {
		if (!count && !wire_find(packet->payload, tracks_field).number)
			tracks.message = sequence_defaults(packet->sequence, DEFAULTS_TRACK_EVENT);
		if (wire_list_next(&tracks, &uuid))
			add_counter(reader, event, uuid, value, values.is_of_doubles);
	}
}

void add_extra_counters(struct reader *reader, const struct track_event *event)
{
	add_extra_list(reader, event, EVENT_EXTRA_TRACKS, EVENT_EXTRA_VALUES);
	add_extra_list(reader, event, EVENT_EXTRA_DOUBLE_TRACKS, EVENT_EXTRA_DOUBLE_VALUES);
}

void add_legacy_counters(struct reader *reader, const struct track_event *event)
{
	struct cursor message = event->packet->payload;

	for (struct annotation part; annotation_next(event->packet->sequence, &message, &part);) {
		if (part.value.number < ANNOTATION_UNSIGNED ||
		    part.value.number > ANNOTATION_DOUBLE)
			continue;
		buffer_clear(&reader->text);
		buffer_put(&reader->text, event->name_text);
		if (!text_equals(part.key, TEXT("value")))
			buffer_printf(&reader->text, " %.*s", TEXT_ARGS(part.key));
		add_item(reader, event,
			 (struct counter_item){
				 .value = part.value.value,
				 .name = catalog_name(reader->catalog, buffer_text(&reader->text)),
				 .pid = event->pid },
			 part.value.number == ANNOTATION_DOUBLE);
	}
}

static void set_value(struct counter *counter, const struct counter_item *item, int64_t multiplier)
{
	int64_t integer;

	counter->is_integer = !item->item.detail &&
			      !__builtin_mul_overflow((int64_t)item->value, multiplier, &integer);
	if (counter->is_integer) {
		counter->magnitude = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
		counter->real = (double)integer;
	} else {
		counter->real =
			(double)multiplier *
			(item->item.detail ? as_double(item->value) : (double)(int64_t)item->value);
	}
}

void play_counter(struct replay *replay, const struct item *item)
{
	const struct counter_item *point = (const void *)item;
	struct timeline *timeline = replay->timeline;
	struct counter counter = { .time = item->time, .pid = point->pid, .name = point->name };
	const struct track *track, *owner;

	if (!timeline->sink->counter && !timeline_lists_records(timeline))
		return;
	track = point->track ? map_get(&replay->reader->tracks, point->track, 0) : NULL;
	owner = track_owner(replay->reader, point->track);
	if (track) {
		counter.name = track->name;
		counter.unit = track->unit;
	}
	if (track && track->meaning) {
		counter.role = track->meaning->role;
		counter.cpu = track->meaning->cpu;
		counter.subject = track->meaning->subject;
		if (track->meaning->process != NO_ID)
			counter.process = thread_of(replay->catalog, track->meaning->process);
	}
	if (!counter.name)
		counter.name = catalog_name(replay->catalog, TEXT("[unknown]"));
	if (owner)
		counter.pid = owner->pid;
	if (owner && owner->tid != NO_ID)
		counter.thread = thread_of(replay->catalog, owner->tid);
	else if (counter.pid > 0)
		counter.thread = thread_of(replay->catalog, counter.pid);
	set_value(&counter, point, track && track->multiplier ? track->multiplier : 1);
	if (timeline_lists_records(timeline))
		replay_record(replay, &replay->counter_kind, "counter",
			      (struct record){
				      .time = item->time, .cpu = NO_CPU, .thread = counter.thread },
			      name_text(counter.name));
	if (isfinite(counter.real))
		timeline_counter(timeline, &counter);
}
