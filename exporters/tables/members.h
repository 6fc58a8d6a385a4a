/* A table's row as the members of a JSON object, for reports that repeat a table. */
#pragma once

#include "exporters/document.h"
#include "exporters/tables/tables.h"

/* A reader that fills one object. */
struct table_members {
	struct table_reader reader;
	struct document *document;
	json_t *object;
};

/*
 * Prepares for one row, which then goes to the reader as usual. Each column becomes a member, in
 * the table's order, but the keys in `leading`, which ends with NULL, come first.
 */
void table_members_init(struct table_members *members, const struct table_schema *schema,
			struct document *document, json_t *object, const char *const *leading);
