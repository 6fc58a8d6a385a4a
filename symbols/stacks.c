#include "symbols/stacks.h"

#include <fcntl.h>
#include <linux/perf_event.h>

#include "symbols/files.h"
#include "symbols/kernel.h"
#include "symbols/pe_unwind.h"
#include "symbols/resolve.h"
#include "symbols/unwind.h"

/* The dynamic loader's entry has no unwind rules, and its calls lie within this many bytes. */
#define ENTRY_CODE_SIZE 64

/* A location, with what unwinding needs to know about it. */
struct place {
	uint32_t location;
	struct binary *binary;
	uint64_t address;
	bool has_sought_rules, starts_callback;
	Dwarf_Frame *rules;
	struct slot_rules *pe_rules;
};

/* Innermost first. */
struct path {
	uint32_t locations[MAX_STACK_DEPTH];
	size_t depth;
};

static size_t read_chain_limit(struct error *error)
{
	uint64_t limit = PERF_MAX_STACK_DEPTH;
	struct buffer storage;
	struct text text;

	buffer_init(&storage, error);
	read_and_close(open_regular(AT_FDCWD, 0, "/proc/sys/kernel/perf_event_max_stack"),
		       &storage);
	text = buffer_text(&storage);
	text_take_u64(&text, &limit);
	buffer_finish(&storage);
	return (size_t)MIN(limit, MAX_STACK_DEPTH);
}

bool stacks_init(struct stacks *stacks, uid_t usual_owner, struct error *error)
{
	*stacks = (struct stacks){
		.processes = { .usual_owner = usual_owner, .error = error },
		.chain_limit = read_chain_limit(error),
	};
	stack_tables_init(&stacks->tables, error);
	stacks->kernel = processes_add_binary(&stacks->processes, MODULE_KERNEL, KERNEL_NAME);
	stacks->unknown = processes_add_binary(&stacks->processes, MODULE_UNKNOWN, "[unknown]");
	return !error->failed;
}

void stacks_finish(struct stacks *stacks)
{
	struct place *place;

	for (size_t position = 0; (place = map_next(&stacks->places, &position));)
		free(place->rules);
	map_finish(&stacks->places);
	map_finish(&stacks->nodes);
	arena_finish(&stacks->arena);
	processes_finish(&stacks->processes);
	stack_tables_finish(&stacks->tables);
}

static struct place *place_in(struct stacks *stacks, struct binary *binary, uint64_t address)
{
	struct stack_tables *tables = &stacks->tables;
	struct place *place;

	if (!binary->has_module) {
		binary->module = stack_tables_add_module(
			tables, binary->kind,
			binary->kind == MODULE_JIT ? TEXT("[jit]") : text_of(binary->path),
			text_of(binary->kind == MODULE_PE ? binary->pe.identity.text
							  : binary->build_id.text));
		binary->has_module = true;
		binary_reopen(binary);
		binary_spare_descriptors(binary);
	}
	place = map_get(&stacks->places, binary->module, address);
	if (place)
		return place;
	place = arena_allocate(&stacks->arena, sizeof(*place), tables->error);
	if (!place || !array_extend(&tables->locations, tables->error) ||
	    !map_put(&stacks->places, binary->module, address, place, tables->error))
		return NULL;
	*place = (struct place){
		(uint32_t)tables->locations.count - 1, binary, address, false, false, NULL, NULL
	};
	tables->locations.items[place->location] =
		(struct stack_location){ .module = binary->module,
					 .address_low = (uint32_t)address,
					 .address_high = (uint32_t)(address >> 32) };
	return place;
}

/* Returns the place, or NULL if it could not be added. */
static struct place *add_to_path(struct path *path, struct place *place)
{
	if (!place || path->depth == MAX_STACK_DEPTH)
		return NULL;
	path->locations[path->depth++] = place->location;
	return place;
}

/* An address outside all code is kept only if the thread was really there. Else it is junk. */
static struct place *add_user_frame(struct stacks *stacks, struct path *path, uint32_t pid,
				    uint64_t pc, bool is_exact)
{
	uint64_t within = 0;
	struct binary *binary = processes_locate(&stacks->processes, pid, pc - !is_exact, &within);

	if (binary)
		return add_to_path(path, place_in(stacks, binary, within));
	if (is_exact)
		add_to_path(path, place_in(stacks, stacks->unknown, pc));
	return NULL;
}

