/*
 * The tables of a trace: their names, their columns, and how a row is filled. CSV, the report and
 * whatever else shows a table take it from here.
 */
#pragma once

#include "analysis/frames/frames.h"

#define MAX_TABLE_COLUMNS 64

/* What a column holds, which member of a cell has it, and how a cell says that it is empty. */
enum cell_type {
	CELL_TIME,    /* `integer`, in ns; or EMPTY_CELL */
	CELL_INTEGER, /* `integer`, or EMPTY_CELL */
	CELL_FLAG,    /* `integer`: 0, 1 or EMPTY_CELL */
	CELL_COLOR,   /* `integer`: 0xRRGGBB, or EMPTY_CELL */
	CELL_ADDRESS, /* `address` */
	CELL_NAME,    /* `name`, which lasts as long as the trace; or NULL */
	CELL_WORD,    /* `word`, a constant of our own; or "" */
	/* These point to what lasts only as long as the row, or are NULL. */
	CELL_TEXT,     /* `text` */
	CELL_SIGNED,   /* `any_signed`, for a number that may be as low as EMPTY_CELL */
	CELL_UNSIGNED, /* `any_unsigned` */
	CELL_QUANTITY, /* `quantity`, of which only the value counts */
	CELL_SHARE,    /* `share`, from 0 to 1 */
};

#define EMPTY_CELL NO_TIME

union cell {
	int64_t integer;
	uint64_t address;
	const struct name *name;
	const char *word;
	const struct text *text;
	const int64_t *any_signed;
	const uint64_t *any_unsigned;
	const struct counter *quantity;
	const double *share;
};

struct table_column {
	const char *name;
	enum cell_type type;
};

struct table_schema {
	const char *name;
	const struct table_column *columns;
	size_t column_count;
	struct sink sink; /* that fills its rows; it has no callback in the frames table */
};

struct table_row {
	const union cell *cells; /* one for each column */
	/* A sorted table is in the order of these two. */
	int64_t start;
	uint64_t tie;
};

/* Takes one table's rows: subscribe its sink, or for frames give it to table_take_frame(). */
struct table_reader {
	struct sink sink;
	const struct table_schema *schema;
	void (*take)(struct table_reader *reader, const struct table_row *row);
	struct buffer scratch;
};

extern const struct table_schema frames_table, crashes_table;
/* All of them. Ends with NULL. */
extern const struct table_schema *const table_schemas[];

/* NULL if there is none. */
const struct table_schema *table_named(const char *name);

/* The reader must not move. */
void table_reader_init(struct table_reader *reader, const struct table_schema *schema,
		       void (*take)(struct table_reader *reader, const struct table_row *row),
		       struct error *error);
void table_reader_finish(struct table_reader *reader);
/* A frame_visit, whose context is a reader of the frames table. */
void table_take_frame(void *reader, const struct frame *frame);

/* Writes a cell that holds a number, as CSV shows it; nothing if it is empty. */
void cell_put_number(struct buffer *out, enum cell_type type, union cell cell);
