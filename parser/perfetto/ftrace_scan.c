/* Turns bundles of the kernel's events into items. */
#include "format/perfetto_extensions.h"
#include "parser/perfetto/ftrace_items.h"

/* The places of a record's strings have 16 bits. */
#define LARGEST_RECORD UINT16_MAX

struct bundle {
	struct reader *reader;
	uint16_t cpu;
	uint32_t clock;
	uint64_t first_reading, last_reading;
	bool is_damaged;
};

static inline int64_t time_of(struct bundle *bundle, uint64_t reading)
{
	const int64_t time = clocks_convert(&bundle->reader->clocks, bundle->clock, reading);

	if (time == NO_TIME) {
		bundle->reader->unplaced++;
		return time;
	}
	bundle->first_reading = MIN(bundle->first_reading, reading);
	bundle->last_reading = MAX(bundle->last_reading, reading);
	return time;
}

static inline uint8_t detail_of_flags(uint64_t flags)
{
	const enum wake_source source = flags & FLAGS_SOURCE_UNKNOWN ? WAKE_UNKNOWN
					: flags & (FLAGS_HARD_INTERRUPT | FLAGS_NMI)
						? WAKE_HARD_INTERRUPT
					: flags & FLAGS_SOFT_INTERRUPT ? WAKE_SOFT_INTERRUPT
								       : WAKE_THREAD;

	return (uint8_t)((flags >> FLAGS_OWN_SHIFT & OWN_BITS_MASK) << SOURCE_BITS | source);
}

/* The value of a generic event's next field, numbered by its place. */
static bool next_generic_value(struct cursor *payload, uint32_t *place, struct wire_field *value)
{
	struct wire_field field;

	if (!wire_next_of(payload, GENERIC_FIELD, &field))
		return false;
	*value = (struct wire_field){ 0 };
	for (struct wire_field part; wire_next(&field.bytes, &part);)
		if (part.number != GENERIC_NAME)
			*value = part;
	value->number = ++*place;
	return true;
}

/* `record` has room for its fixed part and for as many bytes as the payload. Returns its size. */
static ALWAYS_INLINE uint32_t fill_record(uint8_t *record, const struct layout *layout,
					  struct cursor *payload, bool is_generic)
{
	uint32_t size = layout->fixed_size, present = 0, place = 0;

	memset(record, 0, size);
	for (struct wire_field value; is_generic ? next_generic_value(payload, &place, &value)
						 : wire_next(payload, &value);) {
		const struct field *field =
			&layout->fields[(value.number - 1) % MAX_LAYOUT_FIELDS].field;
		struct text text;

		if (value.number > layout->field_count || field->kind == FIELD_ABSENT)
			continue;
		present |= UINT32_C(1) << (value.number - 1);
		if (field->kind != FIELD_DATA_LOC) {
			store_number(record, field->offset, field->size, value.value);
			continue;
		}
		text = wire_text(value);
		text.length = MIN(text.length, LARGEST_RECORD - size);
		size = store_string(record, size, field, text);
	}
	store_number(record, RECORD_PRESENT_OFFSET, 4, present);
	return size;
}

static void scan_event(struct bundle *bundle, struct cursor event)
{
	struct reader *reader = bundle->reader;
	uint64_t reading = 0, tid = 0, flags = FLAGS_SOURCE_UNKNOWN;
	struct cursor payload = { 0 };
	const struct layout *layout;
	struct ftrace_item *item;
	uint32_t id = 0, size;
	int64_t time;

	for (struct wire_field field; wire_next(&event, &field);) {
		if (field.type == WIRE_SIZED) {
			id = field.number;
			payload = field.bytes;
		} else if (field.number == FTRACE_TIMESTAMP) {
			reading = field.value;
		} else if (field.number == FTRACE_PID) {
			tid = field.value;
		} else if (field.number == FTRACE_COMMON_FLAGS) {
			flags = field.value;
		}
	}
	bundle->is_damaged |= event.overrun;
	if (event.overrun || !id || (time = time_of(bundle, reading)) == NO_TIME)
		return;
	layout = id == FTRACE_GENERIC ? layout_of_generic(&reader->layouts, payload)
				      : layout_of_id(&reader->layouts, id);
	item = layout ? items_add(&reader->items, time, ITEM_FTRACE,
				  sizeof(*item) +
					  MIN(layout->fixed_size + payload.left, LARGEST_RECORD))
		      : NULL;
	if (!item)
		return;
	item->item.cpu = bundle->cpu;
	item->item.extra = layout->index;
	item->item.detail = detail_of_flags(flags);
	size = id == FTRACE_GENERIC ? fill_record(item->record, layout, &payload, true)
				    : fill_record(item->record, layout, &payload, false);
	store_number(item->record, RECORD_TID_OFFSET, 4, tid);
	items_shrink(&reader->items, &item->item, sizeof(*item) + size);
	bundle->is_damaged |= payload.overrun;
}

