#include "exporters/text.h"

#include "common/escape.h"
#include "common/units.h"

/* One long name must not push every other row's columns off the screen. */
#define MAX_PADDED_WIDTH 32

void text_put_value(struct buffer *out, enum column_kind kind, const json_t *value)
{
	if (!value || json_is_null(value))
		buffer_put_char(out, '-');
	else if (kind == COLUMN_TEXT || kind == COLUMN_LABEL)
		escape_terminal(
			out, (struct text){ json_string_value(value), json_string_length(value) });
	else if (kind == COLUMN_TIME)
		buffer_put(out, text_of(duration_label(json_integer_value(value)).text));
	else if (kind == COLUMN_SIZE)
		buffer_put(out, text_of(size_label((uint64_t)json_integer_value(value)).text));
	else if (kind == COLUMN_PERCENT)
		buffer_printf(out, "%.1f%%", 100 * json_number_value(value));
	else if (kind == COLUMN_REAL)
		buffer_printf(out, "%.2f", json_number_value(value));
	else
		buffer_put_i64(out, json_integer_value(value));
}

/* Formats into `cell` and returns its width in characters. A NULL row is the heading. */
static size_t format_cell(struct buffer *cell, const struct column *column, const json_t *row)
{
	size_t width = 0;

	buffer_clear(cell);
	if (row)
		text_put_value(cell, column->kind, json_object_get(row, column->key));
	else
		buffer_put(cell, text_of(column->title));
	for (const char *at = cell->start; at < cell->at; at++)
		width += (*at & 0xc0) != 0x80;
	return width;
}

/* 0 for a column that is left out. */
static size_t column_width(struct buffer *cell, const struct column *column, const json_t *rows)
{
	size_t width = format_cell(cell, column, NULL);
	bool used = !column->optional;

	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i),
			     *value = json_object_get(row, column->key);
		const size_t needed = format_cell(cell, column, row);

		width = MAX(width, needed);
		used |= json_is_string(value) || json_number_value(value) != 0;
	}
	return used ? MIN(width, MAX_PADDED_WIDTH) : 0;
}

static void put_row(struct buffer *out, struct buffer *cell, const struct column *columns,
		    const size_t *widths, const json_t *row)
{
	size_t owed = 0;

	for (size_t i = 0; i < MAX_COLUMNS && columns[i].key; i++) {
		const size_t width = format_cell(cell, &columns[i], row),
			     padding = widths[i] - MIN(width, widths[i]);
		const bool left = columns[i].kind == COLUMN_TEXT;

		if (widths[i]) {
			buffer_printf(out, "%*s%.*s", (int)(owed + 2 + (left ? 0 : padding)), "",
				      TEXT_ARGS(buffer_text(cell)));
			owed = left ? padding : 0;
		}
	}
	buffer_put_char(out, '\n');
}

void text_put_table(struct buffer *out, const char *title, const struct column *columns,
		    const json_t *rows, size_t omitted)
{
	size_t widths[MAX_COLUMNS];
	struct buffer cell;

	if (json_array_size(rows) == 0)
		return;
	buffer_init(&cell, out->error);
	for (size_t i = 0; i < MAX_COLUMNS && columns[i].key; i++)
		widths[i] = column_width(&cell, &columns[i], rows);

	buffer_printf(out, "\n%s\n", title);
	put_row(out, &cell, columns, widths, NULL);
	for (size_t i = 0; i < json_array_size(rows); i++)
		put_row(out, &cell, columns, widths, json_array_get(rows, i));
	if (omitted)
		buffer_printf(out, "  and %zu more, which --all lists\n", omitted);
	buffer_finish(&cell);
}
