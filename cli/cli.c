#include "cli/cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "common/escape.h"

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
