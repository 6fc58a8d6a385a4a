#include "cli/symbol_folders.h"

#include <sys/stat.h>

#include "cli/cli.h"
#include "symbols/llvm_tools.h"
#include "symbols/resolve.h"

static void warn_without_llvm(const struct stack_tables *tables)
{
	static bool has_warned;
	char path[PATH_MAX];

	for (size_t i = 0; i < tables->modules.count && !has_warned; i++) {
		if (tables->modules.items[i].kind != MODULE_PE)
			continue;
		if (!llvm_tool_find(LLVM_SYMBOLIZER, path))
			cli_say("warning: names in Windows code need " LLVM_SYMBOLIZER
				", which is in the package llvm");
		has_warned = true;
	}
}

size_t symbol_folders_search(const struct symbol_folders *folders, struct stack_tables *tables)
{
	struct resolver resolver;

	warn_without_llvm(tables);
	resolver_init(&resolver, tables, folders->paths, folders->count);
	for (uint32_t i = 0; i < tables->modules.count; i++)
		resolver_search_module(&resolver, i);
	resolver_finish(&resolver);
	return resolver.improved;
}

static void name_stacks(struct stack_namer *namer, struct stack_tables *tables)
{
	symbol_folders_search(container_of(namer, struct symbol_folders, namer), tables);
}

int take_symbol_folder(const struct argument *argument)
{
	struct symbol_folders *folders = argument->field;
	const char *path = argument->value;
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
		return cli_usage_error(argument->command, "'%s' is not a folder", path);
	if (folders->count == MOST_SYMBOL_FOLDERS)
		return cli_usage_error(argument->command, "name at most %d folders",
				       MOST_SYMBOL_FOLDERS);
	folders->namer.name = name_stacks;
	folders->paths[folders->count++] = path;
	return GO_ON;
}
