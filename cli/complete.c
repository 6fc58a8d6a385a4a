#include "cli/complete.h"

#include <stdio.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "recorder/kernel/events.h"

static void print_commands(void)
{
	for (const struct command *const *command = commands; *command; command++)
		printf("%s\t%s\n", (*command)->name, (*command)->summary);
}

static void print_options(const struct option_list *list)
{
	puts("words\n--help\tlist the options, with examples");
	for (size_t i = 0; i < list->count; i++) {
		const struct option_row *row = list->items[i].row;
		int clause;

		if (list->items[i].visibility == OPTION_HIDDEN)
			continue;
		clause = (int)strcspn(row->help, ";");
		if (row->letter)
			printf("-%c\t%.*s\n", row->letter, clause, row->help);
		printf("--%s\t%.*s\n", row->name, clause, row->help);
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

static const char *kind_of_value(const char *value)
{
	if (strcmp(value, "FILE") == 0 || strcmp(value, "OUT") == 0)
		return "files";
	if (strcmp(value, "FOLDER") == 0)
		return "folders";
	return strcmp(value, "PID") == 0 ? "pids" : "words";
}

/* The value begins at `typed`, within `word`. */
static void print_values(const struct option_row *row, const char *word, const char *typed)
{
	const char *comma = strcmp(row->value, "LIST") == 0 ? strrchr(typed, ',') : NULL;
	const struct text before = text_between(word, comma ? comma + 1 : typed);

	puts(kind_of_value(row->value));
	for (size_t i = 0; row->choices && row->choices->name(i); i++)
		printf("%.*s%s\n", TEXT_ARGS(before), row->choices->name(i));
	for (size_t i = 0; row->words && row->words[i]; i++)
		printf("%.*s%s\n", TEXT_ARGS(before), row->words[i]);
	if (strcmp(row->value, "EVENT") == 0)
		print_kernel_events(before, typed);
}

/* NULL unless the word names an option that needs a value. */
static const struct option_row *option_with_value(const struct option_list *list, struct text word)
{
	const bool is_long = text_take(&word, TEXT("--"));

	if (!is_long && !text_take(&word, TEXT("-")))
		return NULL;
	for (size_t i = 0; i < list->count; i++) {
		const struct option_row *row = list->items[i].row;

		if (text_equals(word,
				is_long ? text_of(row->name) : (struct text){ &row->letter, 1 }))
			return row->value && !row->is_value_optional ? row : NULL;
	}
	return NULL;
}

static void print_arguments(const struct command *command, int count, char *const *words)
{
	const bool runs_command = command->operands == OPERANDS_COMMAND;
	const char *last = words[count - 1], *equals = strchr(last, '=');
	bool takes_options = true;
	const struct option_row *row;
	struct option_list list;
	int at = 1;

	option_list_init(&list, command);
	for (; at < count - 1 && takes_options; at++) {
		if (runs_command && *words[at] != '-')
			break;
		takes_options = strcmp(words[at], "--") != 0;
		row = option_with_value(&list, text_of(words[at]));
		if (row && ++at == count - 1) {
			print_values(row, last, last);
			return;
		}
	}
	if (runs_command && (!takes_options || (*words[at] && *words[at] != '-')))
		printf("command %d\n", at + 1);
	else if (command->operands == OPERANDS_FILES && (!takes_options || *last != '-'))
		puts("files");
	else if (equals && (row = option_with_value(&list, text_between(last, equals))))
		print_values(row, last, equals + 1);
	else
		print_options(&list);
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
