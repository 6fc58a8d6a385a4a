#include "symbols/pe_names.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/file.h"
#include "common/symbol_table.h"
#include "symbols/demangle.h"
#include "symbols/llvm_tools.h"
#include "symbols/msvc_names.h"
#include "symbols/pe_file.h"
#include "symbols/pe_search.h"
#include "symbols/pe_unwind.h"

/* A function that has no row in .pdata has no known end. Stubs of system calls are this long. */
#define LEAF_SIZE 32

struct found_frame {
	size_t index; /* of its address */
	const struct name *symbol;
	uint32_t file, line;
};

/* The frames of all addresses, each one's outermost first. Their symbols are still mangled. */
struct findings {
	const struct lookup *lookup;
	struct stack_tables *tables;
	ARRAY(struct found_frame) frames;
	struct names symbols;
	bool *is_named; /* by address */
};

static void add_frame(struct findings *findings, size_t index, struct text symbol, const char *file,
		      uint32_t line)
{
	struct error *error = findings->tables->error;
	struct found_frame *frame = array_push(&findings->frames, error);
	char path[PATH_MAX];

	if (!frame)
		return;
	snprintf(path, sizeof(path), "%s", file && line ? file : "");
	for (char *at = path; (at = strchr(at, '\\'));)
		*at = '/';
	*frame = (struct found_frame){ index, names_intern(&findings->symbols, symbol, error),
				       stack_tables_string(findings->tables, text_of(path)),
				       path[0] ? line : 0 };
	findings->is_named[index] = true;
}

/* One line of llvm-symbolizer's JSON, which lists the innermost frame first. */
static void add_answer(struct findings *findings, size_t index, struct text line)
{
	json_t *answer = json_loadb(line.data, line.length, 0, NULL);
	const json_t *frames = json_object_get(answer, "Symbol");
	const size_t count = json_array_size(frames);

	for (size_t i = 0; i < MIN(count, MAX_INLINED_FRAMES); i++) {
		const json_t *frame = json_array_get(frames, count - 1 - i);
		const char *symbol = json_string_value(json_object_get(frame, "FunctionName"));

		/* mingw's symbol tables also name sections, as in ".text". */
		if (!symbol || !*symbol || *symbol == '.')
			break;
		add_frame(findings, index, text_of(symbol),
			  json_string_value(json_object_get(frame, "FileName")),
			  (uint32_t)json_integer_value(json_object_get(frame, "Line")));
	}
	json_decref(answer);
}

static void ask_llvm(struct findings *findings, const char *path, int module_fd, int pdb_fd)
{
	const char *const arguments[] = { LLVM_SYMBOLIZER,
					  "--output-style=JSON",
					  "--relative-address",
					  "--no-demangle",
					  "--obj",
					  path,
					  NULL };
	const struct lookup *lookup = findings->lookup;
	struct buffer input, output;
	struct text answers, line;

	buffer_init(&input, findings->tables->error);
	buffer_init(&output, findings->tables->error);
	for (size_t i = 0; i < lookup->count; i++)
		buffer_printf(&input, "0x%" PRIx64 "\n", lookup->addresses[i]);
	llvm_tool_run(&(struct llvm_run){ arguments, buffer_text(&input), { module_fd, pdb_fd } },
		      &output);
	answers = buffer_text(&output);
	for (size_t i = 0; i < lookup->count && text_take_line(&answers, &line); i++)
		add_answer(findings, i, line);
	buffer_finish(&input);
	buffer_finish(&output);
}

/*
 * LLVM reaches a PDB only through a module, and takes any file of the name that it finds there. So
 * it gets an empty module that names the PDB which we have checked.
 */
static int make_module_naming(const char *pdb_path)
{
	enum {
		HEADER = 0x40,
		SECTION = HEADER + 24 + 240,
		DEBUG = 0x200,
		RECORD = DEBUG + 28
	};
	static const struct {
		uint32_t offset, value;
	} words[] = {
		{ 0, 'M' | 'Z' << 8 },
		{ 0x3c, HEADER },
		{ HEADER, 'P' | 'E' << 8 },
		{ HEADER + 4, 0x8664 | 1 << 16 }, /* x86-64, with one section */
		{ HEADER + 20, 240 },		  /* the size of the optional header */
		{ HEADER + 24, 0x20b },
		{ HEADER + 132, 16 },	 /* directories */
		{ HEADER + 184, DEBUG }, /* the debug directory, and its size */
		{ HEADER + 188, 28 },
		{ SECTION + 8, 0x200 }, /* its size and address, in memory and in the file */
		{ SECTION + 12, DEBUG },
		{ SECTION + 16, 0x200 },
		{ SECTION + 20, DEBUG },
		{ DEBUG + 12, 2 }, /* CodeView: its size, address and offset */
		{ DEBUG + 16, 0x100 },
		{ DEBUG + 20, RECORD },
		{ DEBUG + 24, RECORD },
		{ RECORD, 'R' | 'S' << 8 | 'D' << 16 | 'S' << 24 },
	};
	const int fd = memfd_create("module", MFD_CLOEXEC);
	char image[DEBUG + 0x200] = "";

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		for (uint32_t byte = 0; byte < 4; byte++)
			image[words[i].offset + byte] = (char)(words[i].value >> 8 * byte);
	snprintf(image + RECORD + 24, 0x100 - 24, "%s", pdb_path);
	if (fd >= 0)
		write_all(fd, image, sizeof(image));
	return fd;
}

static void name_from_pdb(struct findings *findings, int pdb_fd)
{
	const int fd = make_module_naming(descriptor_path(pdb_fd).text);

	if (fd >= 0)
		ask_llvm(findings, descriptor_path(fd).text, fd, pdb_fd);
	close_if_open(fd);
}

