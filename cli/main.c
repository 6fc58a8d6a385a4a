#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/complete.h"
#include "cli/help.h"
#include "common/suggest.h"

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
	      "  tracemark export game.dat -o game.pftrace # opens in Perfetto\n\n"
	      "'tracemark COMMAND --help' lists a command's options; 'man tracemark' has them all.\n",
	      stream);
}

static int refuse_command(const char *word)
{
	struct suggestion suggestion = { .typed = text_of(word) };

	for (const struct command *const *command = commands; *command; command++)
		suggestion_consider(&suggestion, text_of((*command)->name));
	suggestion_consider(&suggestion, TEXT("help"));
	suggestion_consider(&suggestion, TEXT("--help"));
	suggestion_consider(&suggestion, TEXT("--version"));
	return cli_usage_error(NULL, "unknown command '%s'%s", word, suggestion.hint);
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
}

/* `topic` may be NULL. */
static int help(const char *topic)
{
	const struct command *command = topic ? command_named(topic) : NULL;

	if (topic && !command && !asks_for_help(topic))
		return refuse_command(topic);
	if (command)
		help_print(command);
	else
		print_help(stdout);
	return STATUS_DONE;
}

static int dispatch(int argc, char **argv)
{
	const struct command *command;

	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (asks_for_help(argv[1]))
		return help(argv[2]);
	if (!strcmp(argv[1], "--complete")) {
		print_completions(argc - 2, argv + 2);
		return STATUS_DONE;
	}
	if (!strcmp(argv[1], "--manual")) {
		help_print_manual();
		return STATUS_DONE;
	}
	if (!strcmp(argv[1], "--version")) {
		puts(PACKAGE_STRING);
		return STATUS_DONE;
	}
	command = command_named(argv[1]);
	return command ? command->run(argc - 1, argv + 1) : refuse_command(argv[1]);
}

/* A file that passes `ulimit -f` then gives an error. Unlike SIG_IGN, a command does not inherit
 * this. */
static void do_nothing(int signal)
{
	(void)signal;
}

int main(int argc, char **argv)
{
	struct error error = { 0 };
	struct sigaction before;
	int status;

	if (sigaction(SIGXFSZ, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
		signal(SIGXFSZ, do_nothing);
	status = dispatch(argc, argv);

	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	error_set_errno(&error, "cannot write standard output");
	return cli_fail(&error);
}
