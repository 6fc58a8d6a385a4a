#include "cli/flight_request.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/reading.h"
#include "cli/snapshot_verdicts.h"
#include "common/units.h"
#include "recorder/flight/control_client.h"

#define MEGABYTE (UINT64_C(1024) * 1024)
#define LONGEST_TIME (24 * 3600 * NS_PER_S)

static void report_snapshot(const struct flight_options *options, const struct snapshot *snapshot,
			    const char *readable)
{
	const uint64_t lost = snapshot->totals.lost_events;
	bool has_slow_frame = false;
	char more[48] = "";

	if (snapshot->error.failed)
		cli_say("%s", snapshot->error.message);
	if (!readable)
		return;
	if (snapshot->trigger_count > 1)
		snprintf(more, sizeof(more), "; and %" PRIu64 " more", snapshot->trigger_count - 1);
	cli_say("%s (%s%s): %s%s", snapshot->path.text, size_label(snapshot->totals.bytes).text,
		snapshot->error.failed ? ", all that fitted" : "", snapshot->triggers[0].reason,
		more);
	if (lost)
		cli_say("%" PRIu64 " of its events were lost (try -b %" PRIu64 ")", lost,
			larger_buffer_kb(snapshot->buffer_kb));
	if (snapshot->totals.demangling.failed)
		cli_say("%s", snapshot->totals.demangling.message);
	if (*snapshot->totals.overhead.text)
		cli_say("%s", snapshot->totals.overhead.text);
	if (snapshot->missing)
		cli_say("it lacks its first %s (try --ring-size %" PRIu64 ")",
			duration_label(snapshot->missing).text, 4 * options->ring_bytes / MEGABYTE);
	for (size_t i = 0; i < MIN(snapshot->trigger_count, ARRAY_SIZE(snapshot->triggers)); i++)
		has_slow_frame |= snapshot->triggers[i].kind == TRIGGER_FRAME;
	if (has_slow_frame)
		say_snapshot_verdicts(readable, options->rules->frames);
}

static void report_limit(const struct flight_options *options)
{
	cli_say("--max-snapshots %" PRIu64
		" is reached; only a crash, SIGUSR1 or 'tracemark snapshot' saves more",
		options->most_snapshots);
}

void flight_request_init(struct flight_request *request)
{
	*request = (struct flight_request){
		.options = {
			.before = 5 * NS_PER_S,
			.after = 500 * NS_PER_MS,
			.cooldown = 5 * NS_PER_S,
			.ring_bytes = 256 * MEGABYTE,
			.most_snapshots = 20,
			.rules = &request->rules,
			.report = report_snapshot,
			.report_limit = report_limit,
		},
	};
}

static struct flight_request *imply_ring(const struct argument *argument)
{
	struct flight_request *request = argument->request;

	request->is_wanted = true;
	return request;
}

static int take_time(const struct argument *argument)
{
	int64_t *time = argument->field;

	imply_ring(argument);
	if (!parse_duration(argument->value, time) || *time > LONGEST_TIME)
		return argument_refuse(argument, "a time such as 5s or 250ms, up to 24h");
	return GO_ON;
}

static int take_count(const struct argument *argument)
{
	struct text digits = text_of(argument->value);
	uint64_t *count = argument->field;

	imply_ring(argument);
	if (!text_take_u64(&digits, count) || digits.length || !*count || *count > INT32_MAX)
		return argument_refuse(argument, "a number from 1");
	return GO_ON;
}

static int take_megabytes(const struct argument *argument)
{
	const int status = take_count(argument);

	*(uint64_t *)argument->field *= MEGABYTE;
	return status;
}

static int take_rule(const struct argument *argument)
{
	struct trigger_rules *rules = &imply_ring(argument)->rules;

	if (rules->count == MOST_TRIGGER_RULES)
		return cli_usage_error(argument->command, "there can be at most %d triggers",
				       MOST_TRIGGER_RULES);
	if (!trigger_rule_parse(argument->value, &rules->rules[rules->count++]))
		return argument_refuse(argument,
				       TRIGGER_RULE_SYNTAX " (in quotes, because of the >)");
	return GO_ON;
}

static int take_frames(const struct argument *argument)
{
	if (!frame_source_parse(argument->value, &imply_ring(argument)->rules.frames))
		return argument_refuse(argument, FRAME_SOURCE_SYNTAX);
	return GO_ON;
}

int take_recorder_name(const struct argument *argument)
{
	if (!is_recorder_name(argument->value))
		return cli_usage_error(
			argument->command,
			"--name needs up to %d letters, digits and _.- signs, not '%s'",
			LONGEST_RECORDER_NAME, argument->value);
	return take_string(argument);
}

const struct option_row flight_options[] = {
	{ "trigger", 0, "RULE",
	  "save on frame>TIME, zone:NAME>TIME, message:TEXT or event:SYSTEM:NAME; "
	  "TRACEMARK_SNAPSHOT, SIGUSR1 and a crash of the command always save",
	  .take = take_rule, WORDS("frame>", "zone:", "message:", "event:") },
	{ "frames", 0, "SOURCE", "what frame> takes for frames, as for 'tracemark frames'",
	  .take = take_frames, FRAME_SOURCE_WORDS },
	{ "before", 0, "TIME", "how much to save from before a trigger (default: 5s)",
	  .take = take_time, FIELD(struct flight_request, options.before, int64_t) },
	{ "after", 0, "TIME", "and from after it (default: 500ms)", .take = take_time,
	  FIELD(struct flight_request, options.after, int64_t) },
	{ "cooldown", 0, "TIME", "the least time between files; a trigger waits (default: 5s)",
	  .take = take_time, FIELD(struct flight_request, options.cooldown, int64_t) },
	{ "max-snapshots", 0, "N", "the most files that rules and programs get (default: 20)",
	  .take = take_count, FIELD(struct flight_request, options.most_snapshots, uint64_t) },
	{ "ring-size", 0, "MB", "the most memory for the ring (default: 256)",
	  .take = take_megabytes, FIELD(struct flight_request, options.ring_bytes, uint64_t) },
	{ "name", 0, "NAME", "answer to 'snapshot', 'stop' and 'status' under this name",
	  .take = take_recorder_name, FIELD(struct flight_request, name, const char *) },
	{ 0 },
};
