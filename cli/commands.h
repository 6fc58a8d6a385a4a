/* Every command, in the order of `tracemark --help`. NAME_command is in cli/NAME.c or control.c. */
#pragma once

#include "cli/cli.h"

#define FOR_EACH_COMMAND(X) \
	X(why)              \
	X(record)           \
	X(recover)          \
	X(mark)             \
	X(start)            \
	X(snapshot)         \
	X(status)           \
	X(stop)             \
	X(info) X(report) X(frames) X(view) X(diff) X(export) X(share) X(symbolize) X(doctor)

#define DECLARE_COMMAND(name) extern const struct command name##_command;
FOR_EACH_COMMAND(DECLARE_COMMAND)

/* Ends with NULL. */
extern const struct command *const commands[];
/* NULL if there is none. */
const struct command *command_named(const char *name);
