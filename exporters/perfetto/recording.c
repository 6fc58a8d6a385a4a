/* About the recording itself: its facts, its gaps, and the processes that died in it. */
#include "exporters/perfetto/writer.h"
#include "format/perfetto_extensions.h"

/* Where what has no time of its own is drawn. */
static int64_t first_time(const struct writer *writer)
{
	return MAX(writer->facts->events ? writer->facts->start : 0, writer->filter.from);
}

static void put_gap(struct sink *sink, const struct gap *gap)
{
	struct writer *writer = writer_of(sink);
	struct track *track = track_of_recording(writer, TRACK_OF_GAPS, "missing events");
	const int64_t time = gap->end != NO_TIME ? gap->start : first_time(writer);

	draft_row(writer, ROW_GAP, &(struct row){ .gap = *gap }, time, text_of(gap->reason));
	if (gap->end != NO_TIME)
		place_drafted_slice(writer, gap->start, gap->end, track);
	else
		put_drafted_event(writer, time, TYPE_INSTANT, track_uuid(writer, track));
}

static void put_death(struct sink *sink, const struct death *death)
{
	struct writer *writer = writer_of(sink);

	buffer_printf(&writer->label, "died of %s", signal_name(death->signal).text);
	draft_row(writer, ROW_DEATH, &(struct row){ .death = *death }, death->time,
		  buffer_text(&writer->label));
	buffer_clear(&writer->label);
	put_drafted_event(writer, death->time, TYPE_INSTANT,
			  thread_track(writer, death->thread, death->time)->uuid);
}

void recording_subscribe(struct sink *sink)
{
	sink->gap = put_gap;
	sink->death = put_death;
}

/* It stays plain, since it is how a reader knows the file. */
void recording_put_header(struct writer *writer)
{
	const struct trace_facts *facts = writer->facts;
	struct buffer *out = &writer->packets;
	const size_t packet = packet_open(writer, SEQUENCE_OF_EVENTS, NO_TIME);
	size_t own;

	proto_number(out, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
	own = proto_open(out, OWN_FIELD);
	if (facts->events && writer->filter.from <= facts->start &&
	    writer->filter.to >= facts->end) {
		proto_number(out, OWN_START, timestamp_of(facts->start));
		proto_number(out, OWN_END, timestamp_of(facts->end));
	}
	if (facts->clock)
		proto_text(out, OWN_CLOCK, name_text(facts->clock));
	if (facts->host)
		proto_text(out, OWN_HOST, name_text(facts->host));
	proto_number(out, OWN_CPUS, facts->cpus);
	proto_flag(out, OWN_SHOWS_EXITS, facts->shows_exits);
	proto_flag(out, OWN_IS_FROM_WINDOWS, facts->is_from_windows);
	proto_flag(out, OWN_HAS_OPTIONAL_MARKERS, facts->has_optional_markers);
	proto_close(out, own);
	packet_close(writer, packet);
	packet_output_add(&writer->output, out, false);
}

static void put_fact(struct writer *writer, const struct fact *fact)
{
	const int64_t time =
		fact->thread && fact->thread->last_seen != NO_TIME
			? MIN(MAX(fact->thread->last_seen, writer->filter.from), writer->filter.to)
			: first_time(writer);

	draft_row(writer, ROW_FACT, &(struct row){ .fact = *fact }, time, OWN_TITLE);
	put_drafted_event(writer, time, TYPE_INSTANT,
			  track_uuid(writer, track_of_recording(writer, TRACK_OF_FACTS, "facts")));
}

void recording_put_trailer(struct writer *writer)
{
	const struct trace_facts *facts = writer->facts;
	size_t packet, own;

	for (size_t i = 0; i < facts->stated.count; i++)
		if (!facts->stated.items[i].thread ||
		    filter_keeps_thread(&writer->filter, facts->stated.items[i].thread))
			put_fact(writer, &facts->stated.items[i]);
	if (!writer->has_atrace_zones)
		return;
	packet = packet_open(writer, SEQUENCE_OF_EVENTS, NO_TIME);
	own = proto_open(&writer->packets, OWN_FIELD);
	proto_flag(&writer->packets, OWN_HAS_ATRACE_ZONES, true);
	proto_close(&writer->packets, own);
	packet_close(writer, packet);
}
