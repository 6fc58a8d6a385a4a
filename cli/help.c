#include "cli/help.h"

#include <stdio.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "common/memory.h"

#define LINE_WIDTH 88

struct label {
	char text[64];
};

struct description {
	char text[1024];
};

/* Such as "-o, --output FILE". */
static struct label label_of(const struct option_row *row)
{
	const char letter[] = { '-', row->letter, ',', ' ', '\0' };
	struct label label;

	snprintf(label.text, sizeof(label.text), "%s--%s%s%s%s", row->letter ? letter : "",
		 row->name,
		 row->is_value_optional ? "[="
		 : row->value		? " "
					: "",
		 row->value ? row->value : "", row->is_value_optional ? "]" : "");
	return label;
}

static struct description description_of(const struct option_row *row)
{
	struct description description;
	char *text = description.text;
	const char *name;

	snprintf(text, sizeof(description.text), "%s", row->help);
	for (size_t i = 0; row->choices && (name = row->choices->name(i)); i++)
		snprintf(text + strlen(text), sizeof(description.text) - strlen(text), "%s %s",
			 !i			     ? ":"
			 : row->choices->name(i + 1) ? ","
						     : " or",
			 name);
	return description;
}

/* The line already reaches the margin. */
static void print_wrapped(const char *text, int margin)
{
	for (int column = margin; *text; text += strspn(text, " ")) {
		const int length = (int)strcspn(text, " ");

		if (column > margin && column + 1 + length > LINE_WIDTH)
			column = printf("\n%*s", margin, "") - 1;
		column += printf("%s%.*s", column > margin ? " " : "", length, text);
		text += length;
	}
	putchar('\n');
}

static void print_lines(const char *lines, const char *first_prefix, const char *prefix)
{
	struct text line;

	for (struct text rest = text_of(lines); text_take_line(&rest, &line);)
		printf("%s%.*s\n", line.data == lines ? first_prefix : prefix, TEXT_ARGS(line));
}

static const char *examples_title(const struct command *command)
{
	return strchr(command->examples, '\n') ? "Examples:" : "Example:";
}

static void list_shown_options(struct option_list *list, const struct command *command)
{
	size_t count = 0;

	option_list_init(list, command);
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].visibility == OPTION_LISTED)
			list->items[count++] = list->items[i];
	list->count = count;
}

static void print_options(const struct option_list *list)
{
	int widest = 0, letter_width = 0;

	for (size_t i = 0; i < list->count; i++) {
		const struct option_row *row = list->items[i].row;
		const int own = row->letter ? (int)strlen("-o, ") : 0;

		letter_width = MAX(letter_width, own);
		widest = MAX(widest, (int)strlen(label_of(row).text) - own);
	}
	for (size_t i = 0; i < list->count; i++) {
		const struct option_row *row = list->items[i].row;
		const int indent = row->letter ? 0 : letter_width;
		const int margin = printf("  %*s%-*s  ", indent, "", letter_width + widest - indent,
					  label_of(row).text);

		print_wrapped(description_of(row).text, margin);
	}
}

void help_print(const struct command *command)
{
	struct option_list list;

	list_shown_options(&list, command);
	print_lines(command->usage, "Usage: ", "       ");
	print_wrapped(command->description, 0);
	if (list.count)
		putchar('\n');
	print_options(&list);
	printf("\n%s\n", examples_title(command));
	print_lines(command->examples, "  ", "  ");
}

static void print_markdown_paragraph(const char *prefix, const char *text)
{
	fputs(prefix, stdout);
	for (; *text; text++)
		printf("%s%c", strchr("\\`*_[]<>&#|~^", *text) ? "\\" : "", *text);
	puts("\n");
}

static void print_manual_section(const struct command *command)
{
	struct option_list list;

	list_shown_options(&list, command);
	printf("## %s\n\n```\n%s\n```\n\n", command->name, command->usage);
	print_markdown_paragraph("", command->description);
	for (size_t i = 0; i < list.count; i++) {
		printf("**%s**\n", label_of(list.items[i].row).text);
		print_markdown_paragraph(": ", description_of(list.items[i].row).text);
	}
	printf("%s\n\n```\n%s\n```\n\n", examples_title(command), command->examples);
}

void help_print_manual(void)
{
	for (const struct command *const *command = commands; *command; command++) {
		printf("**%s**\n", (*command)->name);
		print_markdown_paragraph(": ", (*command)->summary);
	}
	puts("# COMMANDS\n");
	for (const struct command *const *command = commands; *command; command++)
		print_manual_section(*command);
}
