/* Short ways to write a trace and read a table back. */
#pragma once

#include <string.h>

#include "tests/support/datgen.h"
#include "tests/support/table.h"

#define TRACE "trace.dat"

static inline struct datgen *plain_trace(void)
{
	return datgen_create((struct datgen_shape){ 0 });
}

/* Rows ordered by their start, as lines of "a|b|c\n". */
static inline const char *rows_of(const char *arguments, const char *table, const char *columns)
{
	return columns_of(export_table(format("%s --sort", arguments), table), columns);
}

#define assert_rows(table, columns, expected) \
	ck_assert_str_eq(rows_of(TRACE, table, columns), expected)

/* Writes lines of "TIME TID TEXT" as markers. Threads 1 and 2 are process 1, and 3 is process 3. */
void write_markers(const char *script);
/* Adds lines of "TIME CPU TID EVENT VALUES" and saves. */
void play(struct datgen *gen, const char *script);

json_t *export_json(const char *arguments);
/* Those with that "ph", and that "name" unless it is NULL. */
json_t *events_like(json_t *export, const char *phase, const char *name);
/* A "ts" or "dur" in nanoseconds. */
int64_t event_ns(json_t *event, const char *key);
/* Checks what the viewers demand: ids, times, and that slices on one track nest. */
void assert_viewable(json_t *export);
/* Checks that trace-cmd's two kinds of text for TRACE give the same columns as the file. */
void assert_same_as_text(const char *table, const char *columns);
