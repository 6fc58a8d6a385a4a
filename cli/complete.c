#include "cli/complete.h"

#include <stdio.h>

#include "analysis/triggers/rules.h"
#include "cli/choices.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "recorder/events.h"

/* Lists in the form "a, b:NAME or c". What is in capitals is left to the user. */
static const struct {
	const char *option, *syntax;
} syntaxes[] = {
	{ "--frames", FRAME_SOURCE_SYNTAX },
	{ "--trigger", TRIGGER_RULE_SYNTAX },
	{ "--markers", "text or batch" },
	{ "--call-graph", "fp or dwarf" },
};

static void print_commands(void)
{
	for (const struct command *const *command = commands; *command; command++)
		printf("%s\t%s\n", (*command)->name, (*command)->summary);
}

/* Its first clause, on one line. */
static void print_description(struct text description)
{
	for (size_t i = 0; i < description.length && !strchr(";{", description.data[i]); i++)
		if (!is_space(description.data[i]))
			putchar(description.data[i]);
		else if (!is_space(description.data[i - 1]))
			putchar(' ');
}

static void print_options(const struct command *command)
{
	puts("words\n--help\tlist the options, with examples");
	for (struct help_options all = help_options_of(command); help_options_next(&all);) {
		printf("%.*s\t", TEXT_ARGS(all.option.name));
		print_description(all.option.description);
		putchar('\n');
	}
}

static void print_syntax(struct text before, const char *syntax)
{
	for (const char *word = syntax; *word; word += strspn(word, ", ")) {
		if (strncmp(word, "or ", 3) != 0)
			printf("%.*s%.*s\n", TEXT_ARGS(before),
			       (int)strspn(word, "abcdefghijklmnopqrstuvwxyz:>-"), word);
		word += strcspn(word, ", ");
	}
}

/* The systems alone, until one is typed. */
static void print_kernel_events(struct text before, const char *typed)
{
	struct event_list list = { 0 };
	struct error ignored = { 0 };

	event_list_read(&list, &ignored);
	for (size_t i = 0; i < list.events.count; i++) {
		const struct kernel_event *event = &list.events.items[i];

		if (strchr(typed, ':'))
			printf("%.*s%s:%s\n", TEXT_ARGS(before), event->system, event->name);
		else if (!i || strcmp(event[-1].system, event->system) != 0)
			printf("%.*s%s:\n", TEXT_ARGS(before), event->system);
	}
	event_list_finish(&list);
}

static const char *kind_of_value(struct text value)
{
	if (text_equals(value, TEXT("FILE")) || text_equals(value, TEXT("OUT")))
		return "files";
	if (text_equals(value, TEXT("FOLDER")))
		return "folders";
	return text_equals(value, TEXT("PID")) ? "pids" : "words";
}

/* The value begins at `typed`, within `word`. */
static void print_values(const struct help_option *option, const char *word, const char *typed)
{
	const struct choices *choices = choices_within(option->description);
	const char *comma = text_equals(option->value, TEXT("LIST")) ? strrchr(typed, ',') : NULL;
	const struct text before = text_between(word, comma ? comma + 1 : typed);

	puts(kind_of_value(option->value));
	for (size_t i = 0; choices && choices->name(i); i++)
		printf("%.*s%s\n", TEXT_ARGS(before), choices->name(i));
	for (size_t i = 0; i < ARRAY_SIZE(syntaxes); i++)
		if (text_equals(option->name, text_of(syntaxes[i].option)))
			print_syntax(before, syntaxes[i].syntax);
	if (text_equals(option->value, TEXT("EVENT")))
		print_kernel_events(before, typed);
}

static bool find_option_with_value(const struct command *command, struct text name,
				   struct help_option *found)
{
	for (struct help_options all = help_options_of(command); help_options_next(&all);) {
		*found = all.option;
		if (text_equals(found->name, name))
			return found->value.length;
	}
	return false;
}

static bool usage_has(const struct command *command, struct text word)
{
	return text_find((struct text){ command->help, strcspn(command->help, "\n") }, word);
}

static void print_arguments(const struct command *command, int count, char *const *words)
{
	const bool runs_command = usage_has(command, TEXT("COMMAND"));
	const bool takes_files =
		usage_has(command, TEXT("FILE")) || usage_has(command, TEXT("OLD"));
	const char *last = words[count - 1], *equals = strchr(last, '=');
	bool takes_options = true;
	struct help_option option;
	int at = 1;

	for (; at < count - 1 && takes_options; at++) {
		if (runs_command && *words[at] != '-')
			break;
		takes_options = strcmp(words[at], "--") != 0;
		if (find_option_with_value(command, text_of(words[at]), &option) &&
		    ++at == count - 1) {
			print_values(&option, last, last);
			return;
		}
	}
	if (runs_command && (!takes_options || (*words[at] && *words[at] != '-')))
		printf("command %d\n", at + 1);
	else if (takes_files && (!takes_options || *last != '-'))
		puts("files");
	else if (equals && find_option_with_value(command, text_between(last, equals), &option))
		print_values(&option, last, equals + 1);
	else
		print_options(command);
}

void print_completions(int count, char *const *words)
{
	const struct command *command = count > 1 ? command_named(words[0]) : NULL;

	if (command) {
		print_arguments(command, count, words);
		return;
	}
	puts("words");
	if (count == 1 && *words[0] == '-')
		puts("--help\tlist the commands\n--version\tprint the version");
	else if (count <= 1 || (count == 2 && strcmp(words[0], "help") == 0))
		print_commands();
}
