#include "parser/perfetto/scan.h"

#include <inttypes.h>
#include <stdio.h>

#include "format/perfetto_extensions.h"
#include "parser/perfetto/packets.h"

/* Higher numbers of fields are counted together. */
#define MOST_SKIPPED_KINDS 2000

struct scan {
	struct packet_visitor visitor;
	struct reader *reader;
	struct sequence *latest_sequence;
	uint32_t latest_sequence_id;
	uint64_t skipped[MOST_SKIPPED_KINDS]; /* by the packet's field */
};

/* What any packet may have beside its payload. */
struct envelope {
	uint64_t timestamp, flags;
	uint32_t sequence_id, clock_id, payload_field;
	bool has_timestamp, follows_loss, has_state, is_of_other_machine;
};

static void scan_system_info(struct reader *reader, const struct packet *packet)
{
	struct wire_field fields[SYSTEM_CPUS + 1], names[UTSNAME_MACHINE + 1];
	struct trace_facts *facts = &reader->catalog->facts;

	WIRE_SORT(packet->payload, fields);
	WIRE_SORT(fields[SYSTEM_UTSNAME].bytes, names);
	facts->cpus = MAX(facts->cpus, (uint32_t)MIN(fields[SYSTEM_CPUS].value, MAX_CPUS));
	if (fields[SYSTEM_ANDROID_BUILD].number)
		catalog_set_fact(reader->catalog, NULL, TEXT("android"),
				 clipped_text(fields[SYSTEM_ANDROID_BUILD]));
	if (!names[UTSNAME_SYSNAME].number)
		return;
	buffer_clear(&reader->text);
	buffer_printf(&reader->text, "%.*s %.*s %.*s",
		      TEXT_ARGS(clipped_text(names[UTSNAME_SYSNAME])),
		      TEXT_ARGS(clipped_text(names[UTSNAME_RELEASE])),
		      TEXT_ARGS(clipped_text(names[UTSNAME_MACHINE])));
	facts->host = catalog_name(reader->catalog, buffer_text(&reader->text));
}

static packet_scanner *scanner_of(uint32_t field)
{
	static packet_scanner *const scanners[] = {
		[PACKET_FTRACE_EVENTS] = scan_ftrace_bundle,
		[PACKET_PROCESS_TREE] = scan_process_tree,
		[PACKET_TRACK_EVENT] = scan_track_event,
		[PACKET_FTRACE_STATS] = scan_ftrace_stats,
		[PACKET_TRACE_STATS] = scan_trace_stats,
		[PACKET_PROCESS_DESCRIPTOR] = scan_process_descriptor,
		[PACKET_THREAD_DESCRIPTOR] = scan_thread_descriptor,
		[PACKET_SYSTEM_INFO] = scan_system_info,
		[PACKET_STREAMING_PROFILE] = scan_streaming_profile,
		[PACKET_TRACK_DESCRIPTOR] = scan_track_descriptor,
		[PACKET_MODULE_SYMBOLS] = scan_module_symbols,
		[PACKET_PERF_SAMPLE] = scan_perf_sample,
		[PACKET_FRAME_TIMELINE] = scan_frame_timeline,
	};

	if (field == OWN_FIELD)
		return scan_own_facts;
	return field < ARRAY_SIZE(scanners) ? scanners[field] : NULL;
}

static bool read_envelope(struct cursor bytes, struct envelope *envelope, struct packet *packet)
{
	for (struct wire_field field; wire_next(&bytes, &field);) {
		switch (field.number) {
		case PACKET_TIMESTAMP:
			envelope->timestamp = field.value;
			envelope->has_timestamp = true;
			break;
		case PACKET_SEQUENCE_ID:
			envelope->sequence_id = (uint32_t)field.value;
			break;
		case PACKET_SEQUENCE_FLAGS:
			envelope->flags |= field.value;
			break;
		case PACKET_STATE_CLEARED:
			envelope->flags |= field.value ? SEQUENCE_STATE_CLEARED : 0;
			break;
		case PACKET_CLOCK_ID:
			envelope->clock_id = (uint32_t)field.value;
			break;
		case PACKET_PREVIOUS_DROPPED:
			envelope->follows_loss = field.value;
			break;
		case PACKET_TRUSTED_PID:
			packet->pid = (int32_t)field.value;
			break;
		case PACKET_MACHINE_ID:
			envelope->is_of_other_machine = field.value;
			break;
		case PACKET_INTERNED_DATA:
		case PACKET_DEFAULTS:
		case PACKET_CLOCK_SNAPSHOT:
			envelope->has_state = true;
			break;
		default:
			if (field.type == WIRE_SIZED && !scanner_of(envelope->payload_field)) {
				envelope->payload_field = field.number;
				packet->payload = field.bytes;
			}
			break;
		}
	}
	return !bytes.overrun;
}

