/*
 * A command's options are a table. Parsing, --help, completion, suggestions and the manual page all
 * come from it, so a new option is one row:
 *
 *	{ "json", 0, NULL, "print JSON", SETS(struct request, as_json) },
 *	{ "output", 'o', "FILE", "where to write", STORES(struct request, output) },
 *	{ "port", 0, "N", "listen on this port", .take = take_port },
 *	{ INCLUDES(input_options, struct request, reading) },
 *	{ 0 },
 */
#pragma once

#include <stddef.h>

#include "cli/choices.h"

/* An option as the user gave it. */
struct argument {
	const struct command *command;
	const struct option_row *option;
	const char *value; /* NULL if it has none */
	void *request;	   /* the struct that the option's table fills */
	void *field;	   /* the member of that which the row names with FIELD() */
};

enum option_visibility {
	OPTION_LISTED,
	OPTION_UNLISTED, /* it completes, but the help leaves it to another command's */
	OPTION_HIDDEN,	 /* it is only accepted */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): rows give the first four by place */
struct option_row {
	const char *name; /* without dashes */
	char letter;	  /* or 0 */
	/* Its value's name, or NULL. FILE, OUT, FOLDER, PID, EVENT and LIST complete as such. */
	const char *value;
	const char *help; /* completion shows it up to a semicolon */

	/* Returns GO_ON, or else the exit status, having said why. */
	int (*take)(const struct argument *argument);
	size_t offset;
	const struct option_row *included; /* a table that stands in this row's place */

	const struct choices *choices; /* listed after the help, and completed */
	const char *const *words;      /* only completed; see WORDS() */
	enum option_visibility visibility;
	bool is_value_optional;
	/* It cannot be shortened, which leaves `--b` to an older option that begins alike. */
	bool needs_whole_name;
};

/* These do not compile if the member is of another type. */
#define FIELD(type, member, kind) \
	.offset = _Generic(&((type *)0)->member, __typeof__(kind) * : offsetof(type, member))
#define SETS(type, member) .take = take_flag, FIELD(type, member, bool)
#define STORES(type, member) .take = take_string, FIELD(type, member, const char *)

/* `member` is the struct that the table fills. Without one, write `{ .included = table }`. */
#define INCLUDES(table, type, member) .included = (table), .offset = offsetof(type, member)
#define WORDS(...) .words = ((const char *const[]){ __VA_ARGS__, NULL })

int take_flag(const struct argument *argument);
int take_string(const struct argument *argument);
/* Says "--name needs WANTED, not 'VALUE'", and returns STATUS_USAGE. */
int argument_refuse(const struct argument *argument, const char *wanted);

/*
 * Fills `request`, answers --help and refuses mistakes. Returns GO_ON, with `optind` at the first
 * operand, or else the exit status.
 */
int options_parse(const struct command *command, void *request, int argc, char **argv);

#define MOST_OPTIONS 96

/* A command's rows, with those of the tables that it includes. */
struct option_list {
	struct listed_option {
		const struct option_row *row;
		size_t request_offset;
		enum option_visibility visibility;
	} items[MOST_OPTIONS];
	size_t count;
};

void option_list_init(struct option_list *list, const struct command *command);
