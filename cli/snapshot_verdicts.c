#include "cli/snapshot_verdicts.h"

#include "cli/cli.h"
#include "exporters/report/frames.h"

struct snapshot_reading {
	const struct trace_facts *facts;
	struct frames frames;
	struct buffer line;
};

static bool was_trigger(const struct trace_facts *facts, const struct frame_span *frame)
{
	for (size_t i = 0; i < facts->triggers.count; i++)
		if (facts->triggers.items[i].kind == TRIGGER_FRAME &&
		    facts->triggers.items[i].start == frame->start)
			return true;
	return false;
}

static void say_verdict(void *context, const struct frame *frame)
{
	struct snapshot_reading *reading = context;
	const struct trace_facts *facts = reading->facts;

	if (!frame->verdict || !was_trigger(facts, &frame->span))
		return;
	buffer_clear(&reading->line);
	put_late_frame(&reading->line, &reading->frames, frame, facts->start);
	cli_say("%.*s", TEXT_ARGS(text_trim(buffer_text(&reading->line))));
}

static void judge_triggers(struct trace *trace, struct frame_source source, struct error *error)
{
	struct snapshot_reading reading = { .facts = trace_facts(trace) };
	struct frame_options options = { .source = source };
	struct filter filter = { INT64_MAX, INT64_MIN, NO_ID, NULL };
	int64_t shortest = INT64_MAX;

	for (size_t i = 0; i < reading.facts->triggers.count; i++) {
		const struct trigger *trigger = &reading.facts->triggers.items[i];

		if (trigger->kind == TRIGGER_FRAME) {
			filter.from = MIN(filter.from, trigger->start);
			filter.to = MAX(filter.to, trigger->start);
			shortest = MIN(shortest, trigger->time - trigger->start);
		}
	}
	if (shortest == INT64_MAX)
		return;

	/* What the user's rule calls slow gets a verdict, whatever the usual jitter. */
	options.late_beyond = MAX(shortest - 1, 1);
	buffer_init(&reading.line, error);
	if (frames_find(&reading.frames, trace, &filter, &options, error))
		frames_judge(&reading.frames, say_verdict, &reading);
	frames_finish(&reading.frames);
	buffer_finish(&reading.line);
}

void say_snapshot_verdicts(const char *path, struct frame_source source)
{
	struct error error = { 0 };
	struct trace *trace = trace_open(path, (struct trace_options){ 0 }, &error);

	if (trace)
		judge_triggers(trace, source, &error);
	trace_close(trace);
	if (error.failed)
		cli_say("no verdict: %s", error.message);
}