/* These two return whether the stack seems whole. */

static bool follow_chain(struct stacks *stacks, const struct raw_stack *raw, struct path *path)
{
	struct cursor chain = raw->chain;
	size_t user_frames = 0;
	uint64_t context = 0;
	bool is_exact = true;

	while (chain.left) {
		const uint64_t entry = cursor_u64(&chain);
		const uint64_t pc = path->depth ? entry : raw->ip;

		if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			context = entry;
			is_exact = true;
			continue;
		}
		if (context == (uint64_t)PERF_CONTEXT_KERNEL) {
			/* A precise sample may have skidded into the kernel. */
			const uint64_t address = (pc ^ entry) >> 63 ? entry : pc;

			add_to_path(path, place_in(stacks, stacks->kernel, address - !is_exact));
		} else if (context == (uint64_t)PERF_CONTEXT_USER && entry) {
			if (!add_user_frame(stacks, path, raw->pid, (pc ^ entry) >> 63 ? entry : pc,
					    is_exact))
				return false;
			user_frames++;
		}
		is_exact = false;
	}
	return user_frames != 1 && path->depth < stacks->chain_limit;
}

static void seek_rules(struct stacks *stacks, struct place *place, bool is_exact)
{
	struct slot_rules rules;

	place->has_sought_rules = true;
	if (place->binary->kind != MODULE_PE) {
		place->rules = binary_unwind_rules(place->binary, place->address);
		return;
	}
	binary_reopen(place->binary);
	if (binary_is_intact(place->binary) &&
	    pe_unwind_rules(place->binary, place->address, is_exact, &rules) &&
	    (place->pe_rules =
		     arena_allocate(&stacks->arena, sizeof(rules), stacks->tables.error))) {
		*place->pe_rules = rules;
		place->starts_callback =
			wine_starts_callback(place->binary, place->address, &rules);
	}
	binary_spare_descriptors(place->binary);
}

static enum unwind_result step(struct unwinder *unwinder, const struct place *place)
{
	const struct binary *binary = place->binary;

	if (place->rules)
		return unwind_by_rules(unwinder, place->rules);
	if (place->pe_rules)
		return unwind_by_slots(unwinder, place->pe_rules);
	if (binary->entry && place->address - binary->entry < ENTRY_CODE_SIZE)
		return UNWIND_OUTERMOST;
	/* JITs keep frame pointers. In other code, that register may point to any frame at all. */
	return binary->kind == MODULE_JIT ? unwind_by_frame_pointer(unwinder) : UNWIND_FAILED;
}

static bool is_called_from_windows(struct stacks *stacks, uint32_t pid, struct cursor wine_frame)
{
	uint64_t within;
	const struct binary *caller =
		processes_locate(&stacks->processes, pid, wine_return_address(wine_frame), &within);

	return caller && caller->kind != MODULE_ELF;
}

/* Stops early, with UNWIND_STEPPED, where Wine came from Windows code; and then gives the frame. */
static enum unwind_result unwind_one_stack(struct stacks *stacks, const struct raw_stack *raw,
					   struct unwinder *unwinder, struct path *path,
					   struct memory_copy *wine_frame)
{
	enum unwind_result result = UNWIND_STEPPED;
	struct cursor outer = raw->wine.outer;

	while (result == UNWIND_STEPPED) {
		struct place *place =
			add_user_frame(stacks, path, raw->pid, unwinder->pc, unwinder->pc_is_exact);
		const bool was_return = !unwinder->pc_is_exact;

		if (!place)
			return UNWIND_FAILED;
		if (!place->has_sought_rules)
			seek_rules(stacks, place, unwinder->pc_is_exact);
		if (place->rules && place->binary->is_wine &&
		    wine_find_frame(unwinder, place->rules, wine_frame) &&
		    is_called_from_windows(stacks, raw->pid, wine_frame->bytes))
			break;
		result = place->starts_callback
				 ? wine_return(unwinder, cursor_slice(&outer, WINE_FRAME_SIZE))
				 : step(unwinder, place);
		/* A signal handler returns to the start of a trampoline, which never called it. */
		if (result == UNWIND_STEPPED && was_return && unwinder->pc_is_exact) {
			path->depth--;
			add_to_path(path, place_in(stacks, place->binary, place->address + 1));
		}
	}
	return result;
}

