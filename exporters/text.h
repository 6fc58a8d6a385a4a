/* Prints parts of a document for a terminal, so that text and --json never disagree. */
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
	const char *key, *title;
	enum column_kind kind;
	bool optional; /* left out when it is 0 or null in every row */
};

#define MAX_COLUMNS 16

/*
 * An array of objects as aligned columns, after a blank line; nothing for an empty array.
 * `columns` ends with a zeroed one. `omitted` counts rows that the array leaves out.
 */
void text_put_table(struct buffer *out, const char *title, const struct column *columns,
		    const json_t *rows, size_t omitted);
/* One value, or "-" for null. */
void text_put_value(struct buffer *out, enum column_kind kind, const json_t *value);
