/* The recorder's own events: stack samples, and the gaps among them. */
#include <inttypes.h>

#include "common/stack_tables.h"
#include "parser/decode/decoders.h"

/* Bounds the text that a damaged table can make of a few bytes. */
#define LONGEST_STACK_TEXT (256 * 1024)

/* A stack's text, made when a sample first has it. */
struct spelled_stack {
	const struct name *functions, *lines, *module;
	size_t user_length;
};

struct samples {
	bool has_loaded;
	struct stack_tables tables;
	ARRAY(struct spelled_stack) stacks;
	struct buffer functions, lines;
};

static void load(struct samples *samples, struct catalog *catalog)
{
	samples->has_loaded = true;
	buffer_init(&samples->functions, catalog->error);
	buffer_init(&samples->lines, catalog->error);
	stack_tables_init(&samples->tables, catalog->error);
	if (!stack_tables_read_parts(&samples->tables, catalog->private_parts) ||
	    !samples->tables.events.count)
		catalog_warn(catalog,
			     "the table of stacks is missing or damaged, so samples have none");
}

/* Rust's arrays have a ';' in their names. */
static void put_frame_text(struct buffer *out, struct text text)
{
	for (struct text before; text_take_until(&text, ';', &before);) {
		buffer_put(out, before);
		buffer_put_char(out, ',');
	}
	buffer_put(out, text);
}

static struct text module_path(const struct stack_tables *tables,
			       const struct stack_location *location)
{
	return stack_tables_text(tables, tables->modules.items[location->module].path);
}

static void put_frame(struct samples *samples, const struct stack_location *location,
		      const struct stack_frame *frame)
{
	const struct stack_tables *tables = &samples->tables;

	if (buffer_text(&samples->functions).length + buffer_text(&samples->lines).length >
	    LONGEST_STACK_TEXT)
		return;
	if (buffer_text(&samples->functions).length) {
		buffer_put_char(&samples->functions, ';');
		buffer_put_char(&samples->lines, ';');
	}
	if (frame && frame->function) {
		put_frame_text(&samples->functions, stack_tables_text(tables, frame->function));
	} else {
		struct text name = module_path(tables, location), folder;

		while (text_take_until(&name, '/', &folder))
			continue;
		put_frame_text(&samples->functions, name);
		buffer_printf(&samples->functions, "+0x%" PRIx64, location_address(location));
	}
	if (frame && frame->line) {
		put_frame_text(&samples->lines, stack_tables_text(tables, frame->file));
		buffer_printf(&samples->lines, ":%" PRIu32, frame->line);
	}
}

static struct spelled_stack spell(struct samples *samples, struct timeline *timeline,
				  uint32_t stack)
{
	const struct stack_tables *tables = &samples->tables;
	const struct stack_location *path[MAX_STACK_DEPTH];
	struct spelled_stack spelled = { 0 };
	size_t depth = 0;

	for (; stack && depth < MAX_STACK_DEPTH; stack = tables->nodes.items[stack - 1].caller)
		path[depth++] = &tables->locations.items[tables->nodes.items[stack - 1].location];
	if (depth)
		spelled.module = catalog_name(timeline->catalog, module_path(tables, path[0]));
	buffer_clear(&samples->functions);
	buffer_clear(&samples->lines);
	while (depth) {
		const struct stack_location *location = path[--depth];

		if (!location->frame_count)
			put_frame(samples, location, NULL);
		for (uint32_t i = 0; i < location->frame_count; i++)
			put_frame(samples, location,
				  &tables->frames.items[location->first_frame + i]);
		if (tables->modules.items[location->module].kind != MODULE_KERNEL)
			spelled.user_length = buffer_text(&samples->functions).length;
	}
	spelled.functions = catalog_name(timeline->catalog, buffer_text(&samples->functions));
	if (timeline->sink->needs_lines)
		spelled.lines = catalog_name(timeline->catalog, buffer_text(&samples->lines));
	return spelled;
}

static void set_stack(struct samples *samples, struct timeline *timeline, uint32_t stack,
		      struct sample *sample)
{
	struct spelled_stack *spelled = stack <= samples->tables.nodes.count
						? array_at(&samples->stacks, stack, timeline->error)
						: NULL;

	if (!spelled) {
		sample->truncated = true;
		return;
	}
	if (!spelled->functions)
		*spelled = spell(samples, timeline, stack);
	sample->stack = spelled->functions;
	sample->lines = spelled->lines;
	sample->module = spelled->module;
	sample->user_length = spelled->user_length;
}

enum {
	WEIGHT,
	STACK,
	EVENT,
	TRUNCATED
};

static void decode_sample(void *state, const struct event *event)
{
	struct samples *samples = state;
	struct timeline *timeline = event->timeline;
	const uint32_t index = event_u32(event, EVENT);
	struct sample sample = {
		.time = event->time,
		.cpu = event->cpu,
		.thread = event->thread,
		.weight = (int64_t)MIN(event_u64(event, WEIGHT), (uint64_t)TIME_LIMIT),
		.truncated = event_u32(event, TRUNCATED),
	};

	if (!samples->has_loaded)
		load(samples, timeline->catalog);
	if (index < samples->tables.events.count) {
		const struct stack_event *kind = &samples->tables.events.items[index];

		sample.event = catalog_name(timeline->catalog,
					    stack_tables_text(&samples->tables, kind->name));
		sample.is_count = kind->unit == UNIT_COUNT;
		sample.is_wait = kind->unit == UNIT_WAIT_NS;
	}
	if (sample.is_wait)
		sample.time = MAX(sample.time - sample.weight, 0);
	if (timeline->sink->sample)
		set_stack(samples, timeline, event_u32(event, STACK), &sample);
	timeline_sample(timeline, &sample);
}

enum {
	DURATION,
	LOST
};

static void decode_gap(void *state, const struct event *event)
{
	const uint64_t duration = MIN(event_u64(event, DURATION), (uint64_t)MAX(event->time, 0));
	const uint64_t lost = event_u64(event, LOST);

	(void)state;
	timeline_sample_gap(event->timeline,
			    &(struct gap){ event->time - (int64_t)duration, event->time,
					   (int32_t)event->cpu, lost,
					   lost ? "samples-lost" : "samples-throttled" });
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->catalog->surveying || timeline->sink->sample || timeline->sink->gap;
}

static void finish(void *state)
{
	struct samples *samples = state;

	stack_tables_finish(&samples->tables);
	free(samples->stacks.items);
	buffer_finish(&samples->functions);
	buffer_finish(&samples->lines);
}

static const struct event_decoder decoders[] = {
	{ .system = "tracemark",
	  .name = "sample",
	  .fields = { "weight", "stack", "event", "truncated" },
	  .decode = decode_sample },
	{ .system = "tracemark",
	  .name = "sample_gap",
	  .fields = { "duration", "lost" },
	  .decode = decode_gap },
	{ 0 },
};

const struct decoder_set sample_decoders = { .decoders = decoders,
					     .wanted = wanted,
					     .state_size = sizeof(struct samples),
					     .finish = finish };
