#include "analysis/frames/verdicts/sites.h"

/* About 100 MB. Past it, new stacks count as if they had not been sampled. */
#define MOST_NODES (1024 * 1024)

struct stack_builder {
	struct sites *sites;
	const struct call_node *node;
	bool is_full;
};

uint64_t hash_without_numbers(struct text text)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < text.length; i++)
		if (!is_digit(text.data[i]))
			hash = hash * 131 + (uint8_t)text.data[i];
	return hash;
}

const struct zone_site *site_of_zone(struct sites *sites, const struct name *name,
				     const struct name *file, uint32_t line)
{
	const uint64_t place = file ? (file->index + UINT64_C(1)) << 32 | line : 0;
	struct zone_site **first = array_at(&sites->first_zones, name->index, sites->error);
	struct zone_site *site;

	if (!first)
		return NULL;
	if (*first && (*first)->file == file && (!file || (*first)->line == line))
		return *first;
	site = map_get(&sites->other_zones, name->index, place);
	if (site || !(site = arena_allocate(&sites->arena, sizeof(*site), sites->error)))
		return site;
	*site = (struct zone_site){ name, file, line, name_traits(NAME_OF_ZONE, name),
				    hash_pair(hash_without_numbers(name_text(name)), place) };
	if (*first)
		map_put(&sites->other_zones, name->index, place, site, sites->error);
	else
		*first = site;
	return site;
}

static bool contains_any(struct text text, const char *const *parts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_find(text, text_of(parts[i])))
			return true;
	return false;
}

bool is_system_header(struct text path)
{
	static const char *const folders[] = { "/usr/include/", "/include/c++/", "/rustc/" };

	return contains_any(path, folders, ARRAY_SIZE(folders));
}

/* Containers and Steam's runtime keep the system's libraries under folders of these names too. */
bool is_system_library(struct text path)
{
	static const char *const folders[] = { "/usr/lib",    "/lib/wine/",	    "/lib64/wine/",
					       "\\Windows\\", "/windows/system32/", "/nix/store/",
					       "[vdso]" };
	const struct text file = text_after_last(path, '/');

	if (text_starts_with(path, TEXT("/usr/lib")) && !text_find(file, TEXT(".so")) &&
	    !text_find(file, TEXT(".dll")))
		return false;
	/* Ours stand between a program and its driver, wherever they are installed. */
	return text_starts_with(path, TEXT("/lib")) ||
	       text_starts_with(file, TEXT("libtracemark")) ||
	       contains_any(path, folders, ARRAY_SIZE(folders));
}

static const struct function *function_of(struct sites *sites, const struct call *call)
{
	const struct name *name = names_intern(sites->names, call->function, sites->error);
	const struct name *path = names_intern(sites->names, call->module, sites->error);
	struct function *function = map_get(&sites->functions, name->index, path->index);
	const struct name *module;

	if (function ||
	    !(function = arena_allocate(&sites->arena, sizeof(*function), sites->error)))
		return function;
	module = names_intern(sites->names, text_after_last(call->module, '/'), sites->error);
	*function = (struct function){
		.name = name,
		.module = module,
		.index = (uint32_t)sites->functions.count,
		.traits = call->is_kernel ? name_traits(NAME_OF_KERNEL_FUNCTION, name)
					  : name_traits(NAME_OF_FUNCTION, name) |
						    name_traits(NAME_OF_MODULE, module),
		.is_kernel = call->is_kernel,
		.is_named = !text_find(call->function, TEXT("+0x")),
		.in_library = call->is_kernel || is_system_library(call->module),
	};
	map_put(&sites->functions, name->index, path->index, function, sites->error);
	return function;
}

static void add_call(void *context, const struct call *call)
{
	struct stack_builder *builder = context;
	struct sites *sites = builder->sites;
	const struct call_node *caller = builder->node;
	const struct function *function = builder->is_full ? NULL : function_of(sites, call);
	const uint64_t key = function ? (uint64_t)function->index << 32 | call->line : 0;
	struct call_node *node = function ? map_get(&sites->nodes, (uintptr_t)caller, key) : NULL;

	if (function && !node && sites->nodes.count < MOST_NODES &&
	    (node = arena_allocate(&sites->arena, sizeof(*node), sites->error))) {
		*node = (struct call_node){
			.caller = caller,
			.function = function,
			.file = call->line ? names_intern(sites->names,
							  text_after_last(call->file, '/'),
							  sites->error)
					   : NULL,
			.line = call->line,
			.traits = function->traits | (caller ? caller->traits : 0),
			.is_programs = !function->in_library && !is_system_header(call->file),
		};
		map_put(&sites->nodes, (uintptr_t)caller, key, node, sites->error);
	}
	builder->node = node;
	builder->is_full = !node;
}

/* For a file that has only the stack's text. There an unnamed frame says what its module is. */
static void add_spelled_calls(struct stack_builder *builder, const struct sample *sample)
{
	const struct text stack = name_text(sample->stack);

	for (struct text rest = stack; rest.length;) {
		struct call call = { .is_kernel = sample->user_length &&
						  (size_t)(rest.data - stack.data) >
							  sample->user_length };
		const char *offset;

		if (!text_take_until(&rest, ';', &call.function)) {
			call.function = rest;
			rest = TEXT("");
		}
		offset = text_find(call.function, TEXT("+0x"));
		call.module = offset ? text_between(call.function.data, offset) : TEXT("");
		call.file = TEXT("");
		add_call(builder, &call);
	}
}

const struct call_node *site_of_sample(struct sites *sites, const struct sample *sample)
{
	const bool is_lasting = sample->list_calls || !name_is_lent(sample->stack);
	const uint64_t id = sample->list_calls ? sample->stack_id : (uintptr_t)sample->stack;
	const struct call_node **known = is_lasting ? map_get(&sites->stacks, id, 0) : NULL;
	struct stack_builder builder = { .sites = sites };

	if (known)
		return *known;
	if (sample->list_calls)
		sample->list_calls(sample, add_call, &builder);
	else
		add_spelled_calls(&builder, sample);
	if (is_lasting && builder.node &&
	    (known = arena_allocate(&sites->arena, sizeof(const struct call_node *),
				    sites->error))) {
		*known = builder.node;
		map_put(&sites->stacks, id, 0, known, sites->error);
	}
	return builder.node;
}

void sites_finish(struct sites *sites)
{
	free(sites->first_zones.items);
	map_finish(&sites->other_zones);
	map_finish(&sites->functions);
	map_finish(&sites->nodes);
	map_finish(&sites->stacks);
	arena_finish(&sites->arena);
}
