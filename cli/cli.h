/* What the commands share: their table entry, exit statuses and messages. */
#pragma once

#include <getopt.h>

#include "common/error.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_RULE_FAILED = 3,
};

/* What the parsing functions return in place of an exit status, when all is well. */
#define GO_ON (-1)

struct command {
	const char *name;
	const char *summary;
	const char *help; /* in the form that cli/help.h gives */
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
	const struct command *options_of; /* whose help lists its options in full; or NULL */
};

/* Prints "tracemark: " and one line on standard error, with control codes spelled out. */
void cli_say(const char *format, ...) PRINTF_LIKE(1);
/* Prints the error and returns STATUS_FAILED. */
int cli_fail(const struct error *error);
/* Prints the complaint and where help is, and returns STATUS_USAGE. */
int cli_usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2);

/*
 * Answers what getopt_long() returned and the command has no case for: 'h', or a mistake.
 * The short options must begin with ':' (after any '+'). Returns the exit status.
 */
int cli_other_option(const struct command *command, int option, char *const *argv);
