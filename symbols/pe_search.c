#include "symbols/pe_search.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "common/file.h"
#include "symbols/binary.h"
#include "symbols/files.h"
#include "symbols/pdb_file.h"

#define LINK_TIME_DIGITS 8
#define TIER_NAME_LENGTH 2

struct candidates {
	const char *identity;
	bool wants_pdb;
	int best;
	bool is_settled; /* no file could be better */
};

/* Takes over `fd`. */
static void consider(struct candidates *candidates, int fd)
{
	struct error ignored = { 0 };
	struct pe_identity identity;
	struct binary module;

	binary_init(&module, MODULE_UNREAD, "");
	binary_adopt(&module, candidates->wants_pdb ? -1 : fd, &ignored);
	identity = candidates->wants_pdb ? pdb_identity(fd) : module.pe.identity;
	module.fd = fd;
	if (!candidates->is_settled && strcmp(identity.text, candidates->identity) == 0) {
		module.fd = candidates->best;
		candidates->best = fd;
		candidates->is_settled = candidates->wants_pdb || module.pe.may_have_names;
	}
	binary_finish(&module);
}

/* A store has NAME/KEY/NAME. Its writers differ in which digits of the key are upper case. */
static void try_store_entry(struct candidates *candidates, const char *folder, const char *name)
{
	const size_t capitals[] = { SIZE_MAX, candidates->wants_pdb ? 32 : LINK_TIME_DIGITS, 0 };

	for (size_t i = 0; i < ARRAY_SIZE(capitals) && !candidates->is_settled; i++) {
		struct pe_identity key = { "" };

		for (size_t j = 0; candidates->identity[j]; j++)
			key.text[j] = (char)(j < capitals[i] ? toupper(candidates->identity[j])
							     : candidates->identity[j]);
		consider(candidates, open_as_caller("%s/%s/%s/%s", folder, name, key.text, name));
	}
}

static bool is_pdb_name(const char *name)
{
	const char *ending = strrchr(name, '.');

	return ending && strcasecmp(ending, ".pdb") == 0;
}

typedef void entry_visit(struct candidates *candidates, const char *folder, const char *name);

static void visit_entries(struct candidates *candidates, const char *path, entry_visit *visit)
{
	DIR *folder = candidates->is_settled ? NULL : opendir(path);
	const struct dirent *entry;

	while (folder && !candidates->is_settled && (entry = readdir(folder)))
		if (entry->d_name[0] != '.')
			visit(candidates, path, entry->d_name);
	if (folder)
		closedir(folder);
}

static void try_entry(struct candidates *candidates, const char *folder, const char *name)
{
	if (is_pdb_name(name) != candidates->wants_pdb)
		return;
	consider(candidates, open_as_caller("%s/%s", folder, name));
	try_store_entry(candidates, folder, name);
}

/* A large store has a folder for the first two letters of its names. */
static void try_entry_or_tier(struct candidates *candidates, const char *folder, const char *name)
{
	char tier[PATH_MAX];

	try_entry(candidates, folder, name);
	if (strlen(name) == TIER_NAME_LENGTH &&
	    snprintf(tier, sizeof(tier), "%s/%s", folder, name) < (int)sizeof(tier))
		visit_entries(candidates, tier, try_entry);
}

static bool try_folders(struct candidates *candidates, const struct debug_search *search)
{
	const size_t length = strspn(search->build_id, "0123456789abcdef");

	if (!length || search->build_id[length] || length >= sizeof(struct pe_identity))
		return false;
	for (size_t i = 0; i < search->folder_count; i++)
		visit_entries(candidates, search->folders[i], try_entry_or_tier);
	return true;
}

/* Wine's drive Z: is the root, so a path from a linker that ran under Wine holds here too. */
static void try_linked_path(struct candidates *candidates, const char *linked_path)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s",
		 linked_path + (strncasecmp(linked_path, "z:", 2) == 0 ? 2 : 0));
	for (char *at = path; (at = strchr(at, '\\'));)
		*at = '/';
	if (path[0] == '/')
		consider(candidates, open_as_caller("%s", path));
}

int find_pdb(const struct debug_search *search, const char *linked_path)
{
	struct candidates candidates = { search->build_id, true, -1, false };
	const char *slash = strrchr(search->path, '/');
	char folder[PATH_MAX];

	if (!pe_identity_is_of_pdb(search->build_id) || !try_folders(&candidates, search))
		return -1;
	if (slash) {
		snprintf(folder, sizeof(folder), "%.*s", (int)(slash - search->path), search->path);
		visit_entries(&candidates, folder, try_entry);
	}
	try_linked_path(&candidates, linked_path);
	return candidates.best;
}

int find_pe_module(const struct debug_search *search)
{
	struct candidates candidates = { search->build_id, false, -1, false };

	if (!try_folders(&candidates, search))
		return -1;
	consider(&candidates, open_as_caller("%s.debug", search->path));
	consider(&candidates, open_as_caller("%s", search->path));
	return candidates.best;
}
