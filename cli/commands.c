#include "cli/commands.h"

#include <string.h>

#define LIST_COMMAND(name) &name##_command,
const struct command *const commands[] = { FOR_EACH_COMMAND(LIST_COMMAND) NULL };

const struct command *command_named(const char *name)
{
	const struct command *const *command = commands;

	while (*command && strcmp((*command)->name, name) != 0)
		command++;
	return *command;
}
