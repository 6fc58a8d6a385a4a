/* Prints tables and parts of a document for a terminal, so that text and --json never disagree. */
#pragma once

#include "exporters/report/table.h"

/* Aligned columns, after a blank line and the title; nothing for an empty table. */
void table_put_text(const struct table *table, struct buffer *out);
/* The same for an array of objects. `omitted` counts rows that the array leaves out. */
void text_put_table(struct buffer *out, const char *title, const struct column *columns,
		    const json_t *rows, size_t omitted);
/* One value, or "-" for null. */
void text_put_value(struct buffer *out, enum column_kind kind, const json_t *value);
