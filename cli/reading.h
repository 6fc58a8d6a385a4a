/* What the commands that read a trace share: its name, the filters, and warnings. */
#pragma once

#include "cli/cli.h"
#include "cli/symbol_folders.h"
#include "common/file.h"
#include "exporters/exporter.h"

enum reading_option {
	OPTION_FROM = 256,
	OPTION_TO,
	OPTION_PID,
	OPTION_ZONE,
	OPTION_FRAMES,
	OPTION_BUDGET,
	OPTION_MEMBER,
	OPTION_STRICT,
	OPTION_SYMBOLS,
	OPTION_WHOLE_FILE,
	FIRST_OWN_OPTION,
};

/* clang-format off */
#define READING_OPTIONS \
	{ "from", required_argument, NULL, OPTION_FROM }, \
	{ "to", required_argument, NULL, OPTION_TO }, \
	{ "pid", required_argument, NULL, OPTION_PID }, \
	{ "zone", required_argument, NULL, OPTION_ZONE }, \
	{ "frames", required_argument, NULL, OPTION_FRAMES }, \
	{ "budget", required_argument, NULL, OPTION_BUDGET }, \
	{ "member", required_argument, NULL, OPTION_MEMBER }, \
	{ "strict", no_argument, NULL, OPTION_STRICT }, \
	{ "symbols", required_argument, NULL, OPTION_SYMBOLS }, \
	{ "whole-file", no_argument, NULL, OPTION_WHOLE_FILE }, \
	{ "help", no_argument, NULL, 'h' }
/* clang-format on */

#define INPUT_HELP                                                                  \
	"  --member NAME           which trace to read, of several in an archive\n" \
	"  --strict                exit 3 if the trace is damaged, or gives any warning\n"

#define SYMBOLS_HELP "  --symbols FOLDER        name samples from the PDB and debug files there\n"

#define READING_HELP                                                                       \
	"  --from TIME, --to TIME  only what touches this part, counted from the start;\n" \
	"                          a time is 250us, 16.7ms or 2s\n"                        \
	"  --whole-file            read all of the file, which is also the default\n"      \
	"  --pid PID               only this process\n"                                    \
	"  --zone PATTERN          only zones with this name; * and ? are wildcards\n" SYMBOLS_HELP INPUT_HELP

#define FRAMES_HELP                                                                        \
	"  --frames SOURCE         marks, set:NAME, presents, zone:NAME, span:NAME,\n"     \
	"                          message:TEXT or flips; by default the best there is\n"  \
	"  --budget TIME           for one frame; by default the display's period where\n" \
	"                          frames follow it, else their median\n"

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

void reading_init(struct reading *reading, const struct command *command);
/* These three return GO_ON, or the status to exit with. */
int reading_option(struct reading *reading, int option, char *const *argv);
/* Opens the one argument that getopt_long() left. */
int reading_open(struct reading *reading, int argc, char *const *argv);
int reading_open_path(struct reading *reading, const char *path);
/* False if anything has failed, or now fails because standard output is the trace. */
bool reading_may_print(struct reading *reading);
/* To a file that appears only when complete, or for NULL to standard output. */
void reading_write(struct reading *reading, const char *path, export_writer *write);
/* The same, but the caller commits `file`, which starts zeroed, and finishes it. */
bool reading_write_file(struct reading *reading, struct output_file *file, const char *path,
			export_writer *write);
/* Prints the warnings and any error, closes the trace, and returns the exit status. */
int reading_close(struct reading *reading);
