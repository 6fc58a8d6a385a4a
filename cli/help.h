/* Describes the commands, from their tables. */
#pragma once

#include "cli/cli.h"

void help_print(const struct command *command);
/* `tracemark --manual`: every command's part of the manual page, in Markdown. */
void help_print_manual(void);
