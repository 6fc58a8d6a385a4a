/*
 * A command's help text is also the source of its manual page, completions and suggestions. It has
 * "Usage:" lines, prose, options, and "Example:" with commands under it. An option's line is
 *
 *	"  -o, --output FILE  what it does\n"
 *
 * with two spaces or more before the description, which may go on in lines that are indented
 * further. A placeholder from cli/choices.c, such as {tables}, becomes that list.
 */
#pragma once

#include "cli/cli.h"
#include "common/text.h"

void help_print(const struct command *command);

struct help_option {
	struct text name;  /* with its dashes */
	struct text value; /* such as FILE; empty unless one is required */
	struct text description;
};

struct help_options {
	struct help_option option;
	struct text names, lines; /* that are left */
};

struct help_options help_options_of(const struct command *command);
/* Moves `option` to the next short or long name. */
bool help_options_next(struct help_options *options);
