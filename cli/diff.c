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
	struct measures changes;
	struct measures values; /* of the new side, as `report` has them, for rules on values */
	bool as_json, shows_all, uses_wall_time;
};

static int add_file(struct diff *diff, const char *path, enum side side)
{
	struct run_file *file = array_push(&diff->files, &diff->options.error);

	if (!file)
		return cli_fail(&diff->options.error);
	*file = (struct run_file){ path, side };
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

static int parse_options(struct diff *diff, int argc, char **argv)
{
	enum {
		FILE_NAME = 1,
		OPTION_OLD = FIRST_OWN_OPTION,
		OPTION_NEW,
		OPTION_FAIL_IF,
		OPTION_WALL_TIME,
		OPTION_JSON,
		OPTION_ALL
	};
	static const struct option options[] = {
		{ "old", required_argument, NULL, OPTION_OLD },
		{ "new", required_argument, NULL, OPTION_NEW },
		{ "fail-if", required_argument, NULL, OPTION_FAIL_IF },
		{ "wall-time", no_argument, NULL, OPTION_WALL_TIME },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "all", no_argument, NULL, OPTION_ALL },
		READING_OPTIONS,
		{ 0 },
	};
	enum side side = SIDES;
	int status = GO_ON, option;

	while (status == GO_ON && (option = getopt_long(argc, argv, "-:h", options, NULL)) != -1) {
		if (option == OPTION_OLD || option == OPTION_NEW)
			side = option == OPTION_OLD ? SIDE_OLD : SIDE_NEW;
		if (option == FILE_NAME || option == OPTION_OLD || option == OPTION_NEW)
			status = add_file(diff, optarg, side);
		else if (option == OPTION_FAIL_IF)
			status = fail_if_add(&diff->rules, &diff_command, optarg, true);
		else if (option == OPTION_WALL_TIME)
			diff->uses_wall_time = true;
		else if (option == OPTION_JSON)
			diff->as_json = true;
		else if (option == OPTION_ALL)
			diff->shows_all = true;
		else
			status = reading_option(&diff->options, option, argv);
	}
	while (status == GO_ON && optind < argc)
		status = add_file(diff, argv[optind++], side);
	return status == GO_ON ? assign_sides(diff) : status;
}

static int measure(struct diff *diff, const struct run_file *file)
{
	struct reading reading = diff->options;
	const struct export_request *request = &reading.request;
	struct run_request run = { file->path, NULL, &request->filter, ALL_KINDS,
				   !diff->uses_wall_time };
	struct run *changes, *values = NULL;
	struct frames frames = { 0 };
	int status = reading_open_path(&reading, file->path);

	if (status != GO_ON)
		return status;
	reading.label = file->path;
	reading.request.frames.unfinished_beyond = diff->rules.longest_frame;
	run.trace = request->trace;
	changes = measures_open_run(&diff->changes, file->side, &run, &reading.error);
	run.kinds = diff->rules.value_kinds;
	run.discounts_cpu_waits = false;
	if (run.kinds && file->side == SIDE_NEW)
		values = measures_open_run(&diff->values, SIDE_NEW, &run, &reading.error);
	/* The pass that finds the frames feeds both runs. */
	if (reading_may_print(&reading))
		frames_find(&frames, run.trace, run.filter, &request->frames, &reading.error);
	measures_close_run(changes, &frames);
	measures_close_run(values, &frames);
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

	machine_pace_prepare(&diff->changes, &error);
	buffer_init_fd(&out, STDOUT_FILENO, "standard output", &error);
	write_diff(&diff->changes, diff->as_json, all ? SIZE_MAX : ROWS_ON_A_TERMINAL, &out);
	buffer_flush(&out);
	buffer_finish(&out);
	passes = fail_if_check(&diff->rules, &diff->values, &diff->changes, &error);
	return error.failed ? cli_fail(&error) : passes ? STATUS_DONE : STATUS_RULE_FAILED;
}

static int run(int argc, char **argv)
{
	struct diff diff = { 0 };
	int status;

	reading_init(&diff.options, &diff_command);
	status = parse_options(&diff, argc, argv);
	/* The old side first, so that the new one says which set of frames is the main one. */
	for (enum side side = 0; side < SIDES; side++)
		for (size_t i = 0; status == GO_ON && i < diff.files.count; i++)
			if (diff.files.items[i].side == side)
				status = measure(&diff, &diff.files.items[i]);
	if (status == GO_ON)
		status = compare(&diff);
	measures_finish(&diff.changes);
	measures_finish(&diff.values);
	free(diff.files.items);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "say what changed between recordings",
	.help = "Usage: tracemark diff OLD NEW [OPTION]...\n"
		"       tracemark diff --old FILE... --new FILE... [OPTION]...\n"
		"Ranks what changed in frames, zones and GPU time, and tells change from noise.\n"
		"Several runs for each side make that surer.\n\n"
		"  --old FILE, --new FILE  this file and those after it are runs of that side\n" FAIL_IF_HELP
		"                          or, for a change, 'zone:*.mean>+10%' or 'p99>+2ms'\n"
		"  --wall-time             also count the time that threads waited for a CPU\n"
		"  --json                  print JSON\n"
		"  --all                   list every row, even on a terminal\n" FRAMES_HELP
			READING_HELP "\n"
		"Example:\n"
		"  tracemark diff --old main-*.dat --new branch-*.dat --fail-if 'zone:physics.mean>+10%'\n",
	.run = run,
};
