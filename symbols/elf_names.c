#include "symbols/elf_names.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "common/file.h"
#include "common/symbol_table.h"
#include "common/user.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/plt.h"
#include "symbols/scopes.h"

#define DEEPEST_SCOPE 128
#define SPLIT_PACKAGE ".dwp"
/* Where a kernel module's sections are laid out; at 0 they would look like dropped code. */
#define OBJECT_BASE 0x10000

struct range {
	uint64_t start, end;
	Dwarf_Die die;
};

struct ranges {
	ARRAY(struct range) list;
};

struct read_file {
	int fd;
	struct stat status;
};

struct elf_names {
	struct stack_tables *tables;
	const struct debug_search *search;
	Dwfl *session;
	Dwfl_Module *module;
	int dwarf_fd; /* libdwfl's, of the file with the DWARF */
	int shared_fd;
	Dwarf *shared; /* what dwz moved out of that file */
	ARRAY(struct read_file) files;
	struct symbol_table symbols;
	/* libdw's own lookups search in a line, or need an index that clang does not write. */
	struct ranges units;
	struct ranges functions; /* of `listed_unit` */
	const void *listed_unit;
	struct scopes scopes;
};

uint32_t function_string(struct stack_tables *tables, struct text symbol)
{
	char *plain = demangle(symbol);
	const uint32_t string = stack_tables_string(tables, plain ? text_of(plain) : symbol);

	free(plain);
	return string;
}

/* libdwfl may close its descriptor, so this keeps another. */
static void note_file(struct elf_names *names, int fd)
{
	struct read_file file = { .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0) };

	if (file.fd >= 0 && fstat(file.fd, &file.status) == 0 &&
	    array_extend(&names->files, names->tables->error))
		names->files.items[names->files.count - 1] = file;
	else
		close_if_open(file.fd);
}

bool elf_names_is_intact(const struct elf_names *names)
{
	for (size_t i = 0; i < names->files.count; i++)
		if (!file_is_unchanged(names->files.items[i].fd, &names->files.items[i].status))
			return false;
	return true;
}

/* libdwfl asks first for the debug file, and then for the one that attach_shared() looks for. */
static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			  const char *path, const char *link, GElf_Word crc, char **found_path)
{
	struct elf_names *names = *data;
	Dwarf_Addr debug_bias;
	int fd;

	(void)name, (void)base, (void)path, (void)found_path;
	dwfl_module_info(module, NULL, NULL, NULL, &debug_bias, NULL, NULL, NULL);
	if (debug_bias != (Dwarf_Addr)-1)
		return -1;
	fd = find_debug_file(names->search);
	if (fd < 0 && link)
		fd = find_linked_file(names->search, link, crc);
	if (fd < 0)
		fd = find_symbol_file(names->search);
	if (fd >= 0)
		names->dwarf_fd = fd;
	note_file(names, fd);
	return fd;
}

/* A relative link starts from the folder where the file that holds it really is. */
static bool resolve_link(int fd, const char *link, char path[static PATH_MAX])
{
	char handle[32], holder[PATH_MAX] = "", *slash;

	snprintf(handle, sizeof(handle), "/proc/self/fd/%d", fd);
	if (link[0] != '/' && readlink(handle, holder, sizeof(holder) - 1) > 0 &&
	    (slash = strrchr(holder, '/')))
		slash[1] = '\0';
	return snprintf(path, PATH_MAX, "%s%s", holder, link) < PATH_MAX;
}

/* If this fails the DWARF is of no use: libdw would open the link itself, and check nothing. */
static bool attach_shared(struct elf_names *names, Dwarf *dwarf)
{
	struct debug_search search = *names->search;
	char path[PATH_MAX];
	struct build_id id;
	const void *bytes;
	const char *link;
	const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &bytes);

	if (size <= 0 || !resolve_link(names->dwarf_fd, link, path))
		return size == 0;
	id = build_id_of_bytes(bytes, (size_t)size);
	search.path = path;
	search.build_id = id.text;
	names->shared_fd = find_shared_debug_file(&search);
	note_file(names, names->shared_fd);
	if (names->shared_fd >= 0)
		names->shared = dwarf_begin(names->shared_fd, DWARF_C_READ);
	if (names->shared)
		dwarf_setalt(dwarf, names->shared);
	return names->shared;
}