static void add_comm(struct reader *reader, struct text text)
{
	const struct name *name = names_intern(
		&reader->comm_names, (struct text){ text.data, MIN(text.length, LONGEST_COMM) },
		reader->error);
	const struct name **slot = array_at(&reader->comms, name->index, reader->error);

	if (name->index > MAX_THREADS)
		error_set(reader->error, "it has more than %d names of threads, which is the limit",
			  MAX_THREADS);
	else if (slot && array_extend(&reader->bundle_comms, reader->error))
		reader->bundle_comms.items[reader->bundle_comms.count - 1] = (*slot = name)->index;
}

/* Each holds one value for each event. */
struct columns {
	struct cursor times, tids, priorities, comms, extras, flags;
};

static ALWAYS_INLINE void scan_columns(struct bundle *bundle, enum item_kind kind,
				       struct columns columns)
{
	struct reader *reader = bundle->reader;

	for (uint64_t reading = 0; columns.times.left;) {
		const uint64_t tid = wire_varint(&columns.tids),
			       priority = wire_varint(&columns.priorities),
			       comm = wire_varint(&columns.comms),
			       extra = wire_varint(&columns.extras),
			       flags = columns.flags.left ? wire_varint(&columns.flags)
							  : FLAGS_SOURCE_UNKNOWN;
		struct compact_item *item;
		int64_t time;

		reading += wire_varint(&columns.times);
		if (columns.times.overrun | columns.tids.overrun | columns.priorities.overrun |
			    columns.comms.overrun | columns.extras.overrun ||
		    comm >= reader->bundle_comms.count) {
			bundle->is_damaged = true;
			return;
		}
		time = time_of(bundle, reading);
		if (time == NO_TIME ||
		    !(item = items_add(&reader->items, time, kind, sizeof(*item))))
			continue;
		item->item.cpu = bundle->cpu;
		item->item.extra = (uint16_t)extra;
		item->item.detail = kind == ITEM_COMPACT_SWITCH
					    ? (uint8_t)(extra >> STATE_OWN_SHIFT)
					    : detail_of_flags(flags);
		item->tid = (int32_t)tid;
		item->comm_and_priority = reader->bundle_comms.items[comm] << PRIORITY_BITS |
					  ((uint32_t)(priority + 1) & PRIORITY_MASK);
	}
}

static void scan_compact(struct bundle *bundle, struct cursor compact)
{
	struct reader *reader = bundle->reader;
	struct cursor lists[COMPACT_WAKING_FLAGS + 1] = { 0 };

	reader->bundle_comms.count = 0;
	for (struct wire_field field; wire_next(&compact, &field);) {
		if (field.number == COMPACT_INTERN_TABLE)
			add_comm(reader, wire_text(field));
		else if (field.number < ARRAY_SIZE(lists))
			lists[field.number] = field.bytes;
	}
	bundle->is_damaged |= compact.overrun;
	scan_columns(bundle, ITEM_COMPACT_SWITCH,
		     (struct columns){ .times = lists[COMPACT_SWITCH_TIMESTAMP],
				       .tids = lists[COMPACT_SWITCH_NEXT_PID],
				       .priorities = lists[COMPACT_SWITCH_NEXT_PRIO],
				       .comms = lists[COMPACT_SWITCH_NEXT_COMM],
				       .extras = lists[COMPACT_SWITCH_PREV_STATE] });
	scan_columns(bundle, ITEM_COMPACT_WAKING,
		     (struct columns){ .times = lists[COMPACT_WAKING_TIMESTAMP],
				       .tids = lists[COMPACT_WAKING_PID],
				       .priorities = lists[COMPACT_WAKING_PRIO],
				       .comms = lists[COMPACT_WAKING_COMM],
				       .extras = lists[COMPACT_WAKING_TARGET_CPU],
				       .flags = lists[COMPACT_WAKING_FLAGS] });
}

