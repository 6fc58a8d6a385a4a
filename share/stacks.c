#include "share/stacks.h"

#include "format/marker_text.h"
#include "share/addresses.h"
#include "share/markers.h"

static struct text old_text(const struct shared_stacks *stacks, uint32_t string)
{
	return stack_tables_text(&stacks->old, string);
}

static uint32_t add_string(struct shared_stacks *stacks, enum inventory_kind kind, struct text text)
{
	inventory_add(stacks->inventory, kind, text);
	return stack_tables_string(&stacks->tables, text);
}

void shared_stacks_init(struct shared_stacks *stacks, struct cursor parts,
			struct scrubber *scrubber, struct inventory *inventory)
{
	struct stack_tables *old = &stacks->old;
	struct error *error = scrubber->error;

	*stacks = (struct shared_stacks){ .scrubber = scrubber, .inventory = inventory };
	stack_tables_init(old, error);
	stack_tables_init(&stacks->tables, error);
	stack_tables_read_parts(old, parts);
	stacks->modules = allocate(old->modules.count + 1, sizeof(uint32_t), error);
	stacks->locations = allocate(old->locations.count + 1, sizeof(uint32_t), error);
	stacks->nodes = allocate(old->nodes.count + 1, sizeof(uint32_t), error);
	for (size_t i = 0; i < old->events.count && array_extend(&stacks->tables.events, error);
	     i++)
		stacks->tables.events.items[i] = (struct stack_event){
			stack_tables_string(
				&stacks->tables,
				scrub_text(scrubber, old_text(stacks, old->events.items[i].name))),
			old->events.items[i].unit
		};
	for (size_t i = 0; i < old->locations.count; i++) {
		struct stack_location *location = &old->locations.items[i];
		const struct stack_module *module = &old->modules.items[location->module];

		if (module->kind == MODULE_ELF && module->build_id && location->frame_count)
			map_put(&stacks->marked, text_hash(old_text(stacks, module->build_id)),
				location_address(location), location, error);
	}
}

void shared_stacks_finish(struct shared_stacks *stacks)
{
	stack_tables_finish(&stacks->old);
	stack_tables_finish(&stacks->tables);
	free(stacks->modules);
	free(stacks->locations);
	free(stacks->nodes);
	map_finish(&stacks->marked);
}

static uint32_t copy_module(struct shared_stacks *stacks, uint32_t index)
{
	const struct stack_module *module = &stacks->old.modules.items[index];
	struct text path, build_id = old_text(stacks, module->build_id);

	if (!stacks->modules[index]) {
		if (strspn(build_id.data, "0123456789abcdef") != build_id.length)
			build_id.length = 0;
		path = scrub_module(stacks->scrubber, old_text(stacks, module->path));
		inventory_add(stacks->inventory, NAMED_MODULES, path);
		stacks->modules[index] =
			1 + stack_tables_add_module(&stacks->tables, module->kind, path, build_id);
	}
	return stacks->modules[index] - 1;
}

static void copy_frame(struct shared_stacks *stacks, struct stack_frame frame, bool is_of_kernel)
{
	struct text function = old_text(stacks, frame.function);

	if (text_starts_with(function, TEXT(BPF_FUNCTION)))
		function = TEXT(BPF_FUNCTION);
	if (!is_of_kernel)
		function = scrub_text(stacks->scrubber, function);
	frame.function = add_string(stacks, NAMED_FUNCTIONS, function);
	frame.file = add_string(stacks, NAMED_SOURCE_FILES,
				scrub_source(stacks->scrubber, old_text(stacks, frame.file)));
	if (array_extend(&stacks->tables.frames, stacks->tables.error))
		stacks->tables.frames.items[stacks->tables.frames.count - 1] = frame;
}

static uint32_t copy_location(struct shared_stacks *stacks, size_t index)
{
	const struct stack_location *old = &stacks->old.locations.items[index];
	const struct stack_module *module = &stacks->old.modules.items[old->module];
	struct stack_tables *tables = &stacks->tables;
	struct stack_location location = *old;
	uint32_t *offset;

	if (stacks->locations[index])
		return stacks->locations[index] - 1;
	/* These are addresses in the kernel, and no offsets. */
	if ((module->kind == MODULE_KERNEL && !module->build_id) || old->address_high >> 31)
		location.address_low = location.address_high = 0;
	location.module = copy_module(stacks, old->module);
	location.first_frame = (uint32_t)tables->frames.count;
	for (uint32_t i = 0; i < old->frame_count; i++)
		copy_frame(stacks, stacks->old.frames.items[old->first_frame + i],
			   module->kind == MODULE_KERNEL);
	if (index < stacks->old.offsets.count && stacks->old.offsets.items[index] &&
	    (offset = array_at(&tables->offsets, tables->locations.count, tables->error)))
		*offset = stacks->old.offsets.items[index];
	if (!array_extend(&tables->locations, tables->error))
		return 0;
	tables->locations.items[tables->locations.count - 1] = location;
	stacks->locations[index] = (uint32_t)tables->locations.count;
	return stacks->locations[index] - 1;
}

bool stack_is_of_kernel(const struct shared_stacks *stacks, uint32_t stack)
{
	const struct stack_tables *old = &stacks->old;

	for (size_t depth = 0; stack && stack <= old->nodes.count && depth < MAX_STACK_DEPTH;
	     depth++) {
		const struct stack_node *node = &old->nodes.items[stack - 1];

		if (old->modules.items[old->locations.items[node->location].module].kind !=
		    MODULE_KERNEL)
			return false;
		stack = node->caller;
	}
	return !stack;
}

uint32_t shared_stacks_copy(struct shared_stacks *stacks, uint32_t stack)
{
	struct stack_tables *tables = &stacks->tables;
	uint32_t missing[MAX_STACK_DEPTH], copied;
	size_t count = 0;

	if (stack > stacks->old.nodes.count)
		return 0;
	for (; stack && !stacks->nodes[stack - 1] && count < MAX_STACK_DEPTH;
	     stack = stacks->old.nodes.items[stack - 1].caller)
		missing[count++] = stack - 1;
	copied = stack ? stacks->nodes[stack - 1] : 0;
	while (count-- && array_extend(&tables->nodes, tables->error)) {
		tables->nodes.items[tables->nodes.count - 1] = (struct stack_node){
			copied,
			copy_location(stacks, stacks->old.nodes.items[missing[count]].location)
		};
		copied = stacks->nodes[missing[count]] = (uint32_t)tables->nodes.count;
	}
	return copied;
}

void shared_stacks_copy_marked(struct shared_stacks *stacks, struct text marker)
{
	char room[MAX_MARKER_LENGTH];
	struct marked_stack stack;

	if (!read_stack_marker(marker, &stack, room))
		return;
	for (size_t i = 0; i < stack.depth; i++) {
		const struct marked_frame *frame = &stack.frames[i];
		const struct stack_location *location =
			map_get(&stacks->marked, text_hash(frame->build_id), frame->address);

		inventory_add(stacks->inventory, NAMED_MODULES, frame->path);
		if (location)
			copy_location(stacks, (size_t)(location - stacks->old.locations.items));
	}
}

void shared_stacks_put_parts(const struct shared_stacks *stacks, struct buffer *out)
{
	if (stacks->tables.events.count || stacks->tables.locations.count)
		stack_tables_put_parts(&stacks->tables, out);
}
