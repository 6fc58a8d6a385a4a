#include <stdio.h>
#include <string.h>

#include "cli/commands.h"

#define LIST_COMMAND(name) &name##_command,
static const struct command *const commands[] = { FOR_EACH_COMMAND(LIST_COMMAND) NULL };

static void print_help(FILE *stream)
{
	fputs("Usage: tracemark COMMAND [OPTION]...\n"
	      "Records and explains frame, scheduler and GPU traces.\n\n",
	      stream);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(stream, "  %-10s %s\n", (*command)->name, (*command)->summary);
	fputs("\nExample:\n"
	      "  sudo tracemark record -o game.dat -- ./game\n"
	      "  tracemark report game.dat\n"
	      "  tracemark export game.dat -o game.json    # opens in Perfetto\n\n"
	      "'tracemark COMMAND --help' lists a command's options.\n",
	      stream);
}

static const struct command *find_command(const char *name)
{
	const struct command *const *command = commands;

	while (*command && strcmp((*command)->name, name) != 0)
		command++;
	return *command;
}

static int dispatch(int argc, char **argv)
{
	const struct command *command;

	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		command = argc > 2 ? find_command(argv[2]) : NULL;
		if (command)
			fputs(command->help, stdout);
		else
			print_help(stdout);
		return STATUS_DONE;
	}
	if (!strcmp(argv[1], "--version")) {
		puts(PACKAGE_STRING);
		return STATUS_DONE;
	}
	command = find_command(argv[1]);
	if (!command)
		return cli_usage_error(NULL, "unknown command '%s'", argv[1]);
	return command->run(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	const int status = dispatch(argc, argv);
	struct error error = { 0 };

	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	error_set_errno(&error, "cannot write standard output");
	return cli_fail(&error);
}
