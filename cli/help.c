#include "cli/help.h"

#include <stdio.h>

#include "cli/choices.h"

#define DEEPEST_OPTION 6 /* where a long name stands beside no short one */
#define LIST_WIDTH 88

static size_t indentation(struct text line)
{
	size_t count = 0;

	while (count < line.length && line.data[count] == ' ')
		count++;
	return count;
}

/* The part of an option's line from the gap after its names. */
static struct text after_names(struct text line)
{
	const char *gap = text_find(text_skip(line, indentation(line)), TEXT("  "));

	return text_between(gap ? gap : text_end(line), text_end(line));
}

static bool is_option_line(struct text line)
{
	const size_t depth = indentation(line);

	return depth && depth <= DEEPEST_OPTION &&
	       text_starts_with(text_skip(line, depth), TEXT("-"));
}

static void print_with_list(struct text line, const struct choices *choices)
{
	const char *place = text_find(line, text_of(choices->placeholder)), *name;
	const struct text described = is_option_line(line) ? after_names(line) : line;
	const int margin = (int)(text_trim(described).data - line.data);
	int column = printf("%.*s", TEXT_ARGS(text_between(line.data, place)));

	for (size_t i = 0; (name = choices->name(i)); i++) {
		if (i)
			column += printf("%s", choices->name(i + 1) ? "," : " or");
		if (i && column + (int)strlen(name) >= LIST_WIDTH)
			column = printf("\n%*s", margin, "") - 1;
		else if (i)
			column += printf(" ");
		column += printf("%s", name);
	}
	printf("%.*s\n",
	       TEXT_ARGS(text_between(place + strlen(choices->placeholder), text_end(line))));
}

void help_print(const struct command *command)
{
	struct text line;

	for (struct text rest = text_of(command->help); text_take_line(&rest, &line);) {
		const struct choices *choices = choices_within(line);

		if (choices)
			print_with_list(line, choices);
		else
			printf("%.*s\n", TEXT_ARGS(line));
	}
}

struct help_options help_options_of(const struct command *command)
{
	const struct command *source = command->options_of ? command->options_of : command;

	return (struct help_options){ .lines = text_of(source->help) };
}

static bool take_option_lines(struct help_options *options)
{
	struct text line, rest;

	do {
		if (!text_take_line(&options->lines, &line))
			return false;
	} while (!is_option_line(line));
	rest = after_names(line);
	options->names = text_trim(text_between(line.data, rest.data));
	while (indentation(options->lines) > DEEPEST_OPTION)
		text_take_line(&options->lines, &line);
	options->option.description = text_trim(text_between(rest.data, text_end(line)));
	return true;
}

bool help_options_next(struct help_options *options)
{
	struct help_option *option = &options->option;
	struct text rest;

	if (!options->names.length && !take_option_lines(options))
		return false;
	rest = options->names;
	option->name = (struct text){ rest.data, strcspn(rest.data, " ,[\n") };
	/* A short name shares the value of the long one after it. */
	option->value = text_skip(rest, option->name.length);
	if (text_take(&option->value, TEXT(", ")))
		option->value = text_skip(option->value, strcspn(option->value.data, " \n"));
	if (text_take(&option->value, TEXT(" ")))
		option->value.length = strcspn(option->value.data, " ,\n");
	else
		option->value.length = 0;

	if (text_take_until(&options->names, ',', &rest))
		options->names = text_trim(options->names);
	else
		options->names.length = 0;
	return true;
}