/* Of a function's aliases, the one that callers would write. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name)
{
	return (uint32_t)(symbol->st_size != 0) << 20 | (uint32_t)(name[0] != '_') << 19 |
	       (uint32_t)(GELF_ST_BIND(symbol->st_info) != STB_LOCAL) << 18 |
	       (uint32_t)(UINT16_MAX - strnlen(name, UINT16_MAX));
}

/* Assembly may give no size. Such a symbol is taken to reach the end of its section. */
static uint64_t size_of(const GElf_Sym *symbol, Elf *elf, GElf_Word section)
{
	GElf_Shdr header;

	if (symbol->st_size || !gelf_getshdr(elf_getscn(elf, section), &header))
		return MAX(symbol->st_size, 1);
	return MAX(header.sh_addr + header.sh_size - symbol->st_value, 1);
}

static void list_symbols(struct elf_names *names)
{
	const int count = dwfl_module_getsymtab(names->module);

	for (int i = 1; i < count; i++) {
		GElf_Word section;
		GElf_Addr address;
		GElf_Sym symbol;
		Elf *elf;
		const char *name = dwfl_module_getsym_info(names->module, i, &symbol, &address,
							   &section, &elf, NULL);

		if (!name || !*name || section == SHN_UNDEF ||
		    (GELF_ST_TYPE(symbol.st_info) != STT_FUNC &&
		     GELF_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC))
			continue;
		symbol_table_add(&names->symbols,
				 (struct symbol){ .address = address,
						  .size = size_of(&symbol, elf, section),
						  .name = { name, strcspn(name, "@") },
						  .rank = rank_of(&symbol, name) },
				 names->tables->error);
	}
	symbol_table_sort(&names->symbols);
}

/* Code that the linker dropped is left at address 0. */
static void add_ranges(struct ranges *ranges, Dwarf_Die *die, struct error *error)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end && array_extend(&ranges->list, error))
			ranges->list.items[ranges->list.count - 1] =
				(struct range){ start, end, *die };
}

static int compare_ranges(const void *a, const void *b)
{
	const struct range *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

static int compare_address(const void *key, const void *item)
{
	const uint64_t *address = key;
	const struct range *range = item;

	return (*address >= range->end) - (*address < range->start);
}

static struct range *find_range(const struct ranges *ranges, uint64_t address)
{
	if (!ranges->list.count)
		return NULL;
	return bsearch(&address, ranges->list.items, ranges->list.count, sizeof(struct range),
		       compare_address);
}

static void list_units(struct elf_names *names)
{
	Dwarf_Addr bias;
	Dwarf *dwarf = dwfl_module_getdwarf(names->module, &bias);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!dwarf || bias || !attach_shared(names, dwarf))
		return;
	while (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0)
		add_ranges(&names->units, &die, names->tables->error);
	array_sort(&names->units.list, compare_ranges);
}

static uint64_t base_of(int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	GElf_Ehdr header;
	const bool is_object = gelf_getehdr(elf, &header) && header.e_type == ET_REL;

	elf_end(elf);
	return is_object ? OBJECT_BASE : 0;
}

struct elf_names *elf_names_open(int fd, const struct debug_search *search,
				 struct stack_tables *tables)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_debuginfo,
						  .section_address = dwfl_offline_section_address };
	struct elf_names *names = allocate(1, sizeof(*names), tables->error);
	void **data;

	if (!names)
		return NULL;
	*names = (struct elf_names){ .tables = tables,
				     .search = search,
				     .shared_fd = -1,
				     .session = dwfl_begin(&callbacks) };
	note_file(names, fd);
	names->dwarf_fd = fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (names->session && fd >= 0)
		names->module = dwfl_report_elf(names->session, search->path, search->path, fd,
						base_of(fd), true);
	if (!names->module) {
		close_if_open(fd);
		elf_names_close(names);
		return NULL;
	}
	dwfl_report_end(names->session, NULL, NULL);
	dwfl_module_info(names->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = names;
	list_units(names);
	list_symbols(names);
	return names;
}

