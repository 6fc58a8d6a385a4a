#include "cli/options.h"

#include <assert.h>
#include <getopt.h>
#include <stdio.h>

#include "cli/help.h"
#include "common/memory.h"
#include "common/suggest.h"

/* What getopt_long() returns for an operand, and for the first row if it has no letter. */
#define OPERAND_CODE 1
#define FIRST_ROW_CODE 256

struct getopt_tables {
	struct option names[MOST_OPTIONS + 2];
	char letters[3 * MOST_OPTIONS + sizeof("+:h")];
};

int take_flag(const struct argument *argument)
{
	*(bool *)argument->field = true;
	return GO_ON;
}

int take_string(const struct argument *argument)
{
	*(const char **)argument->field = argument->value;
	return GO_ON;
}

int argument_refuse(const struct argument *argument, const char *wanted)
{
	const struct option_row *row = argument->option;
	const char letter[] = { row->letter, '\0' };

	return cli_usage_error(argument->command, "%s%s needs %s, not '%s'", *letter ? "-" : "--",
			       *letter ? letter : row->name, wanted, argument->value);
}

/* NOLINTNEXTLINE(misc-no-recursion): the tables are constant, and none includes itself */
static void add_rows(struct option_list *list, const struct option_row *row, size_t offset,
		     enum option_visibility visibility)
{
	for (; row && (row->name || row->included); row++) {
		const struct listed_option option = { row, offset,
						      MAX(visibility, row->visibility) };

		assert(list->count < MOST_OPTIONS);
		if (row->included)
			add_rows(list, row->included, offset + row->offset, option.visibility);
		else
			list->items[list->count++] = option;
	}
}

void option_list_init(struct option_list *list, const struct command *command)
{
	list->count = 0;
	add_rows(list, command->options, 0, OPTION_LISTED);
}

static int code_of(const struct option_list *list, size_t index)
{
	const char letter = list->items[index].row->letter;

	return letter ? letter : FIRST_ROW_CODE + (int)index;
}

static bool is_spelled_out(const char *name, char *const *argv)
{
	for (; *argv; argv++) {
		struct text word = { *argv, strcspn(*argv, "=") };

		if (text_take(&word, TEXT("--")) && text_equals(word, text_of(name)))
			return true;
	}
	return false;
}

/* `tables` starts zeroed. */
static void fill_getopt_tables(struct getopt_tables *tables, const struct command *command,
			       const struct option_list *list, char *const *argv)
{
	const char *order = command->operands == OPERANDS_COMMAND ? "+"
			    : command->take_operand		  ? "-"
								  : "";
	char *letters = stpcpy(stpcpy(tables->letters, order), ":h");
	struct option *name = tables->names;

	*name++ = (struct option){ "help", no_argument, NULL, 'h' };
	for (size_t i = 0; i < list->count; i++) {
		const struct option_row *row = list->items[i].row;
		const int has_value = row->is_value_optional ? optional_argument
				      : row->value	     ? required_argument
							     : no_argument;

		if (!row->needs_whole_name || is_spelled_out(row->name, argv))
			*name++ = (struct option){ row->name, has_value, NULL, code_of(list, i) };
		if (row->letter) {
			*letters++ = row->letter;
			letters = stpcpy(letters, row->is_value_optional ? "::"
						  : row->value		 ? ":"
									 : "");
		}
	}
}

/* Dashes do not count, so that -json finds --json. --csv finds --format csv. */
static int refuse_option(const struct command *command, const struct option_list *list,
			 struct text shown, const char *word)
{
	struct suggestion suggestion = { 0 };
	char typed[64], name[64];

	word += strspn(word, "-");
	snprintf(typed, sizeof(typed), "--%.*s", (int)strcspn(word, "="), word);
	suggestion.typed = text_of(typed);
	for (size_t i = 0; i < list->count; i++) {
		const struct option_row *row = list->items[i].row;

		if (list->items[i].visibility == OPTION_HIDDEN)
			continue;
		snprintf(name, sizeof(name), "--%s", row->name);
		if (row->choices && choices_include(row->choices, word))
			return cli_usage_error(command,
					       "unknown option %.*s (did you mean '%s %s'?)",
					       TEXT_ARGS(shown), name, word);
		if (row->letter)
			suggestion_consider(&suggestion,
					    (struct text){ (char[]){ '-', row->letter }, 2 });
		suggestion_consider(&suggestion, text_of(name));
	}
	suggestion_consider(&suggestion, TEXT("--help"));
	return cli_usage_error(command, "unknown option %.*s%s", TEXT_ARGS(shown), suggestion.hint);
}

static int refuse_mistake(const struct command *command, const struct option_list *list, int code,
			  char *const *argv)
{
	const char *word = argv[optind - 1], *next = argv[optind];
	/* getopt_long() stays on a word of short options until it has read them all. */
	const bool is_unfinished = next && next[0] == '-' && next[1] == optopt;

	if (code == ':')
		return cli_usage_error(command, "%s needs a value", word);
	if (!optopt || (strncmp(word, "--", 2) == 0 && strchr(word, '=') && !is_unfinished))
		return refuse_option(command, list, text_of(word), word);
	return refuse_option(command, list, (struct text){ (char[]){ '-', (char)optopt }, 2 },
			     is_unfinished ? next : "");
}

static int take_code(const struct command *command, const struct option_list *list, int code,
		     void *request, char *const *argv)
{
	if (code == 'h') {
		help_print(command);
		return STATUS_DONE;
	}
	if (code == OPERAND_CODE)
		return command->take_operand(request, optarg);
	for (size_t i = 0; i < list->count; i++) {
		const struct option_row *row = list->items[i].row;

		if (code == code_of(list, i)) {
			char *part = (char *)request + list->items[i].request_offset;

			return row->take(&(struct argument){ command, row, optarg, part,
							     part + row->offset });
		}
	}
	return refuse_mistake(command, list, code, argv);
}

int options_parse(const struct command *command, void *request, int argc, char **argv)
{
	struct getopt_tables tables = { 0 };
	struct option_list list;
	int status = GO_ON, code;

	option_list_init(&list, command);
	fill_getopt_tables(&tables, command, &list, argv);
	while (status == GO_ON &&
	       (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1)
		status = take_code(command, &list, code, request, argv);
	while (status == GO_ON && command->take_operand && optind < argc)
		status = command->take_operand(request, argv[optind++]);
	return status;
}
