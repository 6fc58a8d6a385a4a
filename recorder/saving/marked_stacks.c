#include "recorder/saving/marked_stacks.h"

#include "format/marked_stack.h"
#include "format/marker_text.h"
#include "symbols/resolve.h"

/* Any program can write markers, and each module costs a search. */
#define MAX_MODULES 4096
#define MAX_ADDRESSES (1024 * 1024)

struct marked_address {
	const struct name *build_id, *path;
	uint64_t address;
};

static void note_frame(struct marked_stacks *stacks, const struct marked_frame *frame,
		       struct error *error)
{
	const struct name *build_id = names_intern(&stacks->texts, frame->build_id, error);
	struct marked_address *entry;

	if (map_get(&stacks->seen, build_id->index, frame->address) ||
	    !map_put(&stacks->seen, build_id->index, frame->address, stacks, error) ||
	    !map_put(&stacks->modules, build_id->index, 0, stacks, error))
		return;
	entry = array_push(&stacks->addresses, error);
	if (entry)
		*entry = (struct marked_address){ build_id,
						  names_intern(&stacks->texts, frame->path, error),
						  frame->address };
}

void marked_stacks_note(struct marked_stacks *stacks, struct text marker, struct error *error)
{
	char unescaped[MAX_MARKER_LENGTH], *room = unescaped;
	struct marked_stack stack;
	struct tagged_marker parts;

	if (marker.length >= sizeof(unescaped) || !marker_split(marker, &parts) ||
	    parts.tag != TRACEMARK_TAG_STACK ||
	    !marked_stack_parse(&stack, marker_unescape(parts.text, &room), parts.arguments))
		return;
	for (size_t i = 0; i < stack.depth; i++)
		if (stack.frames[i].build_id.length && stacks->modules.count < MAX_MODULES &&
		    stacks->addresses.count < MAX_ADDRESSES)
			note_frame(stacks, &stack.frames[i], error);
}

/* Samples may have the same module, but then it has had its search, so these get new rows. */
static void add_locations(const struct marked_stacks *stacks, struct stack_tables *tables)
{
	ARRAY(uint32_t) rows = { 0 }; /* by build id: one more than its module's row */

	for (size_t i = 0; i < stacks->addresses.count && !tables->error->failed; i++) {
		const struct marked_address *entry = &stacks->addresses.items[i];
		uint32_t *row = array_at(&rows, entry->build_id->index, tables->error);

		if (row && !*row)
			*row = 1 + stack_tables_add_module(tables, MODULE_ELF,
							   name_text(entry->path),
							   name_text(entry->build_id));
		if (row && array_extend(&tables->locations, tables->error))
			tables->locations.items[tables->locations.count - 1] =
				(struct stack_location){
					.module = *row - 1,
					.address_low = (uint32_t)entry->address,
					.address_high = (uint32_t)(entry->address >> 32),
				};
	}
	free(rows.items);
}

void marked_stacks_merge(const struct marked_stacks *stacks, struct buffer *parts)
{
	const struct text old = buffer_text(parts);
	const struct cursor all = cursor_over(old.data, old.length, HOST_IS_BIG_ENDIAN);
	struct stack_tables tables;
	struct resolver resolver;
	struct buffer merged;
	size_t first_module;

	if (!stacks->addresses.count)
		return;
	stack_tables_init(&tables, parts->error);
	stack_tables_read_parts(&tables, all);
	first_module = tables.modules.count;
	add_locations(stacks, &tables);
	resolver_init(&resolver, &tables, NULL, 0);
	for (size_t i = first_module; i < tables.modules.count; i++)
		resolver_search_module(&resolver, (uint32_t)i);
	resolver_finish(&resolver);

	buffer_init(&merged, parts->error);
	if (!parts->error->failed)
		stack_tables_replace_parts(&tables, all, &merged);
	buffer_clear(parts);
	buffer_put(parts, buffer_text(&merged));
	buffer_finish(&merged);
	stack_tables_finish(&tables);
}

void marked_stacks_finish(struct marked_stacks *stacks)
{
	names_finish(&stacks->texts);
	map_finish(&stacks->modules);
	map_finish(&stacks->seen);
	free(stacks->addresses.items);
}
