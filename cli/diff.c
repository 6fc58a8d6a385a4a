#include <unistd.h>

#include "analysis/compare/machine_pace.h"
#include "cli/commands.h"
#include "cli/fail_if.h"
#include "exporters/report/diff.h"

struct run_file {
	const char *path;
	enum side side; /* SIDES if no --old or --new came before it */
};

struct diff {
	struct reading options; /* copied for each trace */
	struct fail_if rules;
	ARRAY(struct run_file) files;
	enum side side; /* of the next file */
	struct differences changes;
	struct tallies run_functions; /* for a whole run, in case some run has no frames */
	struct measures values; /* of the new side, as `report` has them, for rules on values */
	bool as_json, shows_all, uses_wall_time;
};

static int add_file(void *request, const char *path)
{
	struct diff *diff = request;
	struct run_file *file = array_push(&diff->files, &diff->options.error);

	if (!file)
		return cli_fail(&diff->options.error);
	*file = (struct run_file){ path, diff->side };
	return GO_ON;
}

static int assign_sides(struct diff *diff)
{
	size_t counts[SIDES + 1] = { 0 };

	for (size_t i = 0; i < diff->files.count; i++)
		counts[diff->files.items[i].side]++;
	if (diff->files.count == 2 && counts[SIDES] == 2) {
		diff->files.items[0].side = SIDE_OLD;
		diff->files.items[1].side = SIDE_NEW;
	} else if (counts[SIDES] || !counts[SIDE_OLD] || !counts[SIDE_NEW]) {
		return cli_usage_error(
			&diff_command,
			"name two traces, or several with --old FILE... --new FILE...");
	}
	return GO_ON;
}

static int take_old(const struct argument *argument)
{
	struct diff *diff = argument->request;

	diff->side = SIDE_OLD;
	return add_file(diff, argument->value);
}

static int take_new(const struct argument *argument)
{
	struct diff *diff = argument->request;

	diff->side = SIDE_NEW;
	return add_file(diff, argument->value);
}

static int take_rule(const struct argument *argument)
{
	struct diff *diff = argument->request;

	return fail_if_add(&diff->rules, argument->command, argument->value, true);
}

static const struct option_row options[] = {
	{ "old", 0, "FILE", "this file and those after it are runs of the old side",
	  .take = take_old },
	{ "new", 0, "FILE", "this file and those after it are runs of the new side",
	  .take = take_new },
	{ "fail-if", 0, "RULE", FAIL_IF_HELP " or, for a change, 'zone:*.mean>+10%' or 'p99>+2ms'",
	  .take = take_rule },
	{ "wall-time", 0, NULL, "also count the time that threads waited for a CPU",
	  SETS(struct diff, uses_wall_time) },
	{ "json", 0, NULL, "print JSON", SETS(struct diff, as_json) },
	{ "all", 0, NULL, "list every row, even on a terminal", SETS(struct diff, shows_all) },
	{ INCLUDES(frame_options, struct diff, options) },
	{ INCLUDES(filter_options, struct diff, options) },
	{ INCLUDES(zone_options, struct diff, options) },
	{ INCLUDES(input_options, struct diff, options) },
	{ INCLUDES(symbol_options, struct diff, options) },
	{ 0 },
};

static void ignore_frame(void *context, const struct frame *frame)
{
	(void)context;
	(void)frame;
}

/* Verdicts take another pass, which a run without late frames is spared. */
static void tally(struct diff *diff, enum side side, struct frames *frames,
		  struct profiles *profiles, struct error *error)
{
	const uint64_t count = frames->summaries.count ? frames->summaries.items[0].count : 0;
	bool has_hitches = false;

	for (size_t i = 0; i < frames->summaries.count; i++)
		has_hitches |= frames->summaries.items[i].lost > 0;
	if (has_hitches)
		frames_judge(frames, ignore_frame, NULL);
	tallies_add_hitches(&diff->changes.hitches, side, frames, error);
	profiles_settle(profiles);
	diff->changes.has_functions_per_frame &= count > 0;
	tallies_add_functions(&diff->changes.functions, side, profiles, MAX(count, 1), error);
	tallies_add_functions(&diff->run_functions, side, profiles, 1, error);
}

