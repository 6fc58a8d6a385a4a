#include <errno.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/symbol_folders.h"
#include "common/file.h"
#include "parser/dat/rewrite.h"
#include "symbols/demangler.h"

struct request {
	const char *input, *output;
	struct symbol_folders folders;
	struct error error;
	struct demangler demangler;
};

static const struct option_row options[] = {
	{ "debug-dir", 'd', "FOLDER",
	  "look at the files there; it may have a .build-id tree, or be a symbol store",
	  .take = take_symbol_folder, FIELD(struct request, folders, struct symbol_folders) },
	{ "output", 'o', "OUT", "leave FILE alone; by default a finished copy replaces it",
	  STORES(struct request, output) },
	{ "demangler", 0, "COMMAND", DEMANGLER_HELP, STORES(struct request, demangler.command),
	  .needs_whole_name = true },
	{ 0 },
};

static int parse(struct request *request, int argc, char **argv)
{
	const int status = options_parse(&symbolize_command, request, argc, argv);

	if (status != GO_ON)
		return status;
	request->input = argv[optind];
	if (optind + 1 != argc)
		return cli_usage_error(&symbolize_command, "name one recording");
	if (strcmp(request->output ? request->output : request->input, "-") == 0)
		return cli_usage_error(&symbolize_command,
				       "the result needs a file; name one with -o");
	return GO_ON;
}

/* Where it may, the copy gets the recording's owner and mode. It is never less private. */
static bool copy_access(const struct stat *original, int fd)
{
	if (fchown(fd, original->st_uid, original->st_gid) != 0)
		return errno == EPERM;
	return fchmod(fd, original->st_mode & 0777) == 0 || errno == EPERM;
}

static void save(const struct dat_rewrite *rewrite, const struct stack_tables *tables,
		 const char *path)
{
	struct error *error = tables->error;
	struct output_file file = { 0 };
	struct stat original;
	struct buffer parts;

	buffer_init(&parts, error);
	stack_tables_replace_parts(tables, rewrite->catalog.private_parts, &parts);
	if (fstat(rewrite->input.fd, &original) != 0)
		error_set_errno(error, "cannot read the recording");
	if (!error->failed && output_file_open(&file, path, &original, error)) {
		if (file.in_place)
			error_set(error, "cannot write %s: it is not a regular file", path);
		else if (!copy_access(&original, file.fd) ||
			 !dat_rewrite_save(rewrite, buffer_text(&parts), file.fd, path) ||
			 fsync(file.fd) != 0)
			error_set_errno(error, "cannot write %s", path);
		if (!error->failed)
			output_file_commit(&file, error);
	}
	output_file_finish(&file);
	buffer_finish(&parts);
}

static void list_unnamed(const struct stack_tables *tables)
{
	size_t *counts = allocate(tables->modules.count + 1, sizeof(*counts), tables->error);

	if (!counts)
		return;
	for (size_t i = 0; i < tables->locations.count; i++)
		counts[tables->locations.items[i].module] +=
			!tables->locations.items[i].frame_count;
	for (size_t i = 0; i < tables->modules.count; i++) {
		const struct stack_module *module = &tables->modules.items[i];

		if (counts[i] && module->build_id)
			cli_say("%zu %s no name in %s, build id %s", counts[i],
				counts[i] == 1 ? "address has" : "addresses have",
				stack_tables_text(tables, module->path).data,
				stack_tables_text(tables, module->build_id).data);
	}
	free(counts);
}

static void symbolize(struct request *request, const struct dat_rewrite *rewrite)
{
	const char *output = request->output ? request->output : request->input;
	struct stack_tables tables;
	size_t improved = 0, demangled = 0;

	stack_tables_init(&tables, &request->error);
	if (!stack_tables_read_parts(&tables, rewrite->catalog.private_parts))
		error_set(&request->error, "%s: the table of stacks is damaged", request->input);
	else if (!tables.events.count && !tables.locations.count)
		error_set(&request->error,
			  "%s: it has no stack samples; 'record --sample' takes them",
			  request->input);
	else
		improved = symbol_folders_search(&request->folders, &tables);
	if (!request->error.failed)
		demangled = demangler_apply(&request->demangler, &tables, &request->error);
	if (!request->error.failed && (improved || demangled || request->output))
		save(rewrite, &tables, output);
	if (!request->error.failed) {
		list_unnamed(&tables);
		cli_say("%s: found more about %zu of %zu addresses", output, improved,
			tables.locations.count);
		if (request->demangler.command)
			cli_say("the demangler changed %zu name%s", demangled,
				demangled == 1 ? "" : "s");
	}
	stack_tables_finish(&tables);
}

static int run(int argc, char **argv)
{
	struct request request = { 0 };
	int status = parse(&request, argc, argv);

	if (status == GO_ON) {
		struct dat_rewrite *rewrite = dat_rewrite_open(request.input, &request.error);

		if (rewrite)
			symbolize(&request, rewrite);
		dat_rewrite_close(rewrite);
		status = request.error.failed ? cli_fail(&request.error) : STATUS_DONE;
	}
	return status;
}

const struct command symbolize_command = {
	.name = "symbolize",
	.summary = "add symbols from debug files found later",
	.usage = "tracemark symbolize FILE [OPTION]...",
	.description =
		"Adds functions and lines to a recording's samples, from files with the "
		"right build ids, or PDB files with the right GUID and age. It also looks in /usr/lib/debug, where the binaries "
		"were, and at $DEBUGINFOD_URLS.",
	.examples = "tracemark symbolize game.dat -d build/symbols",
	.options = options,
	.operands = OPERANDS_FILES,
	.run = run,
};
