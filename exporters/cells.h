/* Text that recurs in an output, prepared once. */
#pragma once

#include "common/digits.h"
#include "parser/model.h"

struct cells {
	void (*escape)(struct buffer *out, struct text text);
	ARRAY(struct text) names; /* by name */
	struct buffer draft;
	struct arena arena;
};

void cells_init(struct cells *cells, void (*escape)(struct buffer *out, struct text text),
		struct error *error);
void cells_finish(struct cells *cells);

/* Returns a lasting copy of what was written to `draft`, and empties that. */
struct text cells_keep(struct cells *cells);
struct text cells_prepare_name(struct cells *cells, const struct name *name);

/* The name, escaped. NULL gives empty text. */
static inline struct text cells_name(struct cells *cells, const struct name *name)
{
	if (name && name->index < cells->names.count && cells->names.items[name->index].data)
		return cells->names.items[name->index];
	return cells_prepare_name(cells, name);
}

/* The shortest decimal text that gives the value back. */
void put_counter_value(struct buffer *out, const struct counter *counter);