void elf_names_close(struct elf_names *names)
{
	if (!names)
		return;
	for (size_t i = 0; i < names->files.count; i++)
		close(names->files.items[i].fd);
	free(names->files.items);
	free(names->units.list.items);
	free(names->functions.list.items);
	symbol_table_finish(&names->symbols);
	scopes_finish(&names->scopes);
	dwfl_end(names->session);
	dwarf_end(names->shared);
	close_if_open(names->shared_fd);
	free(names);
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool is_special_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/* libdw opens these places itself, and would wait for ever at a FIFO. */
static bool may_open_split_file(const struct elf_names *names, Dwarf_Die *unit)
{
	const char *name = string_of(unit, DW_AT_dwo_name),
		   *folder = string_of(unit, DW_AT_comp_dir);
	char path[PATH_MAX], link[PATH_MAX] = "";
	const ssize_t length = readlink(descriptor_path(names->dwarf_fd).text, link,
					sizeof(link) - sizeof(SPLIT_PACKAGE));

	if (length > 0)
		memcpy(link + length, SPLIT_PACKAGE, sizeof(SPLIT_PACKAGE));
	if (is_special_file(link))
		return false;
	if (!name)
		name = string_of(unit, DW_AT_GNU_dwo_name);
	if (!name || !resolve_link(names->dwarf_fd, name, path) || is_special_file(path))
		return false;
	snprintf(link, sizeof(link), "%s/%s", folder ? folder : ".", name);
	return resolve_link(names->dwarf_fd, link, path) && !is_special_file(path);
}

/* With -gsplit-dwarf, the unit's contents are in a file that it names, or in a package of those. */
static Dwarf_Die contents_of(const struct elf_names *names, Dwarf_Die *unit)
{
	Dwarf_Die split = { 0 };
	struct own_rights own;
	uint8_t type;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 ||
	    type != DW_UT_skeleton)
		return *unit;
	if (rights_lower(&own) && may_open_split_file(names, unit))
		dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	rights_restore(&own);
	return split.addr ? split : *unit;
}

/* Functions may stand in namespaces, in classes and in other functions. */
static void list_functions(struct elf_names *names, Dwarf_Die *unit)
{
	Dwarf_Die path[DEEPEST_SCOPE], contents = contents_of(names, unit);
	size_t depth;

	names->listed_unit = unit->addr;
	names->functions.list.count = 0;
	depth = dwarf_child(&contents, &path[0]) == 0;
	while (depth) {
		if (dwarf_tag(&path[depth - 1]) == DW_TAG_subprogram)
			add_ranges(&names->functions, &path[depth - 1], names->tables->error);
		if (depth < DEEPEST_SCOPE && dwarf_child(&path[depth - 1], &path[depth]) == 0)
			depth++;
		else
			while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
				depth--;
	}
	array_sort(&names->functions.list, compare_ranges);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : otherwise;
}

/*
 * A mangled name has the namespace and class, which DWARF's plain one lacks. A symbol has the
 * public name of a function with aliases, but is no good for a part or copy such as "f.cold".
 */
static uint32_t name_function(struct elf_names *names, Dwarf_Die *die, const struct symbol *symbol)
{
	const char *linkage = string_of(die, DW_AT_linkage_name),
		   *plain = string_of(die, DW_AT_name);

	if (!linkage)
		linkage = string_of(die, DW_AT_MIPS_linkage_name);
	if (linkage && is_mangled(text_of(linkage)))
		return function_string(names->tables, text_of(linkage));
	if (symbol && (!plain || is_mangled(symbol->name) || !text_find(symbol->name, TEXT("."))))
		return function_string(names->tables, symbol->name);
	return scopes_name(&names->scopes, die, names->tables);
}

