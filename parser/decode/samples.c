/* The recorder's own events: stack samples, and the gaps among them. */
#include "parser/decode/decoders.h"
#include "parser/decode/stack_text.h"

/* A stack's text, made when a sample first has it. */
struct spelled_stack {
	struct call_stack text;
	const struct name *module;
	size_t user_length;
};

struct samples {
	struct stack_speller speller;
	ARRAY(struct spelled_stack) stacks;
	struct lent_name functions, lines;
};

static void load(struct samples *samples, struct catalog *catalog)
{
	if (!stack_speller_load(&samples->speller, catalog) ||
	    !samples->speller.tables.events.count)
		catalog_warn(catalog,
			     "the table of stacks is missing or damaged, so samples have none");
}

static struct spelled_stack spell(struct samples *samples, struct timeline *timeline,
				  uint32_t stack)
{
	struct stack_speller *speller = &samples->speller;
	const struct stack_tables *tables = &speller->tables;
	const struct stack_location *path[MAX_STACK_DEPTH];
	struct spelled_stack spelled = { 0 };
	size_t depth = 0;

	for (; stack && depth < MAX_STACK_DEPTH; stack = tables->nodes.items[stack - 1].caller)
		path[depth++] = &tables->locations.items[tables->nodes.items[stack - 1].location];
	if (depth)
		spelled.module =
			catalog_name(timeline->catalog, stack_speller_module(speller, path[0]));
	while (depth--) {
		stack_speller_add(speller, path[depth]);
		if (tables->modules.items[path[depth]->module].kind != MODULE_KERNEL)
			spelled.user_length = buffer_text(&speller->functions).length;
	}
	spelled.text.functions = timeline_stack_name(timeline, buffer_text(&speller->functions),
						     &samples->functions);
	if (timeline->sink->needs_lines)
		spelled.text.lines = timeline_stack_name(timeline, buffer_text(&speller->lines),
							 &samples->lines);
	buffer_clear(&speller->functions);
	buffer_clear(&speller->lines);
	return spelled;
}

static void list_calls(const struct sample *sample, call_visit *visit, void *context)
{
	stack_speller_visit(sample->source, sample->stack_id, visit, context);
}

static void set_stack(struct samples *samples, struct timeline *timeline, uint32_t stack,
		      struct sample *sample)
{
	struct spelled_stack *known = stack <= samples->speller.tables.nodes.count
					      ? array_at(&samples->stacks, stack, timeline->error)
					      : NULL;
	struct spelled_stack spelled;

	if (!known) {
		sample->truncated = true;
		return;
	}
	spelled = known->text.functions ? *known : spell(samples, timeline, stack);
	if (!name_is_lent(spelled.text.functions) && !name_is_lent(spelled.text.lines))
		*known = spelled;
	sample->stack = spelled.text.functions;
	sample->lines = spelled.text.lines;
	sample->module = spelled.module;
	sample->user_length = spelled.user_length;
	sample->list_calls = list_calls;
	sample->source = &samples->speller;
	sample->stack_id = stack;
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

	if (!stack_speller_is_loaded(&samples->speller))
		load(samples, timeline->catalog);
	if (index < samples->speller.tables.events.count) {
		const struct stack_event *kind = &samples->speller.tables.events.items[index];

		sample.event = catalog_name(
			timeline->catalog, stack_tables_text(&samples->speller.tables, kind->name));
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

	stack_speller_finish(&samples->speller);
	free(samples->stacks.items);
	free(samples->functions.bytes.items);
	free(samples->lines.bytes.items);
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
