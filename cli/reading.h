/* What the commands that read a trace share: its name, the filters, and warnings. */
#pragma once

#include "cli/options.h"
#include "cli/symbol_folders.h"
#include "common/file.h"
#include "exporters/exporter.h"

/* What --frames completes. */
#define FRAME_SOURCE_WORDS WORDS("marks", "set:", "presents", "zone:", "span:", "message:", "flips")

#define ROWS_ON_A_TERMINAL 25

struct reading {
	const struct command *command;
	struct export_request request;
	const char *member;
	struct symbol_folders symbols;
	struct stat source; /* of the trace; what comes through a pipe counts as private */
	bool is_strict, hides_progress;
	struct error error;
	const char *label; /* of the trace, for its warnings where there are several; or NULL */
};

/* Tables that fill a struct reading. */
extern const struct option_row window_options[];  /* --from and --to */
extern const struct option_row filter_options[];  /* those, --whole-file and --pid */
extern const struct option_row zone_options[];	  /* --zone */
extern const struct option_row input_options[];	  /* --member and --strict */
extern const struct option_row symbol_options[];  /* --symbols */
extern const struct option_row frame_options[];	  /* --frames and --budget */
extern const struct option_row reading_options[]; /* all of them */

void reading_init(struct reading *reading, const struct command *command);
/* These three return GO_ON, or the status to exit with. */
int reading_take_frames(struct reading *reading, const char *source);
/* Opens the one operand that options_parse() left. */
int reading_open(struct reading *reading, int argc, char *const *argv);
int reading_open_path(struct reading *reading, const char *path);
/* False if anything has failed, or now fails because standard output is the trace. */
bool reading_may_print(struct reading *reading);
/* To a file that appears only when complete, or for NULL to standard output. */
void reading_write(struct reading *reading, const char *path, export_writer *write);
/* Like output_file_open(), but refuses the trace itself. */
bool reading_open_output(struct reading *reading, struct output_file *file, const char *path);
/* Prints the warnings and any error, closes the trace, and returns the exit status. */
int reading_close(struct reading *reading);