static int measure(struct diff *diff, const struct run_file *file)
{
	struct reading reading = diff->options;
	const struct export_request *request = &reading.request;
	struct run_request run = { file->path,
				   NULL,
				   &request->filter,
				   ALL_KINDS,
				   !diff->uses_wall_time,
				   diff->rules.percentiles };
	struct run *changes, *values = NULL;
	struct frames frames = { 0 };
	struct profiles profiles;
	int status = reading_open_path(&reading, file->path);

	if (status != GO_ON)
		return status;
	reading.label = file->path;
	reading.request.frames.unfinished_beyond = diff->rules.longest_frame;
	run.trace = request->trace;
	changes = measures_open_run(&diff->changes.measures, file->side, &run, &reading.error);
	run.kinds = diff->rules.value_kinds;
	run.discounts_cpu_waits = false;
	if (run.kinds && file->side == SIDE_NEW)
		values = measures_open_run(&diff->values, SIDE_NEW, &run, &reading.error);
	profiles_open(&profiles, run.trace, run.filter, PROFILE_FUNCTIONS, &reading.error);
	/* The pass that finds the frames feeds all of those. */
	if (reading_may_print(&reading))
		frames_find(&frames, run.trace, run.filter, &request->frames, &reading.error);
	measures_close_run(changes, &frames);
	measures_close_run(values, &frames);
	if (reading_may_print(&reading) && !reading.error.failed)
		tally(diff, file->side, &frames, &profiles, &reading.error);
	profiles_finish(&profiles);
	frames_finish(&frames);
	status = reading_close(&reading);
	return status == STATUS_DONE ? GO_ON : status;
}

static int compare(struct diff *diff)
{
	const bool all = diff->shows_all || diff->as_json || !isatty(STDOUT_FILENO);
	struct error error = { 0 };
	struct buffer out;
	bool passes;

	if (!diff->changes.has_functions_per_frame) {
		tallies_finish(&diff->changes.functions);
		diff->changes.functions = diff->run_functions;
		diff->run_functions = (struct tallies){ 0 };
	}
	machine_pace_prepare(&diff->changes.measures, &error);
	buffer_init_fd(&out, STDOUT_FILENO, "standard output", &error);
	write_diff(&diff->changes, diff->as_json, all ? SIZE_MAX : ROWS_ON_A_TERMINAL, &out);
	buffer_flush(&out);
	buffer_finish(&out);
	passes = fail_if_check(&diff->rules, &diff->values, &diff->changes.measures, &error);
	return error.failed ? cli_fail(&error) : passes ? STATUS_DONE : STATUS_RULE_FAILED;
}

static int run(int argc, char **argv)
{
	struct diff diff = { .side = SIDES, .changes.has_functions_per_frame = true };
	int status;

	reading_init(&diff.options, &diff_command);
	status = options_parse(&diff_command, &diff, argc, argv);
	if (status == GO_ON)
		status = assign_sides(&diff);
	/* The old side first, so that the new one says which set of frames is the main one. */
	for (enum side side = 0; side < SIDES; side++)
		for (size_t i = 0; status == GO_ON && i < diff.files.count; i++)
			if (diff.files.items[i].side == side)
				status = measure(&diff, &diff.files.items[i]);
	if (status == GO_ON)
		status = compare(&diff);
	measures_finish(&diff.changes.measures);
	tallies_finish(&diff.changes.hitches);
	tallies_finish(&diff.changes.functions);
	tallies_finish(&diff.run_functions);
	measures_finish(&diff.values);
	free(diff.files.items);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "say what changed between recordings",
	.usage = "tracemark diff OLD NEW [OPTION]...\n"
		 "tracemark diff --old FILE... --new FILE... [OPTION]...",
	.description =
		"Ranks what changed in frames, hitches, zones, functions and GPU time, and tells change from "
		"noise. Several runs for each side make that surer.",
	.examples =
		"tracemark diff --old main-*.dat --new branch-*.dat --fail-if 'zone:physics.mean>+10%'",
	.options = options,
	.operands = OPERANDS_FILES,
	.take_operand = add_file,
	.run = run,
};
