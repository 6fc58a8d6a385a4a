/* Reads the command's CSV and JSON back, strictly. Memory is freed when the test ends. */
#pragma once

#include <jansson.h>

#include "tests/support/test.h"

struct table {
	size_t rows, columns; /* the header is not a row */
	char **cells;
};

struct table parse_csv(const char *text);
/* `arguments` is the file, and any further options. */
struct table export_table(const char *arguments, const char *name);

const char *cell(struct table table, size_t row, const char *column);
/* Fails on a cell that is empty or no integer. */
int64_t number(struct table table, size_t row, const char *column);
struct table rows_where(struct table table, const char *column, const char *value);
int64_t column_sum(struct table table, const char *column);
/* The columns named, separated by spaces, as lines of "a|b|c\n". */
const char *columns_of(struct table table, const char *names);

json_t *parse_json(const char *text);
/* Follows keys and indexes, as in "zones/0/name". Fails where there is none. */
json_t *json_at(json_t *value, const char *path);
int64_t json_int_at(json_t *value, const char *path);
const char *json_string_at(json_t *value, const char *path);