/* A waiting thread's own stack stands still, which tells this wait from a later one like it. */
static struct memory_copy witness_of(const struct raw_stack *raw, struct memory_copy stack,
				     const struct memory_copy *frame)
{
	stack.bytes = cursor_slice(&stack.bytes, frame->address + WINE_FRAME_SIZE - stack.address);
	return raw->is_wait ? stack : *frame;
}

/* Whether unwinding has ended on Wine's Unix stack, short of the frame that the kernel copied. */
static bool has_stopped_short(struct stacks *stacks, const struct raw_stack *raw,
			      const struct unwinder *unwinder)
{
	const uint64_t start = unwinder->memory[0].address;

	return raw->wine.stack.bytes.left &&
	       unwinder->registers[X86_64_SP] - start <= raw->wine.frame.address - start &&
	       is_called_from_windows(stacks, raw->pid, raw->wine.frame.bytes);
}

static bool unwind(struct stacks *stacks, const struct raw_stack *raw, struct path *path)
{
	uint8_t storage[WINE_MOST_PAGES * WINE_PAGE_SIZE];
	struct wine_call call = raw->wine;
	struct memory_copy frame;
	struct unwinder unwinder;
	enum unwind_result result;

	if (!unwinder_init(&unwinder, raw->is_32_bit, raw->registers, raw->memory)) {
		add_user_frame(stacks, path, raw->pid, unwinder.pc, true);
		return false;
	}
	unwinder.memory[1] = call.frame;
	unwinder.memory[2] = call.stack;
	result = unwind_one_stack(stacks, raw, &unwinder, path, &frame);
	if (result == UNWIND_STEPPED && !call.stack.bytes.left) {
		const struct memory_copy witness = witness_of(raw, unwinder.memory[0], &frame);

		call.frame = frame;
		call.stack = wine_read_stack(raw->pid, &frame, &witness, storage);
		stacks->reads_wine_late = true;
	} else if (result == UNWIND_FAILED && has_stopped_short(stacks, raw, &unwinder)) {
		/* The Unix code went deeper than perf's copy. This stands for the frames between.
		 */
		add_to_path(path, place_in(stacks, stacks->unknown, 0));
	} else if (result != UNWIND_STEPPED) {
		return result == UNWIND_OUTERMOST;
	}
	wine_return(&unwinder, call.frame.bytes);
	unwinder.memory[0] = call.stack;
	return unwind_one_stack(stacks, raw, &unwinder, path, &frame) == UNWIND_OUTERMOST;
}

uint32_t stacks_node_for(struct stacks *stacks, uint32_t caller, uint32_t location)
{
	struct stack_tables *tables = &stacks->tables;
	uint32_t *number = map_get(&stacks->nodes, caller, location);

	if (number)
		return *number;
	number = arena_allocate(&stacks->arena, sizeof(*number), tables->error);
	if (!number || !array_extend(&tables->nodes, tables->error))
		return 0;
	*number = (uint32_t)tables->nodes.count;
	tables->nodes.items[*number - 1] = (struct stack_node){ caller, location };
	map_put(&stacks->nodes, caller, location, number, tables->error);
	return *number;
}

uint32_t stacks_add(struct stacks *stacks, const struct raw_stack *raw, bool *truncated)
{
	uint32_t stack = 0;
	struct path path;

	path.depth = 0;
	*truncated = !follow_chain(stacks, raw, &path);
	if (raw->registers.left)
		*truncated |= !unwind(stacks, raw, &path);
	while (path.depth)
		stack = stacks_node_for(stacks, stack, path.locations[--path.depth]);
	return stack;
}

void stacks_resolve(struct stacks *stacks)
{
	struct resolver resolver;

	resolver_init(&resolver, &stacks->tables, NULL, 0);
	for (size_t i = 0; i < stacks->processes.binaries.count; i++) {
		struct binary *binary = stacks->processes.binaries.items[i];

		if (!binary->has_module || binary->kind == MODULE_KERNEL)
			continue;
		binary_reopen(binary);
		resolver_name_module(&resolver, binary->module, binary);
		binary_spare_descriptors(binary);
	}
	resolver_finish(&resolver);
	resolve_kernel(&stacks->tables);
	forget_kernel_addresses(&stacks->tables);
}
