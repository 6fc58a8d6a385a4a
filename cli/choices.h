/* The names that an option takes from a table, for help, completion and complaints. */
#pragma once

#include "cli/cli.h"
#include "common/text.h"

struct choices {
	const char *noun;
	const char *(*name)(size_t index); /* NULL past the last */
};

extern const struct choices format_choices, table_choices, sample_event_choices;

bool choices_include(const struct choices *choices, const char *name);
/* Says that `typed` is none of them, which is nearest, and what they are. Returns STATUS_USAGE. */
int choices_refuse(const struct choices *choices, const struct command *command, struct text typed);
