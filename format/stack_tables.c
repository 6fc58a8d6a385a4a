#include "format/stack_tables.h"

void stack_tables_init(struct stack_tables *tables, struct error *error)
{
	*tables = (struct stack_tables){ .error = error };
	stack_tables_string(tables, TEXT(""));
}

void stack_tables_finish(struct stack_tables *tables)
{
	free(tables->strings.items);
	free(tables->events.items);
	free(tables->modules.items);
	free(tables->frames.items);
	free(tables->locations.items);
	free(tables->nodes.items);
	free(tables->offsets.items);
	names_finish(&tables->names);
	*tables = (struct stack_tables){ 0 };
}

uint32_t stack_tables_string(struct stack_tables *tables, struct text text)
{
	const struct name *name = names_intern(
		&tables->names, (struct text){ text.data, strnlen(text.data, text.length) },
		tables->error);
	const struct name **slot = array_at(&tables->strings, name->index, tables->error);

	if (!slot)
		return 0;
	if (!*slot && !tables->error->failed)
		*slot = name;
	return name->index;
}

uint32_t stack_tables_add_module(struct stack_tables *tables, enum module_kind kind,
				 struct text path, struct text build_id)
{
	struct stack_module *module = array_push(&tables->modules, tables->error);

	if (!module)
		return 0;
	module->kind = kind;
	module->path = stack_tables_string(tables, path);
	module->build_id = stack_tables_string(tables, build_id);
	return (uint32_t)tables->modules.count - 1;
}

static uint32_t copy_string(struct stack_tables *tables, const struct stack_tables *from,
			    uint32_t string)
{
	return stack_tables_string(tables, stack_tables_text(from, string));
}

void stack_tables_append(struct stack_tables *tables, const struct stack_tables *more)
{
	const uint32_t modules = (uint32_t)tables->modules.count;
	const uint32_t frames = (uint32_t)tables->frames.count;
	const uint32_t locations = (uint32_t)tables->locations.count;
	const uint32_t stacks = (uint32_t)tables->nodes.count;
	struct error *error = tables->error;

	for (size_t i = 0; i < more->modules.count; i++)
		stack_tables_add_module(tables, more->modules.items[i].kind,
					stack_tables_text(more, more->modules.items[i].path),
					stack_tables_text(more, more->modules.items[i].build_id));
	for (size_t i = 0; i < more->frames.count && array_extend(&tables->frames, error); i++) {
		struct stack_frame frame = more->frames.items[i];

		frame.function = copy_string(tables, more, frame.function);
		frame.file = copy_string(tables, more, frame.file);
		tables->frames.items[frames + i] = frame;
	}
	for (size_t i = 0; i < more->locations.count && array_extend(&tables->locations, error);
	     i++) {
		struct stack_location location = more->locations.items[i];

		location.module += modules;
		location.first_frame += frames;
		tables->locations.items[locations + i] = location;
	}
	for (size_t i = 0; i < more->nodes.count && array_extend(&tables->nodes, error); i++) {
		const struct stack_node node = more->nodes.items[i];

		tables->nodes.items[stacks + i] =
			(struct stack_node){ node.caller ? stacks + node.caller : 0,
					     locations + node.location };
	}
}

static void put_words(struct buffer *out, enum part_tag tag, const void *words, size_t size)
{
	part_begin(out, tag, size);
	if (size)
		buffer_put_bytes(out, words, size);
}

#define PUT_ROWS(out, tag, array) \
	put_words(out, tag, (array).items, (array).count * sizeof(*(array).items))

void stack_tables_put_parts(const struct stack_tables *tables, struct buffer *out)
{
	size_t size = 0;

	for (uint32_t i = 0; i < tables->strings.count; i++)
		size += stack_tables_text(tables, i).length + 1;
	part_begin(out, PART_STRINGS, size);
	for (uint32_t i = 0; i < tables->strings.count; i++) {
		buffer_put(out, stack_tables_text(tables, i));
		buffer_put_char(out, '\0');
	}
	PUT_ROWS(out, PART_SAMPLE_EVENTS, tables->events);
	PUT_ROWS(out, PART_MODULES, tables->modules);
	PUT_ROWS(out, PART_FRAMES, tables->frames);
	PUT_ROWS(out, PART_LOCATIONS, tables->locations);
	PUT_ROWS(out, PART_STACKS, tables->nodes);
	if (tables->offsets.count)
		PUT_ROWS(out, PART_FUNCTION_OFFSETS, tables->offsets);
}