static struct sequence *sequence_of(struct scan *scan, uint32_t id)
{
	struct reader *reader = scan->reader;
	struct sequence *sequence = scan->latest_sequence && id == scan->latest_sequence_id
					    ? scan->latest_sequence
					    : map_get(&reader->sequences, id, 0);

	if (!sequence && reader->sequences.count == MAX_THREADS) {
		error_set(reader->error,
			  "it has more than %d sequences of packets, which is the limit",
			  MAX_THREADS);
	} else if (!sequence &&
		   (sequence = arena_allocate(&reader->arena, sizeof(*sequence), reader->error))) {
		*sequence = (struct sequence){ .catalog = reader->catalog,
					       .tid = NO_ID,
					       .pid = NO_ID,
					       .damages = reader->damages };
		if (!map_put(&reader->sequences, id, 0, sequence, reader->error))
			return NULL;
	}
	scan->latest_sequence_id = id;
	return scan->latest_sequence = sequence;
}

static bool has_incremental_clock(const struct sequence *sequence)
{
	for (size_t i = 0; i < MAX_SEQUENCE_CLOCKS; i++)
		if (sequence->clocks[i].is_incremental)
			return true;
	return false;
}

static void update_sequence(struct reader *reader, struct sequence *sequence,
			    const struct envelope *envelope, struct cursor bytes)
{
	/* Writers flag their first packet too, whether or not any came before it. */
	if (envelope->follows_loss) {
		sequence->losses += sequence->packets > 0;
		sequence->has_open_loss = sequence->is_broken = true;
	}
	/* After damage most names are still known, but times that add up are not. */
	if (sequence->damages != reader->damages) {
		sequence->damages = reader->damages;
		if (has_incremental_clock(sequence))
			sequence->has_open_loss = sequence->is_broken = true;
	}
	sequence->packets++;
	if (envelope->flags & SEQUENCE_STATE_CLEARED)
		sequence_clear(sequence);
	for (struct wire_field field; envelope->has_state && wire_next(&bytes, &field);) {
		if (field.number == PACKET_INTERNED_DATA)
			sequence_add_interned(sequence, field.bytes);
		else if (field.number == PACKET_DEFAULTS)
			sequence_set_defaults(sequence, field.bytes);
		else if (field.number == PACKET_CLOCK_SNAPSHOT)
			clocks_add_snapshot(&reader->clocks, sequence->clocks, field.bytes);
	}
}

static bool scan_packet(struct packet_visitor *visitor, struct cursor bytes)
{
	struct scan *scan = container_of(visitor, struct scan, visitor);
	struct reader *reader = scan->reader;
	struct packet packet = { .time = NO_TIME, .pid = NO_ID };
	struct envelope envelope = { 0 };
	packet_scanner *scanner;

	if (!read_envelope(bytes, &envelope, &packet))
		return false;
	scanner = envelope.is_of_other_machine ? NULL : scanner_of(envelope.payload_field);
	if (!envelope.is_of_other_machine) {
		if (!(packet.sequence = sequence_of(scan, envelope.sequence_id)))
			return true;
		update_sequence(reader, packet.sequence, &envelope, bytes);
		if (envelope.flags & SEQUENCE_NEEDS_STATE && packet.sequence->is_broken)
			scanner = NULL;
		else if (envelope.has_timestamp)
			packet.time = clocks_convert_timestamp(
				&reader->clocks, packet.sequence->clocks,
				envelope.clock_id ? envelope.clock_id
						  : packet.sequence->default_clock,
				envelope.timestamp);
	}
	if (scanner) {
		reader->latest_time = MAX(reader->latest_time, packet.time);
		scanner(reader, &packet);
	} else if (envelope.payload_field) {
		scan->skipped[MIN(envelope.payload_field, MOST_SKIPPED_KINDS - 1)]++;
	}
	return true;
}

