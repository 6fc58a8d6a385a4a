#include "tests/support/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Unquotes the cell at `*text` in place, and returns the separator that followed it. */
static char take_cell(char **text)
{
	char *from = *text, *to = *text, separator;

	if (*from == '"') {
		for (from++; from[0] != '"' || from[1] == '"'; from++) {
			if (!*from)
				ck_abort_msg("a quoted cell never ends");
			from += *from == '"';
			*to++ = *from;
		}
		from++;
	} else {
		to = from += strcspn(from, ",\"\r\n");
	}
	from += *from == '\r';
	separator = *from;
	if (separator != ',' && separator != '\n')
		ck_abort_msg("stray text in CSV: %.40s", from);
	*to = '\0';
	*text = from + 1;
	return separator;
}

struct table parse_csv(const char *text)
{
	struct table table = { 0 };
	char *rest = keep(strdup(text));
	size_t count = 0, most = 1;

	for (const char *c = text; *c; c++)
		most += *c == ',' || *c == '\n';
	table.cells = keep(calloc(most, sizeof(char *)));
	ck_assert_msg(*rest, "the CSV has no header");
	while (*rest) {
		table.cells[count++] = rest;
		if (take_cell(&rest) == ',')
			continue;
		if (table.columns == 0)
			table.columns = count;
		else if (count != (++table.rows + 1) * table.columns)
			ck_abort_msg("row %zu has the wrong number of cells", table.rows);
	}
	return table;
}

struct table export_table(const char *arguments, const char *name)
{
	return parse_csv(output_of("tracemark export %s --format csv --table %s", arguments, name));
}

const char *cell(struct table table, size_t row, const char *column)
{
	for (size_t i = 0; i < table.columns && row < table.rows; i++)
		if (strcmp(table.cells[i], column) == 0)
			return table.cells[(row + 1) * table.columns + i];
	ck_abort_msg("no column %s in row %zu of %zu", column, row, table.rows);
	abort();
}

int64_t number(struct table table, size_t row, const char *column)
{
	const char *text = cell(table, row, column);
	char *end;
	const int64_t value = strtoll(text, &end, 10);

	if (end == text || *end)
		ck_abort_msg("%s of row %zu is \"%s\"", column, row, text);
	return value;
}

struct table rows_where(struct table table, const char *column, const char *value)
{
	const size_t row_size = table.columns * sizeof(char *);
	struct table chosen = { 0, table.columns, keep(calloc(table.rows + 1, row_size)) };

	memcpy(chosen.cells, table.cells, row_size);
	for (size_t row = 0; row < table.rows; row++)
		if (strcmp(cell(table, row, column), value) == 0)
			memcpy(chosen.cells + ++chosen.rows * table.columns,
			       table.cells + (row + 1) * table.columns, row_size);
	return chosen;
}

int64_t column_sum(struct table table, const char *column)
{
	int64_t sum = 0;

	for (size_t row = 0; row < table.rows; row++)
		sum += number(table, row, column);
	return sum;
}

const char *columns_of(struct table table, const char *names)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (size_t row = 0; row < table.rows; row++) {
		for (char *rest = keep(strdup(names)); rest;) {
			fputs(cell(table, row, strsep(&rest, " ")), out);
			fputc(rest ? '|' : '\n', out);
		}
	}
	fclose(out);
	return keep(text);
}

json_t *parse_json(const char *text)
{
	json_error_t error;
	json_t *value = json_loads(text, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);

	ck_assert_msg(value, "bad JSON on line %d: %s", error.line, error.text);
	return keep(value);
}

json_t *json_at(json_t *value, const char *path)
{
	for (char *rest = keep(strdup(path)); rest;) {
		const char *key = strsep(&rest, "/");

		value = json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10))
					     : json_object_get(value, key);
		if (!value)
			ck_abort_msg("the JSON has no %s", path);
	}
	return value;
}

int64_t json_int_at(json_t *value, const char *path)
{
	value = json_at(value, path);
	if (!json_is_integer(value))
		ck_abort_msg("%s is no integer", path);
	return json_integer_value(value);
}

const char *json_string_at(json_t *value, const char *path)
{
	value = json_at(value, path);
	if (!json_is_string(value))
		ck_abort_msg("%s is no string", path);
	return json_string_value(value);
}
