#include "cli/cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/choices.h"
#include "cli/help.h"
#include "common/escape.h"
#include "common/suggest.h"

static void say(const char *format, va_list args) __attribute__((format(printf, 1, 0)));

static void say(const char *format, va_list args)
{
	struct error ignored = { 0 };
	struct buffer line;
	char message[2048];

	vsnprintf(message, sizeof(message), format, args);
	buffer_init_fd(&line, STDERR_FILENO, "standard error", &ignored);
	buffer_put(&line, TEXT("tracemark: "));
	escape_terminal(&line, text_of(message));
	buffer_put_char(&line, '\n');
	buffer_flush(&line);
	buffer_finish(&line);
}

void cli_say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
}

int cli_fail(const struct error *error)
{
	cli_say("%s", error->message);
	return STATUS_FAILED;
}

int cli_usage_error(const struct command *command, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	fprintf(stderr, "Try 'tracemark %s%s--help'.\n", command ? command->name : "",
		command ? " " : "");
	return STATUS_USAGE;
}

static bool takes_choice(const struct help_option *option, const char *word)
{
	const struct choices *choices = choices_within(option->description);

	for (size_t i = 0; choices && choices->name(i); i++)
		if (strcmp(choices->name(i), word) == 0)
			return true;
	return false;
}

/* Dashes do not count, so that -json finds --json. --csv finds --format csv. */
static int refuse_option(const struct command *command, struct text shown, const char *word)
{
	struct suggestion suggestion = { 0 };
	char name[64];

	word += strspn(word, "-");
	snprintf(name, sizeof(name), "--%.*s", (int)strcspn(word, "="), word);
	suggestion.typed = text_of(name);
	for (struct help_options all = help_options_of(command); help_options_next(&all);) {
		if (takes_choice(&all.option, word))
			return cli_usage_error(command,
					       "unknown option %.*s (did you mean '%.*s %s'?)",
					       TEXT_ARGS(shown), TEXT_ARGS(all.option.name), word);
		suggestion_consider(&suggestion, all.option.name);
	}
	suggestion_consider(&suggestion, TEXT("--help"));
	return cli_usage_error(command, "unknown option %.*s%s", TEXT_ARGS(shown), suggestion.hint);
}

int cli_other_option(const struct command *command, int option, char *const *argv)
{
	const char *word = argv[optind - 1], *next = argv[optind];
	/* getopt_long() stays on a word of short options until it has read them all. */
	const bool is_unfinished = next && next[0] == '-' && next[1] == optopt;

	if (option == 'h') {
		help_print(command);
		return STATUS_DONE;
	}
	if (option == ':')
		return cli_usage_error(command, "%s needs a value", word);
	if (!optopt || (strncmp(word, "--", 2) == 0 && strchr(word, '=') && !is_unfinished))
		return refuse_option(command, text_of(word), word);
	return refuse_option(command, (struct text){ (char[]){ '-', (char)optopt }, 2 },
			     is_unfinished ? next : "");
}
