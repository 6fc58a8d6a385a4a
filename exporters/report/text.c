#include "exporters/report/text.h"

#include <math.h>

#include "common/escape.h"
#include "common/units.h"

/* One long name must not push every other row's columns off the screen. */
#define MAX_PADDED_WIDTH 32
#define COLUMN_GAP 2

static double number_of(const struct value *value)
{
	return value->type == VALUE_REAL ? value->real : (double)value->integer;
}

/* Two decimals would make 0.00 of a small value, and hundreds of digits of a great one. */
static void put_real(struct buffer *out, double real)
{
	const bool is_extreme = real != 0 && (fabs(real) < 0.1 || fabs(real) >= 0x1p53);

	buffer_printf(out, is_extreme ? "%.3g" : "%.2f", real);
}

static void put_value(struct buffer *out, enum column_kind kind, const struct value *value)
{
	if (value->type == VALUE_NULL || value->type == VALUE_ABSENT)
		buffer_put_char(out, '-');
	else if (value->type == VALUE_TEXT)
		escape_terminal(out, value->text);
	else if (kind == COLUMN_PERCENT)
		buffer_printf(out, "%.1f%%", 100 * number_of(value));
	else if (kind == COLUMN_REAL || value->type == VALUE_REAL)
		put_real(out, number_of(value));
	else if (kind == COLUMN_TIME)
		buffer_put(out, text_of(duration_label(value->integer).text));
	else if (kind == COLUMN_SIZE)
		buffer_put(out, text_of(size_label((uint64_t)value->integer).text));
	else
		buffer_put_i64(out, value->integer);
}

void text_put_value(struct buffer *out, enum column_kind kind, const json_t *value)
{
	const struct value converted = value_of_json(value);

	put_value(out, kind, &converted);
}

/* Formats into `cell` and returns its width in columns. */
static size_t format_cell(struct buffer *cell, enum column_kind kind, const struct value *value)
{
	buffer_clear(cell);
	put_value(cell, kind, value);
	return terminal_width(buffer_text(cell));
}

static bool says_something(const struct value *value)
{
	return value->type == VALUE_TEXT ||
	       ((value->type == VALUE_INTEGER || value->type == VALUE_REAL) &&
		number_of(value) != 0);
}

/* A column that is left out gets 0. */
static void measure_columns(const struct table *table, struct buffer *cell, size_t *widths)
{
	const struct column *columns = table->columns;
	struct value values[MAX_COLUMNS];
	bool used[MAX_COLUMNS] = { false };

	for (size_t row = 0; row < table->count; row++) {
		table->fill(table, row, values);
		for (size_t i = 0; columns[i].key; i++) {
			const size_t width = format_cell(cell, columns[i].kind, &values[i]);

			widths[i] = MAX(widths[i], width);
			used[i] |= says_something(&values[i]);
		}
	}
	for (size_t i = 0; columns[i].key; i++)
		widths[i] =
			columns[i].title && (used[i] || !columns[i].optional)
				? MIN(MAX(widths[i], strlen(columns[i].title)), MAX_PADDED_WIDTH)
				: 0;
}

static void put_row(struct buffer *out, struct buffer *cell, const struct column *columns,
		    const size_t *widths, const struct value *values)
{
	size_t owed = 0;

	for (size_t i = 0; columns[i].key; i++) {
		const bool left = columns[i].kind == COLUMN_TEXT;
		size_t width, padding;
		char *at;

		if (!widths[i])
			continue;
		width = format_cell(cell, columns[i].kind, &values[i]);
		padding = widths[i] - MIN(width, widths[i]);
		at = memset(buffer_room(out), ' ', 2 * MAX_PADDED_WIDTH + COLUMN_GAP);
		out->at = at + owed + COLUMN_GAP + (left ? 0 : padding);
		buffer_put(out, buffer_text(cell));
		owed = left ? padding : 0;
	}
	buffer_put_char(out, '\n');
}

void table_put_text(const struct table *table, struct buffer *out)
{
	struct value values[MAX_COLUMNS];
	size_t widths[MAX_COLUMNS] = { 0 };
	struct buffer cell;

	if (table->count == 0)
		return;
	buffer_init(&cell, out->error);
	measure_columns(table, &cell, widths);

	buffer_printf(out, "\n%s\n", table->title);
	for (size_t i = 0; table->columns[i].key; i++)
		values[i] = text_value(widths[i] ? text_of(table->columns[i].title) : TEXT(""));
	put_row(out, &cell, table->columns, widths, values);
	for (size_t row = 0; row < table->count && !out->error->failed; row++) {
		table->fill(table, row, values);
		put_row(out, &cell, table->columns, widths, values);
	}
	if (table->omitted)
		buffer_printf(out, "  and %zu more, which --all lists\n", table->omitted);
	buffer_finish(&cell);
}

static void fill_from_objects(const struct table *table, size_t row, struct value *values)
{
	const json_t *object = json_array_get(*(const json_t **)table->rows, row);

	for (size_t i = 0; table->columns[i].key; i++)
		values[i] = value_of_json(json_object_get(object, table->columns[i].key));
}

void text_put_table(struct buffer *out, const char *title, const struct column *columns,
		    const json_t *rows, size_t omitted)
{
	table_put_text(&(struct table){ NULL, title, columns, json_array_size(rows), omitted,
					fill_from_objects, &rows },
		       out);
}