static uint32_t clock_of(struct reader *reader, const struct wire_field *fields)
{
	const uint64_t clock = fields[BUNDLE_FTRACE_CLOCK].value;

	if (clock == FTRACE_CLOCK_BOOT)
		return reader->clocks.trace_clock ? CLOCK_ID_BOOTTIME : 0;
	if (clock == FTRACE_CLOCK_MONO_RAW)
		return CLOCK_ID_MONOTONIC_RAW;
	if (fields[BUNDLE_FTRACE_TIMESTAMP].number && fields[BUNDLE_BOOT_TIMESTAMP].number)
		clocks_add_pair(&reader->clocks, CLOCK_ID_FTRACE,
				fields[BUNDLE_FTRACE_TIMESTAMP].value, CLOCK_ID_BOOTTIME,
				fields[BUNDLE_BOOT_TIMESTAMP].value);
	return CLOCK_ID_FTRACE;
}

/* Why events are missing between the CPU's earlier bundles and this one, or NULL. */
static const char *loss_before(const struct reader *reader, const struct cpu_scan *cpu,
			       const struct packet *packet, const struct wire_field *fields)
{
	const struct wire_field *previous_end = &fields[BUNDLE_PREVIOUS_END_TIMESTAMP];
	const char *reason = cpu->damages != reader->damages ? "damaged" : "dropped";

	if (fields[BUNDLE_LOST_EVENTS].value)
		return "overrun";
	if (!cpu->has_events)
		return previous_end->value || fields[BUNDLE_LAST_READ_TIMESTAMP].value ||
				       reader->damages
			       ? GAP_LATE_START
			       : NULL;
	/* Newer writers say where their last bundle ended, which settles it. */
	if (previous_end->number)
		return previous_end->value > cpu->last_reading ? reason : NULL;
	return cpu->damages != reader->damages || (cpu->sequence == packet->sequence &&
						   cpu->sequence_losses != packet->sequence->losses)
		       ? reason
		       : NULL;
}

static void note_losses(struct bundle *bundle, const struct packet *packet,
			const struct wire_field *fields)
{
	struct reader *reader = bundle->reader;
	struct cpu_scan *cpu = array_at(&reader->cpus, bundle->cpu, reader->error);

	if (!cpu)
		return;
	if (!cpu->loss || fields[BUNDLE_LOST_EVENTS].value)
		cpu->loss = loss_before(reader, cpu, packet, fields);
	cpu->sequence = packet->sequence;
	cpu->sequence_losses = packet->sequence->losses;
	cpu->damages = reader->damages;
	if (bundle->first_reading <= bundle->last_reading) {
		const int64_t first =
			clocks_convert(&reader->clocks, bundle->clock, bundle->first_reading);

		if (cpu->loss)
			add_gap(reader, (struct gap){ cpu->has_events ? cpu->last_time : NO_TIME,
						      first, bundle->cpu, 0, cpu->loss });
		cpu->loss = NULL;
		cpu->has_events = true;
		cpu->last_reading = bundle->last_reading;
		cpu->last_time =
			clocks_convert(&reader->clocks, bundle->clock, bundle->last_reading);
		reader->latest_time = MAX(reader->latest_time, cpu->last_time);
	}
	if (bundle->is_damaged || fields[BUNDLE_ERROR].number) {
		catalog_warn(reader->catalog,
			     "some of the kernel's events are damaged, and skipped");
		add_gap(reader, (struct gap){ NO_TIME, NO_TIME, bundle->cpu, 0, "damaged" });
	}
}

void scan_ftrace_bundle(struct reader *reader, const struct packet *packet)
{
	struct wire_field fields[BUNDLE_EVENT_DESCRIPTOR] = { 0 }, field;
	struct bundle bundle = { .reader = reader, .first_reading = UINT64_MAX };
	struct cursor message = packet->payload;

	while (wire_next(&message, &field)) {
		if (field.number == BUNDLE_EVENT_DESCRIPTOR)
			layouts_describe(&reader->layouts, field.bytes);
		else if (field.number != BUNDLE_EVENT && field.number < ARRAY_SIZE(fields))
			fields[field.number] = field;
	}
	if (fields[BUNDLE_CPU].value >= MAX_CPUS) {
		error_set(reader->error, "it has CPU %llu, and the limit is %d CPUs",
			  (unsigned long long)fields[BUNDLE_CPU].value, MAX_CPUS);
		return;
	}
	bundle.is_damaged = message.overrun;
	bundle.cpu = (uint16_t)fields[BUNDLE_CPU].value;
	bundle.clock = clock_of(reader, fields);
	if (fields[BUNDLE_COMPACT_SCHED].number)
		scan_compact(&bundle, fields[BUNDLE_COMPACT_SCHED].bytes);
	for (message = packet->payload; wire_next_of(&message, BUNDLE_EVENT, &field);)
		scan_event(&bundle, field.bytes);
	note_losses(&bundle, packet, fields);
}
