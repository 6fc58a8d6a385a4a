#include "symbols/resolve.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/file.h"
#include "common/symbol_table.h"
#include "symbols/debug_files.h"
#include "symbols/elf_names.h"
#include "symbols/files.h"
#include "symbols/function_starts.h"
#include "symbols/kernel.h"
#include "symbols/lookup.h"
#include "symbols/pe_names.h"

/* One module's part of `wanted`. */
struct span {
	const struct wanted_location *first, *end;
};

/* 0 without a name, 1 with a function, 2 with a line too. */
static int detail_of(const struct stack_frame *frames, size_t first, size_t count)
{
	return count ? 1 + (frames[first + count - 1].line != 0) : 0;
}

static int location_detail(const struct stack_tables *tables, const struct stack_location *location)
{
	return detail_of(tables->frames.items, location->first_frame, location->frame_count);
}

static int compare_wanted(const void *a, const void *b)
{
	const struct wanted_location *left = a, *right = b;

	if (left->module != right->module)
		return left->module < right->module ? -1 : 1;
	return (left->address > right->address) - (left->address < right->address);
}

void resolver_init(struct resolver *resolver, struct stack_tables *tables,
		   const char *const *folders, size_t folder_count)
{
	*resolver = (struct resolver){ .tables = tables,
				       .folders = folders,
				       .folder_count = folder_count };
	for (uint32_t i = 0; i < tables->locations.count; i++) {
		const struct stack_location *location = &tables->locations.items[i];

		if (location_detail(tables, location) < 2 &&
		    array_extend(&resolver->wanted, tables->error))
			resolver->wanted.items[resolver->wanted.count - 1] =
				(struct wanted_location){ location->module, i,
							  location_address(location) };
	}
	array_sort(&resolver->wanted, compare_wanted);
}

void resolver_finish(struct resolver *resolver)
{
	free(resolver->wanted.items);
}