static void set_source(struct elf_names *names, struct stack_frame *frame, Dwarf_Die *unit,
		       const char *file, uint64_t line)
{
	const char *folder = string_of(unit, DW_AT_comp_dir);
	char path[PATH_MAX];

	if (!file || !line)
		return;
	if (file[0] != '/' && folder && folder[0] == '/' &&
	    snprintf(path, sizeof(path), "%s/%s", folder, file) < (int)sizeof(path))
		file = path;
	frame->file = stack_tables_string(names->tables, text_of(file));
	frame->line = (uint32_t)line;
}

static void set_call_site(struct elf_names *names, struct stack_frame *caller, Dwarf_Die *inlined)
{
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (dwarf_diecu(inlined, &unit, NULL, NULL) && dwarf_getsrcfiles(&unit, &files, NULL) == 0)
		set_source(names, caller, &unit,
			   dwarf_filesrc(files,
					 (size_t)number_of(inlined, DW_AT_call_file, SIZE_MAX),
					 NULL, NULL),
			   number_of(inlined, DW_AT_call_line, 0));
}

/* Moves `scope` to its child that holds the address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

static size_t add_inlined(struct elf_names *names, Dwarf_Die scope, uint64_t address,
			  struct stack_frame *frames)
{
	size_t count = 1;

	while (count < MAX_INLINED_FRAMES && enter_scope(&scope, address)) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		frames[count] =
			(struct stack_frame){ .function = name_function(names, &scope, NULL) };
		set_call_site(names, &frames[count++ - 1], &scope);
	}
	return count;
}

static size_t name_stub(struct elf_names *names, uint64_t address, struct stack_frame *frame)
{
	Dwarf_Addr bias;
	const struct text target = plt_target(dwfl_module_getelf(names->module, &bias), address);
	struct buffer name;
	char *plain;

	if (!target.length)
		return 0;
	plain = demangle(target);
	buffer_init(&name, names->tables->error);
	buffer_put(&name, plain ? text_of(plain) : target);
	buffer_put(&name, TEXT("@plt"));
	*frame = (struct stack_frame){ .function = stack_tables_string(names->tables,
								       buffer_text(&name)) };
	buffer_finish(&name);
	free(plain);
	return 1;
}

bool elf_names_text(struct elf_names *names, uint64_t *start, uint64_t *size)
{
	Dwarf_Addr bias;
	Dwarf *dwarf = dwfl_module_getdwarf(names->module, &bias);
	GElf_Shdr header;

	if (!dwarf || !find_section(dwarf_getelf(dwarf), ".text", &header))
		return false;
	*start = header.sh_addr;
	*size = header.sh_size;
	return true;
}

size_t elf_names_find(struct elf_names *names, uint64_t address,
		      struct stack_frame frames[static MAX_INLINED_FRAMES])
{
	const struct symbol *symbol = symbol_table_find(&names->symbols, address);
	struct range *unit = find_range(&names->units, address), *function = NULL;
	Dwarf_Line *line;
	size_t count = 1;
	int number;

	if (unit && unit->die.addr != names->listed_unit)
		list_functions(names, &unit->die);
	if (unit)
		function = find_range(&names->functions, address);
	if (!function && !symbol)
		return name_stub(names, address, frames);
	frames[0] = (struct stack_frame){
		.function = function ? name_function(names, &function->die, symbol)
				     : function_string(names->tables, symbol->name),
	};
	if (function)
		count = add_inlined(names, function->die, address, frames);
	line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	if (line && dwarf_lineno(line, &number) == 0 && number > 0)
		set_source(names, &frames[count - 1], &unit->die, dwarf_linesrc(line, NULL, NULL),
			   (uint64_t)number);
	return count;
}
