#include "cli/flight_request.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/snapshot_verdicts.h"
#include "common/units.h"
#include "recorder/control_client.h"

#define MEGABYTE (UINT64_C(1024) * 1024)
#define LONGEST_TIME (24 * 3600 * NS_PER_S)

static void report_snapshot(const struct flight_options *options, const struct snapshot *snapshot,
			    const char *readable)
{
	const uint64_t lost = snapshot->totals.lost_events;
	const struct flight_request *request =
		(const void *)((const char *)options - offsetof(struct flight_request, options));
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
	if (*snapshot->totals.overhead.text)
		cli_say("%s", snapshot->totals.overhead.text);
	if (snapshot->missing)
		cli_say("it lacks its first %s (try --ring-size %" PRIu64 ")",
			duration_label(snapshot->missing).text, 4 * options->ring_bytes / MEGABYTE);
	for (size_t i = 0; i < MIN(snapshot->trigger_count, ARRAY_SIZE(snapshot->triggers)); i++)
		has_slow_frame |= snapshot->triggers[i].kind == TRIGGER_FRAME;
	if (has_slow_frame)
		say_snapshot_verdicts(readable, request->rules.frames);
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
			.watcher = &request->watch.watcher,
			.report = report_snapshot,
			.report_limit = report_limit,
		},
	};
}

static bool refuse(const struct command *command, const char *option, const char *wanted)
{
	cli_usage_error(command, "%s needs %s, not '%s'", option, wanted, optarg);
	return false;
}

static bool take_time(const struct command *command, const char *option, int64_t *time)
{
	return (parse_duration(optarg, time) && *time <= LONGEST_TIME) ||
	       refuse(command, option, "a time such as 5s or 250ms, up to 24h");
}

static bool take_count(const struct command *command, const char *option, uint64_t unit,
		       uint64_t *value)
{
	struct text digits = text_of(optarg);

	if (!text_take_u64(&digits, value) || digits.length || !*value || *value > INT32_MAX)
		return refuse(command, option, "a number from 1");
	*value *= unit;
	return true;
}

static bool take_rule(struct trigger_rules *rules, const struct command *command)
{
	if (rules->count == MOST_TRIGGER_RULES) {
		cli_usage_error(command, "there can be at most %d triggers", MOST_TRIGGER_RULES);
		return false;
	}
	return trigger_rule_parse(optarg, &rules->rules[rules->count++]) ||
	       refuse(command, "--trigger", TRIGGER_RULE_SYNTAX " (in quotes, because of the >)");
}

bool check_recorder_name(const struct command *command, const char *name)
{
	if (!is_recorder_name(name))
		cli_usage_error(command,
				"--name needs up to %d letters, digits and _.- signs, not '%s'",
				LONGEST_RECORDER_NAME, name);
	return is_recorder_name(name);
}

bool flight_request_option(struct flight_request *request, const struct command *command,
			   int option)
{
	struct flight_options *options = &request->options;

	request->is_wanted = true;
	switch (option) {
	case OPTION_RING_SIZE:
		return take_count(command, "--ring-size", MEGABYTE, &options->ring_bytes);
	case OPTION_TRIGGER:
		return take_rule(&request->rules, command);
	case OPTION_TRIGGER_FRAMES:
		return frame_source_parse(optarg, &request->rules.frames) ||
		       refuse(command, "--frames", FRAME_SOURCE_SYNTAX);
	case OPTION_BEFORE:
		return take_time(command, "--before", &options->before);
	case OPTION_AFTER:
		return take_time(command, "--after", &options->after);
	case OPTION_COOLDOWN:
		return take_time(command, "--cooldown", &options->cooldown);
	case OPTION_MAX_SNAPSHOTS:
		return take_count(command, "--max-snapshots", 1, &options->most_snapshots);
	case OPTION_NAME:
		request->name = optarg;
		return check_recorder_name(command, optarg);
	default:
		return true;
	}
}

void flight_request_complete(struct flight_request *request)
{
	trigger_watch_init(&request->watch, &request->rules);
}

void flight_request_finish(struct flight_request *request)
{
	trigger_watch_finish(&request->watch);
}