static size_t count_before(const struct resolver *resolver, uint64_t module)
{
	size_t low = 0, high = resolver->wanted.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (resolver->wanted.items[middle].module < module)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool find_span(const struct resolver *resolver, uint32_t module, struct span *span)
{
	if (!resolver->wanted.count || resolver->tables->error->failed)
		return false;
	span->first = resolver->wanted.items + count_before(resolver, module);
	span->end = resolver->wanted.items + count_before(resolver, (uint64_t)module + 1);
	return span->first < span->end;
}

/* Keeps what the location has, unless these frames say more. */
static void offer_frames(struct resolver *resolver, uint32_t index,
			 const struct stack_frame *frames, size_t count)
{
	struct stack_tables *tables = resolver->tables;
	struct stack_location *location = &tables->locations.items[index];

	if (detail_of(frames, 0, count) <= location_detail(tables, location) ||
	    !array_reserve(&tables->frames, tables->frames.count + count, tables->error))
		return;
	location->first_frame = (uint32_t)tables->frames.count;
	location->frame_count = (uint32_t)count;
	for (size_t i = 0; i < count; i++)
		tables->frames.items[tables->frames.count++] = frames[i];
	resolver->improved++;
}

static void offer_symbol(struct resolver *resolver, uint32_t index, const struct symbol *symbol)
{
	const struct stack_frame frame = { .function = function_string(resolver->tables,
								       symbol->name) };

	offer_frames(resolver, index, &frame, 1);
}

/* Lines of "START SIZE NAME" in hexadecimal. A later line replaces an earlier one. */
static void read_jit_map(struct symbol_table *table, struct text text, struct error *error)
{
	for (struct text line; text_take_line(&text, &line);) {
		struct symbol symbol = { .rank = (uint32_t)table->symbols.count };

		text_take(&line, TEXT("0x"));
		if (!text_take_hex(&line, &symbol.address) || !text_take(&line, TEXT(" ")))
			continue;
		text_take(&line, TEXT("0x"));
		if (!text_take_hex(&line, &symbol.size) || !symbol.size)
			continue;
		symbol.name = text_trim(line);
		if (symbol.name.length)
			symbol_table_add(table, symbol, error);
	}
	symbol_table_sort(table);
}

/* Anyone can write to /tmp, so the map counts only if the process's own user made it. */
static int open_jit_map(const struct binary *jit)
{
	char path[64];
	struct stat status;
	int fd;

	snprintf(path, sizeof(path), "%s%s", jit->fd < 0 ? "/tmp/" : "", jit->path);
	fd = open_in_folder_as_caller(jit->fd, path);
	if (fd < 0 || (fstat(fd, &status) == 0 && status.st_uid == jit->jit_owner))
		return fd;
	close(fd);
	return -1;
}

static void name_from_jit_map(struct resolver *resolver, struct span span, const struct binary *jit)
{
	struct symbol_table table = { 0 };
	struct buffer text;

	buffer_init(&text, resolver->tables->error);
	read_and_close(open_jit_map(jit), &text);
	read_jit_map(&table, buffer_text(&text), text.error);
	for (const struct wanted_location *wanted = span.first; wanted < span.end; wanted++) {
		const struct symbol *symbol = symbol_table_find(&table, wanted->address);

		if (symbol)
			offer_symbol(resolver, wanted->location, symbol);
	}
	symbol_table_finish(&table);
	buffer_finish(&text);
}

struct offer {
	struct resolver *resolver;
	struct span span;
};

static void take_frames(void *context, size_t index, const struct stack_frame *frames, size_t count)
{
	const struct offer *offer = context;

	offer_frames(offer->resolver, offer->span.first[index].location, frames, count);
}

/*
 * Sets the lookup's addresses, and returns them for free(). `layout` turns the locations' file
 * offsets into addresses; it is NULL if they need no turning.
 */
static uint64_t *ask_for(struct lookup *lookup, struct offer *offer, const struct binary *layout)
{
	const struct wanted_location *wanted = offer->span.first;
	const size_t count = (size_t)(offer->span.end - wanted);
	uint64_t *addresses = allocate(count, sizeof(*addresses), offer->resolver->tables->error);

	for (size_t i = 0; addresses && i < count; i++)
		addresses[i] =
			layout ? binary_address(layout, wanted[i].address) : wanted[i].address;
	lookup->addresses = addresses;
	lookup->count = count;
	lookup->take = take_frames;
	lookup->context = offer;
	return addresses;
}

/* `lookup` has the file and the search. False if the file could not be read. */
static bool name_from_elf(struct resolver *resolver, struct span span, struct lookup lookup,
			  const struct binary *layout)
{
	struct offer offer = { resolver, span };
	uint64_t *addresses = ask_for(&lookup, &offer, layout);
	const bool was_read = addresses && lookup_run(&lookup, resolver->tables);

	free(addresses);
	return was_read;
}

static void name_from_pe(struct resolver *resolver, struct span span,
			 const struct debug_search *search, const struct binary *module)
{
	struct lookup lookup = { .fd = -1, .search = search };
	struct offer offer = { resolver, span };
	uint64_t *addresses = ask_for(&lookup, &offer, NULL);

	if (addresses)
		pe_names_find(&lookup, module, resolver->tables);
	free(addresses);
}

static struct debug_search search_for(const struct resolver *resolver, uint32_t module)
{
	const struct stack_tables *tables = resolver->tables;
	const struct stack_module *row = &tables->modules.items[module];

	return (struct debug_search){ .path = stack_tables_text(tables, row->path).data,
				      .build_id = stack_tables_text(tables, row->build_id).data,
				      .folders = resolver->folders,
				      .folder_count = resolver->folder_count,
				      .held_fd = -1 };
}

/* A module's sections are loaded apart, so only offsets within .text are sure to hold. */
static void add_kernel_lines(struct resolver *resolver, struct span span, uint32_t module,
			     bool stays_local)
{
	struct debug_search search = search_for(resolver, module);
	int fd;

	if (!*search.build_id)
		return;
	search.stays_local = stays_local;
	fd = open_vmlinux(search.build_id);
	if (fd < 0)
		fd = find_debug_file(&search);
	if (fd >= 0)
		name_from_elf(resolver, span,
			      (struct lookup){ .fd = fd, .search = &search, .is_from_text = true },
			      NULL);
	close_if_open(fd);
}

static uint32_t kernel_module_for(struct stack_tables *tables, struct text name,
				  const struct build_id *build_id)
{
	const uint32_t path = stack_tables_string(tables, name);
	const uint32_t id = stack_tables_string(tables, text_of(build_id->text));

	for (uint32_t i = 0; i < tables->modules.count; i++)
		if (tables->modules.items[i].kind == MODULE_KERNEL &&
		    tables->modules.items[i].path == path &&
		    tables->modules.items[i].build_id == id)
			return i;
	return stack_tables_add_module(tables, MODULE_KERNEL, name, text_of(build_id->text));
}

/*
 * Names the kernel's addresses, and moves each to the image that it lies in. As an offset there it
 * holds wherever the image was loaded. `moved` gets those that a debug file could say more about.
 */
static void name_from_kallsyms(struct resolver *resolver, struct span span,
			       const struct symbol_table *kallsyms, struct resolver *moved)
{
	struct stack_tables *tables = resolver->tables;
	struct kernel_image image = { .text = 0 };
	struct text image_name = TEXT("");
	uint32_t module = 0;

	for (const struct wanted_location *wanted = span.first; wanted < span.end; wanted++) {
		const struct symbol *symbol = symbol_table_find(kallsyms, wanted->address);
		struct stack_location *location = &tables->locations.items[wanted->location];
		struct text name;
		uint64_t offset;

		if (!symbol)
			continue;
		offer_symbol(resolver, wanted->location, symbol);
		name = symbol->module.length ? symbol->module : TEXT(KERNEL_NAME);
		if (!text_equals(name, image_name)) {
			image_name = name;
			image = kernel_image_named(name, kallsyms, tables->error);
			module = kernel_module_for(tables, name, &image.build_id);
		}
		offset = wanted->address - image.text;
		location->module = module;
		location->address_low = (uint32_t)offset;
		location->address_high = (uint32_t)(offset >> 32);
		if (image.text && array_extend(&moved->wanted, tables->error))
			moved->wanted.items[moved->wanted.count - 1] =
				(struct wanted_location){ module, wanted->location, offset };
	}
	array_sort(&moved->wanted, compare_wanted);
}

/* A kernel's debug file has hundreds of megabytes, so only `symbolize` asks a server for it. */
static void name_kernel(struct resolver *resolver, struct span span)
{
	struct resolver moved = { .tables = resolver->tables };
	struct symbol_table kallsyms = { 0 };
	struct buffer text;

	buffer_init(&text, resolver->tables->error);
	read_and_close(open_regular(AT_FDCWD, 0, "/proc/kallsyms"), &text);
	symbol_table_read_kallsyms(&kallsyms, buffer_text(&text), text.error);
	name_from_kallsyms(resolver, span, &kallsyms, &moved);
	symbol_table_finish(&kallsyms);
	buffer_finish(&text);
	for (uint32_t i = 0; i < resolver->tables->modules.count; i++)
		if (find_span(&moved, i, &span))
			add_kernel_lines(&moved, span, i, true);
	resolver_finish(&moved);
}

void resolver_search_module(struct resolver *resolver, uint32_t module)
{
	const uint32_t kind = resolver->tables->modules.items[module].kind;
	const struct debug_search search = search_for(resolver, module);
	struct binary found;
	struct span span;
	int fd;

	if (kind == MODULE_KERNEL && find_span(resolver, module, &span))
		add_kernel_lines(resolver, span, module, false);
	if (kind == MODULE_PE && find_span(resolver, module, &span))
		name_from_pe(resolver, span, &search, NULL);
	if ((kind != MODULE_ELF && kind != MODULE_UNREAD) || !find_span(resolver, module, &span))
		return;
	fd = kind == MODULE_ELF ? find_debug_file(&search) : -1;
	if (fd < 0 && kind == MODULE_ELF)
		fd = find_symbol_file(&search);
	binary_init(&found, MODULE_UNREAD, search.path);
	binary_adopt(&found, fd >= 0 ? fd : find_binary(&search), resolver->tables->error);
	if (found.kind == MODULE_ELF)
		name_from_elf(resolver, span, (struct lookup){ .fd = found.fd, .search = &search },
			      kind == MODULE_UNREAD ? &found : NULL);
	binary_finish(&found);
}

void resolver_name_module(struct resolver *resolver, uint32_t module, const struct binary *binary)
{
	struct debug_search search;
	struct span span;

	if (!find_span(resolver, module, &span))
		return;
	search = search_for(resolver, module);
	search.held_fd = binary->debug_fd;
	if (binary->kind == MODULE_JIT)
		name_from_jit_map(resolver, span, binary);
	else if (binary->kind == MODULE_PE && binary_is_intact(binary))
		name_from_pe(resolver, span, &search, binary);
	else if (binary->kind != MODULE_ELF || !binary_is_intact(binary) ||
		 !name_from_elf(resolver, span,
				(struct lookup){ .fd = binary->fd, .search = &search }, NULL))
		resolver_search_module(resolver, module);
	if (binary->kind != MODULE_JIT && binary_is_intact(binary))
		function_starts_find(resolver->tables, module, binary);
}

static bool has_kernel_addresses(const struct stack_module *module)
{
	return module->kind == MODULE_KERNEL && !module->build_id;
}

void resolve_kernel(struct stack_tables *tables)
{
	const size_t count = tables->modules.count;
	struct resolver resolver;
	struct span span;

	resolver_init(&resolver, tables, NULL, 0);
	for (uint32_t i = 0; i < count; i++)
		if (has_kernel_addresses(&tables->modules.items[i]) &&
		    find_span(&resolver, i, &span))
			name_kernel(&resolver, span);
	resolver_finish(&resolver);
}

void forget_kernel_addresses(struct stack_tables *tables)
{
	for (size_t i = 0; i < tables->locations.count && !tables->error->failed; i++) {
		struct stack_location *location = &tables->locations.items[i];

		if (has_kernel_addresses(&tables->modules.items[location->module]))
			location->address_low = location->address_high = 0;
	}
}
