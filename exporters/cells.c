#include "exporters/cells.h"

#include <stdio.h>

void cells_init(struct cells *cells, void (*escape)(struct buffer *out, struct text text),
		struct error *error)
{
	*cells = (struct cells){ .escape = escape };
	buffer_init(&cells->draft, error);
}

void cells_finish(struct cells *cells)
{
	free(cells->names.items);
	buffer_finish(&cells->draft);
	arena_finish(&cells->arena);
}

struct text cells_keep(struct cells *cells)
{
	const struct text draft = buffer_text(&cells->draft);
	char *copy = arena_allocate(&cells->arena, draft.length, cells->draft.error);

	buffer_clear(&cells->draft);
	return copy ? text_between(copy, print_text(copy, draft)) : TEXT("");
}

struct text cells_prepare_name(struct cells *cells, const struct name *name)
{
	struct text *cell = name ? array_at(&cells->names, name->index, cells->draft.error) : NULL;

	if (!cell)
		return TEXT("");
	cells->escape(&cells->draft, name_text(name));
	*cell = text_equals(buffer_text(&cells->draft), name_text(name)) ? name_text(name)
									 : cells_keep(cells);
	buffer_clear(&cells->draft);
	return *cell;
}

void put_counter_value(struct buffer *out, const struct counter *counter)
{
	char text[32];

	if (counter->is_integer) {
		if (counter->real < 0)
			buffer_put_char(out, '-');
		buffer_put_u64(out, counter->magnitude);
		return;
	}
	for (int digits = 15; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, counter->real);
		if (strtod(text, NULL) == counter->real)
			break;
	}
	buffer_put(out, text_of(text));
}
