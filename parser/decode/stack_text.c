#include "parser/decode/stack_text.h"

#include <inttypes.h>
#include <stdio.h>

/* Bounds the text that a damaged table can make of a few bytes. */
#define LONGEST_STACK_TEXT (256 * 1024)

bool stack_speller_load(struct stack_speller *speller, struct catalog *catalog)
{
	buffer_init(&speller->functions, catalog->error);
	buffer_init(&speller->lines, catalog->error);
	stack_tables_init(&speller->tables, catalog->error);
	if (!stack_tables_read_parts(&speller->tables, catalog->private_parts))
		return false;
	if (catalog->namer && !catalog->surveying && speller->tables.locations.count)
		catalog->namer->name(catalog->namer, &speller->tables);
	return true;
}

void stack_speller_finish(struct stack_speller *speller)
{
	stack_tables_finish(&speller->tables);
	buffer_finish(&speller->functions);
	buffer_finish(&speller->lines);
}

struct text stack_speller_module(const struct stack_speller *speller,
				 const struct stack_location *location)
{
	return stack_tables_text(&speller->tables,
				 speller->tables.modules.items[location->module].path);
}

/* Rust's arrays have a ';' in their names. */
void stack_put_frame_text(struct buffer *out, struct text text)
{
	for (struct text before; text_take_until(&text, ';', &before);) {
		buffer_put(out, before);
		buffer_put_char(out, ',');
	}
	buffer_put(out, text);
}

static bool begin_frame(struct stack_speller *speller)
{
	const size_t length = buffer_text(&speller->functions).length;

	if (length + buffer_text(&speller->lines).length > LONGEST_STACK_TEXT)
		return false;
	if (length) {
		buffer_put_char(&speller->functions, ';');
		buffer_put_char(&speller->lines, ';');
	}
	return true;
}

static void put_offset(struct stack_speller *speller, struct text module, uint64_t address)
{
	for (struct text folder; text_take_until(&module, '/', &folder);)
		continue;
	stack_put_frame_text(&speller->functions, module);
	buffer_printf(&speller->functions, "%s0x%" PRIx64, module.length ? "+" : "", address);
}

void stack_speller_add_unnamed(struct stack_speller *speller, struct text module, uint64_t address)
{
	if (begin_frame(speller))
		put_offset(speller, module, address);
}

void stack_speller_add(struct stack_speller *speller, const struct stack_location *location)
{
	const struct stack_tables *tables = &speller->tables;
	const struct text module = stack_speller_module(speller, location);

	if (!location->frame_count)
		stack_speller_add_unnamed(speller, module, location_address(location));
	for (uint32_t i = 0; i < location->frame_count && begin_frame(speller); i++) {
		const struct stack_frame *frame = &tables->frames.items[location->first_frame + i];

		if (frame->function)
			stack_put_frame_text(&speller->functions,
					     stack_tables_text(tables, frame->function));
		else
			put_offset(speller, module, location_address(location));
		if (frame->line) {
			stack_put_frame_text(&speller->lines,
					     stack_tables_text(tables, frame->file));
			buffer_printf(&speller->lines, ":%" PRIu32, frame->line);
		}
	}
}

struct call_stack stack_speller_take(struct stack_speller *speller, struct timeline *timeline)
{
	struct call_stack stack = {
		.functions = catalog_name(timeline->catalog, buffer_text(&speller->functions)),
	};

	if (timeline->sink->needs_lines)
		stack.lines = catalog_name(timeline->catalog, buffer_text(&speller->lines));
	buffer_clear(&speller->functions);
	buffer_clear(&speller->lines);
	return stack;
}

static void visit_location(const struct stack_tables *tables, uint32_t index, call_visit *visit,
			   void *context)
{
	const struct stack_location *location = &tables->locations.items[index];
	const struct stack_module *module = &tables->modules.items[location->module];
	const struct text path = stack_tables_text(tables, module->path);
	const struct text file_name = text_after_last(path, '/');
	const uint32_t offset = index < tables->offsets.count ? tables->offsets.items[index] : 0;
	char unnamed[320];

	snprintf(unnamed, sizeof(unnamed), "%.*s+0x%" PRIx64, (int)MIN(file_name.length, 255),
		 file_name.data, location_address(location) - offset);
	for (uint32_t i = 0; i < MAX(location->frame_count, 1); i++) {
		const struct stack_frame frame =
			location->frame_count ? tables->frames.items[location->first_frame + i]
					      : (struct stack_frame){ 0 };

		visit(context,
		      &(struct call){ frame.function ? stack_tables_text(tables, frame.function)
						     : text_of(unnamed),
				      path, stack_tables_text(tables, frame.file), frame.line,
				      module->kind == MODULE_KERNEL });
	}
}

/* Lists a stack's locations, innermost first, and returns their number. */
static size_t path_of(const struct stack_tables *tables, uint32_t stack,
		      uint32_t path[static MAX_STACK_DEPTH])
{
	size_t depth = 0;

	for (; stack && depth < MAX_STACK_DEPTH; stack = tables->nodes.items[stack - 1].caller)
		path[depth++] = tables->nodes.items[stack - 1].location;
	return depth;
}

void stack_speller_visit(const struct stack_speller *speller, uint32_t stack, call_visit *visit,
			 void *context)
{
	uint32_t path[MAX_STACK_DEPTH];

	for (size_t depth = path_of(&speller->tables, stack, path); depth--;)
		visit_location(&speller->tables, path[depth], visit, context);
}

void stack_speller_add_stack(struct stack_speller *speller, uint32_t stack)
{
	uint32_t path[MAX_STACK_DEPTH];

	for (size_t depth = path_of(&speller->tables, stack, path); depth--;)
		stack_speller_add(speller, &speller->tables.locations.items[path[depth]]);
}
