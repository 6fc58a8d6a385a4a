/* Call stacks that a program wrote, named from the recording's tables. */
#include "format/marked_stack.h"
#include "parser/decode/markers.h"
#include "parser/decode/stack_text.h"

struct waiting_stack {
	int64_t time;
	struct call_stack stack;
};

struct marker_stacks {
	struct stack_speller speller;
	struct map locations; /* by the hash of a build id, and an address */
	struct map spelled;   /* by the hashes of a marker's two parts */
	struct arena arena;
	ARRAY(struct waiting_stack) waiting; /* by thread */
};

static struct marker_stacks *create(struct catalog *catalog)
{
	struct marker_stacks *stacks = allocate(1, sizeof(*stacks), catalog->error);
	const struct stack_tables *tables;

	if (!stacks)
		return NULL;
	if (!stack_speller_load(&stacks->speller, catalog))
		catalog_warn(catalog,
			     "the table of stacks is damaged, so call stacks have no names");
	tables = &stacks->speller.tables;
	for (size_t i = 0; i < tables->locations.count; i++) {
		struct stack_location *location = &tables->locations.items[i];
		const struct stack_module *module = &tables->modules.items[location->module];

		if (module->kind == MODULE_ELF && module->build_id && location->frame_count)
			map_put(&stacks->locations,
				text_hash(stack_tables_text(tables, module->build_id)),
				location_address(location), location, catalog->error);
	}
	return stacks;
}

void marker_stacks_destroy(struct marker_stacks *stacks)
{
	if (!stacks)
		return;
	stack_speller_finish(&stacks->speller);
	map_finish(&stacks->locations);
	map_finish(&stacks->spelled);
	arena_finish(&stacks->arena);
	free(stacks->waiting.items);
	free(stacks);
}

static struct call_stack spell(struct marker_stacks *stacks, struct timeline *timeline,
			       const struct marked_stack *marked)
{
	for (size_t i = marked->depth; i--;) {
		const struct marked_frame *frame = &marked->frames[i];
		const struct stack_location *location =
			map_get(&stacks->locations, text_hash(frame->build_id), frame->address);

		if (location)
			stack_speller_add(&stacks->speller, location);
		else
			stack_speller_add_unnamed(&stacks->speller, frame->path, frame->address);
	}
	return stack_speller_take(&stacks->speller, timeline);
}

/* NULL if the marker is malformed. */
static const struct call_stack *look_up(struct marker_stacks *stacks, struct timeline *timeline,
					struct text text, struct text arguments)
{
	const uint64_t modules = text_hash(text), frames = text_hash(arguments);
	struct call_stack *stack = map_get(&stacks->spelled, modules, frames);
	struct marked_stack marked;

	if (stack || !marked_stack_parse(&marked, text, arguments))
		return stack;
	stack = arena_allocate(&stacks->arena, sizeof(*stack), timeline->error);
	if (stack) {
		*stack = spell(stacks, timeline, &marked);
		map_put(&stacks->spelled, modules, frames, stack, timeline->error);
	}
	return stack;
}

bool decode_stack_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct timeline *timeline = marker->timeline;
	struct marker_stacks **stacks = &marker->cache->stacks;
	const struct call_stack *stack;
	struct waiting_stack *waiting;

	if (!*stacks)
		*stacks = create(timeline->catalog);
	stack = *stacks ? look_up(*stacks, timeline, text, arguments) : NULL;
	if (!stack)
		return false;
	if (text_starts_with(arguments, TEXT(TRACEMARK_STACK_OF_ZONE " "))) {
		zone_annotate(timeline, marker->thread, &(struct zone_notes){ .stack = *stack });
		return true;
	}
	waiting = array_at(&(*stacks)->waiting, marker->thread->index, timeline->error);
	if (waiting)
		*waiting = (struct waiting_stack){ marker->time, *stack };
	return true;
}

struct call_stack marker_take_stack(const struct marker *marker)
{
	const struct marker_stacks *stacks = marker->cache->stacks;
	struct waiting_stack taken = { 0 };

	if (stacks && marker->thread->index < stacks->waiting.count) {
		taken = stacks->waiting.items[marker->thread->index];
		stacks->waiting.items[marker->thread->index] = (struct waiting_stack){ 0 };
	}
	/* A gap may have taken the marker that the stack was for. */
	return taken.time < marker->timeline->lossless_since ? (struct call_stack){ 0 }
							     : taken.stack;
}