static void note_trouble(struct packet_visitor *visitor, enum packet_trouble trouble)
{
	struct reader *reader = container_of(visitor, struct scan, visitor)->reader;

	if (trouble == PACKETS_CUT) {
		reader->is_cut = true;
		catalog_warn(reader->catalog,
			     "the file is cut short, and its last events are missing");
		return;
	}
	reader->damages++;
	if (trouble == PACKET_TOO_LARGE)
		catalog_warn(reader->catalog,
			     "a packet is larger than %s, the limit, and is skipped",
			     size_label(MAX_PERFETTO_PACKET).text);
	else
		catalog_warn(reader->catalog,
			     "some packets are damaged, and what they held is skipped");
}

static void count_skipped(const struct scan *scan)
{
	char name[32];

	for (uint32_t field = 0; field < MOST_SKIPPED_KINDS; field++) {
		if (scan->skipped[field]) {
			snprintf(name, sizeof(name), "packet_%" PRIu32, field);
			catalog_kind(scan->reader->catalog, TEXT("skipped"), text_of(name))->count =
				scan->skipped[field];
		}
	}
}

/* Takes over the clocks. */
static struct reader *reader_create(struct catalog *catalog, struct clocks *clocks)
{
	struct reader *reader = allocate(1, sizeof(*reader), catalog->error);

	if (!reader) {
		clocks_finish(clocks);
		return NULL;
	}
	reader->catalog = reader->layouts.catalog = catalog;
	reader->error = catalog->error;
	reader->clocks = *clocks;
	reader->own_start = reader->own_end = NO_TIME;
	items_init(&reader->items, reader->error);
	buffer_init(&reader->text, reader->error);
	reader->switch_layout = layout_of_id(&reader->layouts, FTRACE_SCHED_SWITCH);
	reader->waking_layout = layout_of_id(&reader->layouts, FTRACE_SCHED_WAKING);
	return reader;
}

static void forget_sequences(struct reader *reader)
{
	struct sequence *sequence;

	for (size_t at = 0; (sequence = map_next(&reader->sequences, &at));)
		sequence_clear(sequence);
}

void reader_destroy(struct reader *reader)
{
	if (!reader)
		return;
	forget_sequences(reader);
	map_finish(&reader->sequences);
	map_finish(&reader->tracks);
	map_finish(&reader->symbols);
	map_finish(&reader->stack_frames);
	map_finish(&reader->stacks);
	items_finish(&reader->items);
	clocks_finish(&reader->clocks);
	layouts_finish(&reader->layouts);
	arena_finish(&reader->arena);
	names_finish(&reader->comm_names);
	buffer_finish(&reader->text);
	free(reader->cpus.items);
	free(reader->comms.items);
	free(reader->bundle_comms.items);
	free(reader);
}

/* `scan` may have served an earlier attempt. */
static bool scan_file(struct scan *scan, const struct input *input, struct catalog *catalog,
		      struct clocks clocks)
{
	*scan = (struct scan){ .visitor = { scan_packet, note_trouble },
			       .reader = reader_create(catalog, &clocks) };
	progress_begin(input->progress, input->size);
	if (!catalog->error->failed)
		packets_walk(input, &scan->visitor, catalog->error);
	progress_end(input->progress);
	return !catalog->error->failed;
}

struct reader *reader_scan(const struct input *input, struct catalog *catalog)
{
	const struct clocks no_clocks = { .error = catalog->error };
	struct scan scan;

	if (scan_file(&scan, input, catalog, no_clocks) && scan.reader->clocks.came_too_late) {
		const struct clocks clocks = scan.reader->clocks;

		scan.reader->clocks = no_clocks;
		reader_destroy(scan.reader);
		scan_file(&scan, input, catalog, clocks);
	}
	if (catalog->error->failed) {
		reader_destroy(scan.reader);
		return NULL;
	}
	if (clocks_name(&scan.reader->clocks))
		catalog->facts.clock =
			catalog_name(catalog, text_of(clocks_name(&scan.reader->clocks)));
	count_skipped(&scan);
	losses_end_scan(scan.reader);
	forget_sequences(scan.reader);
	items_seal(&scan.reader->items);
	return scan.reader;
}