static bool read_strings(struct stack_tables *tables, struct cursor part)
{
	for (uint32_t i = 0; part.left; i++)
		if (stack_tables_string(tables, cursor_string(&part)) != i)
			return false;
	return !part.overrun;
}

/* Returns whether the part was a whole number of rows. */
static bool read_words(struct cursor part, void *rows, size_t row_size, size_t *count)
{
	uint32_t *words = rows;

	*count = part.left / row_size;
	for (size_t i = 0; i < *count * row_size / sizeof(*words); i++)
		words[i] = cursor_u32(&part);
	return !part.left;
}

#define READ_ROWS(part, array, error)                                            \
	(array_reserve(&(array), (part).left / sizeof(*(array).items), error) && \
	 read_words(part, (array).items, sizeof(*(array).items), &(array).count))

static bool read_part(struct stack_tables *tables, uint32_t tag, struct cursor part)
{
	switch (tag) {
	case PART_STRINGS:
		return read_strings(tables, part);
	case PART_SAMPLE_EVENTS:
		return READ_ROWS(part, tables->events, tables->error);
	case PART_MODULES:
		return READ_ROWS(part, tables->modules, tables->error);
	case PART_FRAMES:
		return READ_ROWS(part, tables->frames, tables->error);
	case PART_LOCATIONS:
		return READ_ROWS(part, tables->locations, tables->error);
	case PART_STACKS:
		return READ_ROWS(part, tables->nodes, tables->error);
	case PART_FUNCTION_OFFSETS:
		return READ_ROWS(part, tables->offsets, tables->error);
	default:
		return true;
	}
}

static bool indexes_are_in_range(const struct stack_tables *tables)
{
	const size_t strings = tables->strings.count;
	bool ok = true;

	for (size_t i = 0; i < tables->events.count; i++)
		ok &= tables->events.items[i].name < strings;
	for (size_t i = 0; i < tables->modules.count; i++)
		ok &= MAX(tables->modules.items[i].path, tables->modules.items[i].build_id) <
		      strings;
	for (size_t i = 0; i < tables->frames.count; i++)
		ok &= MAX(tables->frames.items[i].function, tables->frames.items[i].file) < strings;
	for (size_t i = 0; i < tables->locations.count; i++) {
		const struct stack_location *location = &tables->locations.items[i];

		ok &= location->module < tables->modules.count &&
		      location->frame_count <= MAX_INLINED_FRAMES &&
		      (uint64_t)location->first_frame + location->frame_count <=
			      tables->frames.count;
	}
	for (size_t i = 0; i < tables->nodes.count; i++)
		ok &= tables->nodes.items[i].caller <= i &&
		      tables->nodes.items[i].location < tables->locations.count;
	return ok;
}

bool stack_tables_read_parts(struct stack_tables *tables, struct cursor parts)
{
	struct error *error = tables->error;
	struct cursor part;
	bool ok = true;

	for (uint32_t tag; ok && part_next(&parts, &tag, &part);)
		ok = read_part(tables, tag, part);
	if (ok && !parts.overrun && !error->failed && indexes_are_in_range(tables))
		return true;
	stack_tables_finish(tables);
	stack_tables_init(tables, error);
	return false;
}

void stack_tables_replace_parts(const struct stack_tables *tables, struct cursor old,
				struct buffer *out)
{
	struct cursor part;

	stack_tables_put_parts(tables, out);
	for (uint32_t tag; part_next(&old, &tag, &part);) {
		if (tag != PART_PADDING && !is_stack_part(tag)) {
			part_begin(out, tag, part.left);
			buffer_put_bytes(out, part.at, part.left);
		}
	}
}
