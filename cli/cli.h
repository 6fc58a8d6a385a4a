/* What the commands share: their table entry, exit statuses and messages. */
#pragma once

#include "common/error.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_RULE_FAILED = 3,
};

/* What the parsing functions return in place of an exit status, when all is well. */
#define GO_ON (-1)

/* What follows a command's options. */
enum operands {
	OPERANDS_WORDS, /* or nothing */
	OPERANDS_FILES,
	OPERANDS_COMMAND, /* another program's command line, whose options are its own */
};

struct command {
	const char *name;
	const char *summary;
	const char *usage;		  /* a line for each form */
	const char *description;	  /* one paragraph, which is wrapped when it is printed */
	const char *examples;		  /* a line for each */
	const struct option_row *options; /* see cli/options.h; NULL if it has only --help */
	enum operands operands;
	/* For operands whose place among the options matters; or NULL. Returns as options do. */
	int (*take_operand)(void *request, const char *operand);
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

/* Prints "tracemark: " and one line on standard error, with control codes spelled out. */
void cli_say(const char *format, ...) PRINTF_LIKE(1);
/* Prints the error and returns STATUS_FAILED. */
int cli_fail(const struct error *error);
/* Prints the complaint and where help is, and returns STATUS_USAGE. */
int cli_usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2);
