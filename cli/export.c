#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/reading.h"
#include "exporters/tables/csv.h"

struct export
{
	struct reading reading;
	const struct exporter *exporter;
	const char *format; /* or NULL */
	const char *output; /* NULL for standard output */
};

struct table_file {
	char *path;
	struct output_file file;
	struct buffer out;
};

static void open_table(struct export *export, const char *table, struct table_file *file)
{
	if (asprintf(&file->path, "%s/%s.csv", export->output, table) < 0) {
		file->path = NULL;
		error_no_memory(&export->reading.error);
	} else if (reading_open_output(&export->reading, &file->file, file->path)) {
		buffer_init_fd(&file->out, file->file.fd, file->path, &export->reading.error);
	}
}

/*
 * One file for the table that was asked for, or for each. None appears until all are complete, lest
 * a failure leave the tables of two traces together.
 */
static void write_folder(struct export *export)
{
	struct error *error = &export->reading.error;
	const char *only = export->reading.request.table;
	struct csv_target *targets;
	struct table_file *files;
	size_t count = 1;

	while (!only && csv_table_name(count))
		count++;
	targets = allocate(count, sizeof(*targets), error);
	files = allocate(count, sizeof(*files), error);
	if (mkdir(export->output, 0777) != 0 && errno != EEXIST)
		error_set_errno(error, "cannot create %s", export->output);
	for (size_t i = 0; i < count && !error->failed; i++) {
		targets[i] = (struct csv_target){ only ? only : csv_table_name(i), &files[i].out };
		open_table(export, targets[i].table, &files[i]);
	}
	if (!error->failed)
		csv_write_tables(&export->reading.request, targets, count, error);
	for (size_t i = 0; i < count && !error->failed; i++)
		buffer_flush(&files[i].out);
	for (size_t i = 0; files && i < count; i++) {
		if (!error->failed)
			output_file_commit(&files[i].file, error);
		output_file_finish(&files[i].file);
		buffer_finish(&files[i].out);
		free(files[i].path);
	}
	free(files);
	free(targets);
}

static bool names_folder(const char *path)
{
	struct stat status;

	return path && *path &&
	       (path[strlen(path) - 1] == '/' ||
		(stat(path, &status) == 0 && S_ISDIR(status.st_mode)));
}

/* JSON is the default, but not under a name that promises something else. */
static int check_ending(const char *ending)
{
	static const char *const packed[] = { ".gz", ".xz", ".zst", ".bz2", ".zip" };

	if (strcasecmp(ending, ".html") == 0)
		return cli_usage_error(&export_command, "a page comes from 'report --html'");
	for (size_t i = 0; i < ARRAY_SIZE(packed); i++)
		if (strcasecmp(ending, packed[i]) == 0)
			return cli_usage_error(
				&export_command,
				"export does not compress; pipe it into gzip or the like");
	return GO_ON;
}

static int choose_exporter(struct export *export)
{
	const char *format = export->format;
	const struct export_request *request = &export->reading.request;
	const char *ending = export->output ? strrchr(export->output, '.') : NULL;
	const bool tabular = request->table || request->sort || names_folder(export->output);

	if (!format && ending && !names_folder(export->output) && check_ending(ending) != GO_ON)
		return STATUS_USAGE;
	if (format)
		export->exporter = exporter_named(format);
	else if (!ending || names_folder(export->output) ||
		 !(export->exporter = exporter_for_ending(ending + 1)))
		export->exporter = request->table || names_folder(export->output) ? &csv_exporter
										  : &json_exporter;

	if (!export->exporter)
		return choices_refuse(&format_choices, &export_command, text_of(format));
	if (tabular && export->exporter != &csv_exporter)
		return cli_usage_error(
			&export_command,
			"--table, --sort and a folder as output go with --format csv");
	if (export->exporter == &perfetto_exporter && !export->output && isatty(STDOUT_FILENO))
		return cli_usage_error(&export_command,
				       "Perfetto's format is not text; name a file with -o");
	if (request->event && export->exporter != &folded_exporter)
		return cli_usage_error(&export_command, "--event goes with --format folded");
	if (request->table && !choices_include(&table_choices, request->table))
		return choices_refuse(&table_choices, &export_command, text_of(request->table));
	return GO_ON;
}

static int take_output(const struct argument *argument)
{
	struct export *export = argument->request;

	export->output = strcmp(argument->value, "-") == 0 ? NULL : argument->value;
	return GO_ON;
}

static const struct option_row options[] = {
	{ "output", 'o', "OUT", "a file, or a folder for every table; standard output by default",
	  .take = take_output },
	{ "format", 0, "FORMAT", "what to write; unless OUT's ending says, the first of these",
	  STORES(struct export, format), .choices = &format_choices },
	{ "table", 0, "NAME", "which CSV table; by default the first of these",
	  STORES(struct export, reading.request.table), .choices = &table_choices },
	{ "event", 0, "NAME", "whose stacks to fold, such as wait; by default CPU time",
	  STORES(struct export, reading.request.event) },
	{ "sort", 0, NULL, "order the rows by their start",
	  SETS(struct export, reading.request.sort) },
	{ INCLUDES(reading_options, struct export, reading) },
	{ 0 },
};

static int run(int argc, char **argv)
{
	struct export export = { 0 };
	int status;

	reading_init(&export.reading, &export_command);
	status = options_parse(&export_command, &export, argc, argv);
	if (status == GO_ON)
		status = choose_exporter(&export);
	export.reading.hides_progress = !export.output && isatty(STDOUT_FILENO);
	if (status == GO_ON)
		status = reading_open(&export.reading, argc, argv);
	if (status != GO_ON)
		return status;

	if (export.exporter == &folded_exporter &&
	    !trace_facts(export.reading.request.trace)->samples)
		cli_say("there are no stack samples to fold; 'tracemark record --sample' takes them");
	if (export.exporter == &json_exporter && trace_facts(export.reading.request.trace)->samples)
		cli_say("JSON has no place for the stack samples; -o NAME.pftrace has them for "
			"Perfetto, and --format folded for other viewers");
	if (names_folder(export.output)) {
		write_folder(&export);
	} else {
		if (!export.reading.request.table)
			export.reading.request.table = csv_table_name(0);
		reading_write(&export.reading, export.output, export.exporter->write);
	}
	return reading_close(&export.reading);
}

const struct command export_command = {
	.name = "export",
	.summary = "write a trace's timelines for Perfetto, as JSON or CSV, or its stacks",
	.usage = "tracemark export FILE [OPTION]...",
	.description = "Writes Perfetto's own format, JSON for speedscope and Tracy, CSV tables, "
		       "or stacks for flame graphs.",
	.examples = "tracemark export trace.dat -o trace.pftrace    # open at ui.perfetto.dev\n"
		    "tracemark export trace.dat -o trace.json\n"
		    "tracemark export trace.dat --table sched --sort\n"
		    "tracemark export trace.dat --format folded --zone physics\n"
		    "tracemark export trace.dat -o tables/",
	.options = options,
	.operands = OPERANDS_FILES,
	.run = run,
};
