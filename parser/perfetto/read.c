/* Perfetto's protobuf traces. docs/perfetto.md says what is read, and items.h how. */
#include "parser/perfetto/packets.h"
#include "parser/perfetto/scan.h"

/* A chunk comes from another CPU's cache. */
#define PREFETCH_DISTANCE 1024

static void describe(void *source, struct buffer *out)
{
	const struct text *name = source;

	if (name->length) {
		buffer_put(out, TEXT("name="));
		buffer_put(out, *name);
	}
}

void replay_record(struct replay *replay, struct event_kind **kind, const char *kind_name,
		   struct record record, struct text name)
{
	if (!*kind)
		*kind = catalog_kind(replay->catalog, TEXT("perfetto"), text_of(kind_name));
	record.kind = *kind;
	record.describe = describe;
	record.source = &name;
	timeline_record(replay->timeline, &record);
}

static void end_survey(struct replay *replay)
{
	const struct reader *reader = replay->reader;
	struct trace_facts *facts = &replay->catalog->facts;

	/* The events that the first trace began and ended with may have made no row. */
	if (facts->events && reader->own_start != NO_TIME && !reader->is_cut) {
		facts->earliest = MIN(facts->earliest, facts->start);
		facts->start = reader->own_start;
		facts->end = reader->own_end;
	}
	threads_give_long_names(replay);
	losses_end_survey(replay);
}

static void replay_finish(struct replay *replay)
{
	decoding_finish(&replay->decoding);
	free(replay->layouts.items);
	free(replay->cpus.items);
	free(replay->long_names.items);
	free(replay->births.items);
	free(replay->late_starts.items);
	free(replay->lent_functions.bytes.items);
	free(replay->lent_lines.bytes.items);
	buffer_finish(&replay->functions);
	buffer_finish(&replay->lines);
	map_finish(&replay->android_frames);
	map_finish(&replay->android_layers);
	pool_finish(&replay->android_pool);
	for (size_t i = 0; i < ROW_KIND_COUNT; i++)
		map_finish(&replay->row_owners[i]);
	arena_finish(&replay->arena);
}

static bool play_chunk(void *context, const char *chunk, size_t size)
{
	static item_player *const players[ITEM_KIND_COUNT] = {
		[ITEM_FTRACE] = play_ftrace,
		[ITEM_COMPACT_SWITCH] = play_compact_switch,
		[ITEM_COMPACT_WAKING] = play_compact_waking,
		[ITEM_THREAD] = play_thread,
		[ITEM_SLICE] = play_slice,
		[ITEM_COUNTER] = play_counter,
		[ITEM_SAMPLE] = play_sample,
		[ITEM_ANDROID_FRAME] = play_android_frame,
		[ITEM_GAP] = play_gap,
		[ITEM_ROW] = play_row,
		[ITEM_EDGE_ORDER] = play_edge_order,
	};
	struct replay *replay = context;
	const struct error *error = replay->catalog->error;

	for (size_t at = 0; at < size && !error->failed;) {
		const struct item *item = (const void *)(chunk + at);

		__builtin_prefetch(chunk + at + PREFETCH_DISTANCE);
		at += 8 * (size_t)item->words;
		players[item->kind](replay, item);
	}
	input_count_read(replay->reader->input, size);
	return !error->failed;
}

static void perfetto_read(void *state, struct timeline *timeline)
{
	struct reader *reader = state;
	struct replay replay = { .reader = reader,
				 .timeline = timeline,
				 .catalog = timeline->catalog };

	decoding_init(&replay.decoding, timeline);
	buffer_init(&replay.functions, timeline->error);
	buffer_init(&replay.lines, timeline->error);
	progress_begin(reader->input->progress, items_size(&reader->items));
	items_replay(&reader->items, play_chunk, &replay);
	if (replay.catalog->surveying)
		end_survey(&replay);
	replay_finish(&replay);
}

static void *perfetto_open(const struct input *input, struct catalog *catalog)
{
	struct reader *reader = reader_scan(input, catalog);

	if (reader)
		reader->input = input;
	return reader;
}

static void perfetto_close(void *state)
{
	reader_destroy(state);
}

const struct input_format perfetto_format = {
	.name = "perfetto",
	.recognise = packets_recognise,
	.open = perfetto_open,
	.read = perfetto_read,
	.close = perfetto_close,
};
