#include "parser/etl/named_stacks.h"

#include <inttypes.h>

/* The number that the map has for the key; 0 if it is new. NULL on failure. */
static uint32_t *number_for(struct named_stacks *stacks, struct map *map, uint64_t a, uint64_t b)
{
	struct error *error = stacks->speller.tables.error;
	uint32_t *number = map_get(map, a, b);

	if (!number && (number = arena_allocate(&stacks->arena, sizeof(*number), error)))
		map_put(map, a, b, number, error);
	return number;
}

/* The tables' paths have '/' between their parts. */
static uint32_t add_module(struct named_stacks *stacks, const struct image *image)
{
	struct buffer *path = &stacks->speller.functions;
	uint32_t module;

	if (!image)
		return stack_tables_add_module(&stacks->speller.tables, MODULE_UNKNOWN, TEXT(""),
					       TEXT(""));
	for (const char *at = image->path->data; *at; at++)
		buffer_put_char(path, (char)(*at == '\\' ? '/' : *at));
	module = stack_tables_add_module(&stacks->speller.tables, MODULE_PE, buffer_text(path),
					 name_text(image->identity));
	buffer_clear(path);
	return module;
}

static uint32_t location_for(struct named_stacks *stacks, const struct image *image,
			     uint64_t address, bool is_return)
{
	struct stack_tables *tables = &stacks->speller.tables;
	uint32_t *module = number_for(stacks, &stacks->modules, image ? (uintptr_t)image->path : 0,
				      image ? (uintptr_t)image->identity : 0);
	const uint64_t within = address - (image ? image->base : 0) - is_return;
	uint32_t *location;

	if (!module)
		return 0;
	if (!*module)
		*module = add_module(stacks, image) + 1;
	location =
		number_for(stacks, &stacks->locations, UINT64_C(2) * *module + is_return, within);
	if (location && !*location && array_extend(&stacks->is_return, tables->error) &&
	    array_extend(&tables->locations, tables->error)) {
		*location = (uint32_t)tables->locations.count;
		stacks->is_return.items[*location - 1] = is_return;
		tables->locations.items[*location - 1] =
			(struct stack_location){ .module = *module - 1,
						 .address_low = (uint32_t)within,
						 .address_high = (uint32_t)(within >> 32) };
	}
	return location ? *location - 1 : 0;
}

uint32_t named_stacks_add(struct named_stacks *stacks, struct catalog *catalog, uint32_t caller,
			  const struct image *image, uint64_t address, bool is_return)
{
	struct stack_tables *tables = &stacks->speller.tables;
	uint32_t location, *stack;

	if (!stack_speller_is_loaded(&stacks->speller))
		stack_speller_load(&stacks->speller, catalog);
	location = location_for(stacks, image, address, is_return);
	stack = number_for(stacks, &stacks->nodes, caller, location);
	if (stack && !*stack && array_extend(&tables->nodes, tables->error)) {
		*stack = (uint32_t)tables->nodes.count;
		tables->nodes.items[*stack - 1] = (struct stack_node){ caller, location };
	}
	return stack && !tables->error->failed ? *stack : 0;
}

void named_stacks_name(struct named_stacks *stacks, const struct catalog *catalog)
{
	struct stack_tables *tables = &stacks->speller.tables;

	if (tables->locations.count > stacks->named_locations && !catalog->error->failed)
		catalog->namer->name(catalog->namer, tables);
	stacks->named_locations = tables->locations.count;
}

static void list_calls(const struct sample *sample, call_visit *visit, void *context)
{
	stack_speller_visit(sample->source, sample->stack_id, visit, context);
}

/* A frame that got no name reads as it does without a namer. */
static void add_frames(struct named_stacks *stacks, uint32_t index)
{
	struct stack_speller *speller = &stacks->speller;
	const struct stack_location *location = &speller->tables.locations.items[index];
	const struct text module = stack_speller_module(speller, location);

	if (location->frame_count)
		stack_speller_add(speller, location);
	else
		stack_speller_add_unnamed(speller, module,
					  location_address(location) +
						  stacks->is_return.items[index]);
}

void named_stacks_spell(struct named_stacks *stacks, struct timeline *timeline, uint32_t stack,
			struct sample *sample)
{
	struct stack_speller *speller = &stacks->speller;
	uint32_t path[MAX_STACK_DEPTH];
	size_t depth = 0;

	for (uint32_t at = stack; at && depth < MAX_STACK_DEPTH;
	     at = speller->tables.nodes.items[at - 1].caller)
		path[depth++] = speller->tables.nodes.items[at - 1].location;
	while (depth--)
		add_frames(stacks, path[depth]);
	sample->stack =
		timeline_stack_name(timeline, buffer_text(&speller->functions), &stacks->functions);
	if (timeline->sink->needs_lines)
		sample->lines =
			timeline_stack_name(timeline, buffer_text(&speller->lines), &stacks->lines);
	buffer_clear(&speller->functions);
	buffer_clear(&speller->lines);
	sample->list_calls = list_calls;
	sample->source = speller;
	sample->stack_id = stack;
}

void named_stacks_finish(struct named_stacks *stacks)
{
	stack_speller_finish(&stacks->speller);
	map_finish(&stacks->modules);
	map_finish(&stacks->locations);
	map_finish(&stacks->nodes);
	arena_finish(&stacks->arena);
	free(stacks->is_return.items);
	free(stacks->functions.bytes.items);
	free(stacks->lines.bytes.items);
}
