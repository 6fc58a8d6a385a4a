/* What a file says that it has lost, as gaps. */
#include <inttypes.h>

#include "parser/perfetto/reader.h"
#include "parser/timeline/unrecorded.h"

struct gap_item {
	struct item item;
	struct gap gap;
};

void add_gap(struct reader *reader, struct gap gap)
{
	/* It must come after the event at its start, wherever that is in the file. */
	const int64_t time = gap.end == NO_TIME	    ? TIME_LIMIT
			     : gap.start == NO_TIME ? -1
						    : gap.start + 1;
	struct gap_item *item = items_add(&reader->items, time, ITEM_GAP, sizeof(*item));

	if (item)
		item->gap = gap;
}

void note_sequence_time(struct reader *reader, struct sequence *sequence, int64_t time)
{
	if (sequence->has_open_loss && sequence->has_time)
		add_gap(reader, (struct gap){ sequence->last_time, MAX(time, sequence->last_time),
					      NO_ID, 0, "dropped" });
	sequence->has_open_loss = false;
	sequence->has_time = true;
	sequence->last_time = time;
}

/* The kernel's counts do not begin at zero with the trace. */
void scan_ftrace_stats(struct reader *reader, const struct packet *packet)
{
	const uint64_t phase = wire_find(packet->payload, FTRACE_STATS_PHASE).value;
	struct wire_field cpu, fields[CPU_STATS_DROPPED + 1];
	struct cursor message = packet->payload;
	uint64_t lost = 0;

	while (wire_next_of(&message, FTRACE_STATS_CPU, &cpu)) {
		WIRE_SORT(cpu.bytes, fields);
		lost += fields[CPU_STATS_OVERRUN].value + fields[CPU_STATS_COMMIT_OVERRUN].value +
			fields[CPU_STATS_DROPPED].value;
	}
	if (phase == PHASE_START_OF_TRACE) {
		reader->loss_counts.events_at_start = lost;
		reader->loss_counts.has_start = true;
	} else if (phase == PHASE_END_OF_TRACE) {
		reader->loss_counts.events_at_end = lost;
	}
}

void scan_trace_stats(struct reader *reader, const struct packet *packet)
{
	struct loss_counts *counts = &reader->loss_counts;
	struct cursor message = packet->payload;

	for (struct wire_field buffer; wire_next_of(&message, TRACE_STATS_BUFFER, &buffer);) {
		counts->has_overwritten |=
			wire_find(buffer.bytes, BUFFER_STATS_CHUNKS_OVERWRITTEN).value > 0;
		counts->has_discarded |=
			wire_find(buffer.bytes, BUFFER_STATS_CHUNKS_DISCARDED).value > 0;
	}
}

static void add_timeless_gap(struct reader *reader, uint64_t lost, const char *reason)
{
	add_gap(reader, (struct gap){ NO_TIME, NO_TIME, NO_ID, lost, reason });
}

/* A writer's last packets are missing, and with them perhaps the ends of its zones. */
static bool has_open_loss(const struct reader *reader)
{
	const struct sequence *sequence;

	for (size_t at = 0; (sequence = map_next(&reader->sequences, &at));)
		if (sequence->has_open_loss && sequence->has_time)
			return true;
	return false;
}

void losses_end_scan(struct reader *reader)
{
	const struct loss_counts *counts = &reader->loss_counts;
	const uint64_t lost = counts->has_start && counts->events_at_end > counts->events_at_start
				      ? counts->events_at_end - counts->events_at_start
				      : 0;

	for (size_t i = 0; i < reader->cpus.count; i++) {
		const struct cpu_scan *cpu = &reader->cpus.items[i];

		/* A CPU's events may lie anywhere in the file, so each may have gone on after a
		 * cut. */
		if (cpu->has_events && (cpu->loss || reader->is_cut))
			add_gap(reader, (struct gap){ cpu->last_time, TIME_LIMIT, (int32_t)i, 0,
						      cpu->loss ? cpu->loss : "cut" });
	}
	if (lost || counts->has_overwritten)
		add_timeless_gap(reader, lost, "overrun");
	if (counts->has_discarded || has_open_loss(reader))
		add_timeless_gap(reader, 0, "dropped");
	if (reader->damages)
		add_timeless_gap(reader, 0, "damaged");
	if (reader->is_cut)
		add_timeless_gap(reader, 0, "cut");
	if (reader->unplaced)
		catalog_warn(reader->catalog,
			     "%" PRIu64
			     " events have no time on the trace's clock, and are skipped",
			     reader->unplaced);
}

void replay_gap(struct replay *replay, const struct gap *gap)
{
	struct gap *late;

	if (strcmp(gap->reason, GAP_LATE_START) == 0) {
		if (replay->catalog->surveying && gap->cpu != NO_ID && gap->end != NO_TIME &&
		    (late = array_push(&replay->late_starts, replay->catalog->error)))
			*late = *gap;
	} else if (gap_is_of_samples(gap)) {
		timeline_sample_gap(replay->timeline, gap);
	} else {
		timeline_gap(replay->timeline, *gap);
	}
}

void play_gap(struct replay *replay, const struct item *item)
{
	const struct gap *gap = &((const struct gap_item *)item)->gap;

	if (gap->cpu != NO_ID && gap->end != NO_TIME && !gap_is_of_samples(gap))
		forget_current_thread(replay, (uint32_t)gap->cpu);
	replay_gap(replay, gap);
}

void losses_end_survey(struct replay *replay)
{
	for (size_t i = 0; i < replay->late_starts.count; i++)
		unrecorded_add_start(replay->catalog, (uint32_t)replay->late_starts.items[i].cpu,
				     replay->late_starts.items[i].end);
}
