/* A table whose rows are made as they are written, since a million jansson objects take a gigabyte.
 */
#pragma once

#include "exporters/document.h"

enum column_kind {
	COLUMN_TEXT,
	COLUMN_LABEL, /* text that is aligned like a number */
	COLUMN_NUMBER,
	COLUMN_TIME,
	COLUMN_SIZE,
	COLUMN_PERCENT, /* of a share between 0 and 1 */
	COLUMN_REAL,
};

struct column {
	const char *key;
	const char *title; /* NULL in a column that only JSON has */
	enum column_kind kind;
	bool optional; /* left out of text when it is 0 or null in every row */
};

#define MAX_COLUMNS 16

struct value {
	enum {
		VALUE_NULL,
		VALUE_ABSENT, /* a row's JSON leaves the key out */
		VALUE_INTEGER,
		VALUE_REAL,
		VALUE_TEXT,
	} type;
	union {
		int64_t integer;
		double real;
		struct text text;
	};
};

struct table {
	const char *key, *title;
	const struct column *columns; /* ends with a zeroed one */
	size_t count;
	size_t omitted; /* rows after the first `count` */
	/* Sets a value for each column. Their text must last until the next call. */
	void (*fill)(const struct table *table, size_t row, struct value *values);
	void *rows; /* for `fill` */
};

static inline struct value integer_value(int64_t integer)
{
	return (struct value){ VALUE_INTEGER, .integer = integer };
}

static inline struct value real_value(double real)
{
	return (struct value){ VALUE_REAL, .real = real };
}

static inline struct value text_value(struct text text)
{
	return (struct value){ VALUE_TEXT, .text = text };
}

/* Null for NO_TIME. */
static inline struct value time_value(int64_t ns)
{
	return ns == NO_TIME ? (struct value){ .type = VALUE_NULL } : integer_value(ns);
}

static inline struct value name_value(const struct name *name)
{
	return name ? text_value(name_text(name)) : (struct value){ .type = VALUE_NULL };
}

/* Borrows a string's text. NULL gives null. */
struct value value_of_json(const json_t *json);
json_t *value_to_json(const struct value *value);

/* Moves the rows past `most_rows` to `omitted`. */
void table_limit(struct table *table, size_t most_rows);
/* Writes "KEY": [...] as a member of an indented top-level object, with no comma. */
void table_put_json(const struct table *table, struct buffer *out);
/* Appends the rows to an array, as objects. */
void table_add_rows(const struct table *table, struct document *document, json_t *array);
