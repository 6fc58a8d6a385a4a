#include "symbols/jit_history.h"

#include "symbols/elf_names.h"
#include "symbols/jit_dump.h"

/* Bounds the memory that a dump can cost. */
#define MOST_VERSIONS (8 * 1024 * 1024)

struct sampled_address {
	uint64_t address;
	uint32_t location;
};

struct module_reading {
	struct jit_history *history;
	ARRAY(struct sampled_address) sampled; /* in order */
};

static int compare_addresses(const void *a, const void *b)
{
	const struct sampled_address *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

static int compare_versions(const void *a, const void *b)
{
	const struct jit_version *left = a, *right = b;

	if (left->location != right->location)
		return left->location < right->location ? -1 : 1;
	if (left->time != right->time)
		return left->time < right->time ? -1 : 1;
	return (left->order > right->order) - (left->order < right->order);
}

/* How many of the sorted items are not greater than `key`. */
static size_t count_up_to(const void *key, const void *items, size_t count, size_t size,
			  int (*compare)(const void *, const void *))
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = low + (count - low) / 2;

		if (compare((const char *)items + middle * size, key) <= 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static void add_versions(void *context, const struct jit_code *code)
{
	const struct module_reading *reading = context;
	struct jit_history *history = reading->history;
	struct error *error = history->stacks->tables.error;
	const struct sampled_address before = { .address = code->address - 1 };

	for (size_t i = count_up_to(&before, reading->sampled.items, reading->sampled.count,
				    sizeof(before), compare_addresses);
	     i < reading->sampled.count &&
	     reading->sampled.items[i].address - code->address < code->size &&
	     history->versions.count < MOST_VERSIONS && array_extend(&history->versions, error);
	     i++)
		history->versions.items[history->versions.count - 1] = (struct jit_version){
			reading->sampled.items[i].location, (uint32_t)history->versions.count,
			code->time, names_intern(&history->functions, code->name, error)
		};
}

static void read_module(struct jit_history *history, const struct binary *jit)
{
	const struct stack_tables *tables = &history->stacks->tables;
	struct module_reading reading = { .history = history };

	for (uint32_t i = 0; i < tables->locations.count; i++)
		if (tables->locations.items[i].module == jit->module &&
		    array_extend(&reading.sampled, tables->error))
			reading.sampled.items[reading.sampled.count - 1] = (struct sampled_address){
				location_address(&tables->locations.items[i]), i
			};
	array_sort(&reading.sampled, compare_addresses);
	jit_dump_read(jit->debug_fd, add_versions, &reading, tables->error);
	free(reading.sampled.items);
}

bool jit_history_init(struct jit_history *history, struct stacks *stacks)
{
	*history = (struct jit_history){ .stacks = stacks };
	for (size_t i = 0; i < stacks->processes.binaries.count; i++) {
		const struct binary *binary = stacks->processes.binaries.items[i];

		if (binary->kind == MODULE_JIT && binary->has_module && binary->debug_fd >= 0)
			read_module(history, binary);
	}
	array_sort(&history->versions, compare_versions);
	return history->versions.count && !stacks->tables.error->failed;
}

void jit_history_finish(struct jit_history *history)
{
	free(history->versions.items);
	names_finish(&history->functions);
	map_finish(&history->named);
	map_finish(&history->taken);
	arena_finish(&history->arena);
}

/* Some JITs write the record just after the code has begun to run, so the first counts earlier. */
static const struct name *function_at(const struct jit_history *history, uint32_t location,
				      int64_t time)
{
	const struct jit_version key = { location, UINT32_MAX, time, NULL };
	const struct jit_version *versions = history->versions.items;
	const size_t next =
		count_up_to(&key, versions, history->versions.count, sizeof(key), compare_versions);

	if (next && versions[next - 1].location == location)
		return versions[next - 1].function;
	return next < history->versions.count && versions[next].location == location
		       ? versions[next].function
		       : NULL;
}

/* The first name goes to the sampled location itself, and each further one to a copy. */
static uint32_t location_named(struct jit_history *history, uint32_t sampled,
			       const struct name *function)
{
	struct stack_tables *tables = &history->stacks->tables;
	uint32_t *known = map_get(&history->named, sampled, function->index);
	const bool needs_copy = !known && map_get(&history->taken, sampled, 0);
	struct stack_location location = tables->locations.items[sampled];

	if (known)
		return *known;
	known = arena_allocate(&history->arena, sizeof(*known), tables->error);
	if (!known || !array_extend(&tables->frames, tables->error) ||
	    (needs_copy && !array_extend(&tables->locations, tables->error)))
		return sampled;
	*known = needs_copy ? (uint32_t)tables->locations.count - 1 : sampled;
	location.first_frame = (uint32_t)tables->frames.count - 1;
	location.frame_count = 1;
	tables->frames.items[location.first_frame] =
		(struct stack_frame){ .function = function_string(tables, name_text(function)) };
	tables->locations.items[*known] = location;
	map_put(&history->named, sampled, function->index, known, tables->error);
	map_put(&history->taken, sampled, 0, known, tables->error);
	return *known;
}

uint32_t jit_history_stack_at(struct jit_history *history, uint32_t stack, int64_t time)
{
	const struct stack_tables *tables = &history->stacks->tables;
	uint32_t locations[MAX_STACK_DEPTH], node = stack;
	bool has_changed = false;
	size_t depth = 0;

	if (stack > tables->nodes.count || tables->error->failed)
		return stack;
	for (; node && depth < MAX_STACK_DEPTH; node = tables->nodes.items[node - 1].caller) {
		const uint32_t sampled = tables->nodes.items[node - 1].location;
		const struct name *function = function_at(history, sampled, time);

		locations[depth] = function ? location_named(history, sampled, function) : sampled;
		has_changed |= locations[depth++] != sampled;
	}
	if (!has_changed)
		return stack;
	while (depth)
		node = stacks_node_for(history->stacks, node, locations[--depth]);
	return node;
}