/* While a module names a PDB, LLVM does not read its DWARF. */
static int copy_without_pdb(const struct binary *module)
{
	const int fd = memfd_create("module", MFD_CLOEXEC);
	const uint64_t no_directory = 0;

	if (fd >= 0 && lseek(module->fd, 0, SEEK_SET) == 0 && copy_to_end(module->fd, fd) &&
	    write_at(fd, &no_directory, sizeof(no_directory), module->pe.debug_offset))
		return fd;
	close_if_open(fd);
	return -1;
}

/* By the module's own path, LLVM also finds a file that its .gnu_debuglink names. */
static void name_from_dwarf(struct findings *findings, const struct binary *module)
{
	struct stat status;
	int copy;

	if (pe_pdb_path(module).text[0]) {
		copy = copy_without_pdb(module);
		if (copy >= 0)
			ask_llvm(findings, descriptor_path(copy).text, copy, -1);
		close_if_open(copy);
	} else if (stat(module->path, &status) == 0 && is_same_file(&status, &module->status)) {
		ask_llvm(findings, module->path, -1, -1);
	} else {
		ask_llvm(findings, descriptor_path(module->fd).text, module->fd, -1);
	}
}

struct exports {
	struct symbol_table table;
	struct names names;
	struct error *error;
};

static void add_export(void *context, uint32_t address, struct text name)
{
	struct exports *exports = context;

	/* Of aliases the first in the alphabet is used, as NtClose is before ZwClose. */
	symbol_table_add(
		&exports->table,
		(struct symbol){
			.address = address,
			.size = LEAF_SIZE,
			.name = name_text(names_intern(&exports->names, name, exports->error)),
			.rank = UINT32_MAX - (uint32_t)exports->table.symbols.count },
		exports->error);
}

/* Most functions are not exported, so the nearest export would mostly be a wrong name. */
static const struct symbol *export_at(const struct exports *exports, const struct binary *module,
				      uint64_t address)
{
	const uint32_t start = pe_function_start(module, address);
	const struct symbol *symbol = symbol_table_find(&exports->table, start ? start : address);

	if (!symbol || start)
		return symbol && symbol->address == start ? symbol : NULL;
	return symbol->address >= pe_function_before(module, address).end ? symbol : NULL;
}

static void name_from_exports(struct findings *findings, const struct binary *module)
{
	struct exports exports = { .error = findings->tables->error };
	const struct lookup *lookup = findings->lookup;

	pe_visit_exports(module, add_export, &exports);
	symbol_table_sort(&exports.table);
	for (size_t i = 0; i < lookup->count; i++) {
		const struct symbol *symbol =
			findings->is_named[i] ? NULL
					      : export_at(&exports, module, lookup->addresses[i]);

		if (symbol)
			add_frame(findings, i, symbol->name, NULL, 0);
	}
	symbol_table_finish(&exports.table);
	names_finish(&exports.names);
}

/* gcc calls a copy or a part of a C function "f.constprop.0" or "f.cold". */
static struct text without_suffix(struct text symbol)
{
	struct text rest = symbol, name;

	return text_take_until(&rest, '.', &name) && !text_find(name, TEXT("<")) ? name : symbol;
}

static uint32_t function_of(struct findings *findings, const struct msvc_names *msvc,
			    const struct name *symbol)
{
	const struct text text = name_text(symbol);
	char *plain = demangle(text);
	const uint32_t string = stack_tables_string(
		findings->tables, plain			  ? text_of(plain)
				  : is_msvc_mangled(text) ? msvc_names_get(msvc, symbol)
							  : without_suffix(text));

	free(plain);
	return string;
}

static void deliver(struct findings *findings)
{
	const struct found_frame *found = findings->frames.items;
	struct stack_frame frames[MAX_INLINED_FRAMES];
	struct error *error = findings->tables->error;
	struct msvc_names msvc = { 0 };
	size_t depth = 0;

	for (size_t i = 0; i < findings->frames.count; i++)
		msvc_names_add(&msvc, found[i].symbol, error);
	msvc_names_demangle(&msvc, error);
	for (size_t i = 0; i < findings->frames.count && !error->failed; i++) {
		frames[depth++] =
			(struct stack_frame){ function_of(findings, &msvc, found[i].symbol),
					      found[i].file, found[i].line };
		if (i + 1 < findings->frames.count && found[i + 1].index == found[i].index)
			continue;
		findings->lookup->take(findings->lookup->context, found[i].index, frames, depth);
		depth = 0;
	}
	msvc_names_finish(&msvc);
}

void pe_names_find(const struct lookup *lookup, const struct binary *module,
		   struct stack_tables *tables)
{
	struct findings findings = { lookup, tables,
				     .is_named =
					     allocate(lookup->count, sizeof(bool), tables->error) };
	const struct binary *fullest = module;
	struct binary found;
	int pdb_fd;

	if (!findings.is_named)
		return;
	binary_init(&found, MODULE_UNREAD, lookup->search->path);
	if (!module || !module->pe.may_have_names) {
		binary_adopt(&found, find_pe_module(lookup->search), tables->error);
		fullest = &found;
	}
	if (!module)
		module = &found;
	pdb_fd = find_pdb(lookup->search, pe_pdb_path(module).text);
	if (pdb_fd >= 0)
		name_from_pdb(&findings, pdb_fd);
	if (!findings.frames.count && fullest->pe.may_have_names)
		name_from_dwarf(&findings, fullest);
	name_from_exports(&findings, module);
	deliver(&findings);
	close_if_open(pdb_fd);
	binary_finish(&found);
	free(findings.is_named);
	free(findings.frames.items);
	names_finish(&findings.symbols);
}
