/* The report's plots, zone values, message colours and marked call stacks. */
#include <math.h>

#include "common/units.h"
#include "exporters/report/summary.h"

static const struct column plot_columns[] = {
	{ "count", "points", COLUMN_NUMBER, false },
	{ "min", "min", COLUMN_REAL, false },
	{ "mean", "mean", COLUMN_REAL, false },
	{ "max", "max", COLUMN_REAL, false },
	{ "last", "last", COLUMN_REAL, false },
	{ "unit", "unit", COLUMN_TEXT, true },
	{ "pid", "pid", COLUMN_NUMBER, true },
	{ "name", "name", COLUMN_TEXT, false },
	{ 0 },
};

static const struct column value_columns[] = {
	{ "count", "count", COLUMN_NUMBER, false }, { "min", "min", COLUMN_REAL, false },
	{ "mean", "mean", COLUMN_REAL, false },	    { "max", "max", COLUMN_REAL, false },
	{ "name", "zone", COLUMN_TEXT, false },	    { 0 },
};

static const struct column color_columns[] = {
	{ "count", "count", COLUMN_NUMBER, false },
	{ "color", "colour", COLUMN_TEXT, false },
	{ 0 },
};

static const struct column stack_columns[] = {
	{ "count", "count", COLUMN_NUMBER, false },
	{ "name", "zone", COLUMN_TEXT, true },
	{ "stack", "stack", COLUMN_TEXT, false },
	{ 0 },
};

static const struct {
	const char *key, *title;
	const struct column *columns;
} tables[] = {
	[ANNOTATION_PLOT] = { "plots", "Plots", plot_columns },
	[ANNOTATION_ZONE_VALUE] = { "zone_values", "Values of zones", value_columns },
	[ANNOTATION_MESSAGE_COLOR] = { "message_colors", "Coloured messages", color_columns },
	[ANNOTATION_STACK] = { "marked_stacks", "Call stacks of zones and messages",
			       stack_columns },
};

/* Whole numbers stay exact, as far as a double holds them. */
static json_t *number(double value)
{
	if (!isfinite(value))
		return json_null();
	return fabs(value) < 0x1p53 && value == trunc(value) ? json_integer((json_int_t)value)
							     : json_real(value);
}

static void add_row(struct document *document, json_t *row, const struct annotation *entry)
{
	document_set(document, row, "count", json_integer((json_int_t)entry->count));
	if (entry->kind == ANNOTATION_MESSAGE_COLOR) {
		document_set(document, row, "color", json_string(color_label(entry->color).text));
		return;
	}
	document_set(document, row, "name", document_name(entry->name));
	if (entry->kind == ANNOTATION_STACK) {
		document_set(document, row, "stack", document_name(entry->detail));
		return;
	}
	document_set(document, row, "min", number(entry->least));
	document_set(document, row, "mean",
		     number((double)(entry->sum / (long double)entry->count)));
	document_set(document, row, "max", number(entry->greatest));
	if (entry->kind == ANNOTATION_PLOT) {
		document_set(document, row, "last", number(entry->last));
		document_set(document, row, "unit", document_name(entry->detail));
		document_set(document, row, "pid",
			     entry->pid == NO_ID ? json_null() : json_integer(entry->pid));
	}
}

static void build(const struct export_request *request, struct findings *findings,
		  struct document *document)
{
	const struct annotations *annotations = &findings->annotations;
	size_t first = 0, end = 0;

	document->keeps_digits = true;
	for (size_t kind = 0; kind < ARRAY_SIZE(tables) && !document->error->failed;
	     kind++, first = end) {
		size_t count;
		json_t *rows;

		while (end < annotations->list.count && annotations->list.items[end]->kind == kind)
			end++;
		count = end - first;
		rows = section_add_table(request, document, tables[kind].key, &count);
		for (size_t i = 0; i < count; i++)
			add_row(document, document_append(document, rows, json_object()),
				annotations->list.items[first + i]);
	}
}

static void print(const json_t *root, struct buffer *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		section_print_table(root, out, tables[i].key, tables[i].title, tables[i].columns);
}

const struct section annotations_section = { .needs = FINDING_ANNOTATIONS,
					     .build = build,
					     .print = print };
