#include "symbols/debug_files.h"

#include <dirent.h>
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "common/file.h"
#include "symbols/binary.h"
#include "symbols/files.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

struct search_state {
	const struct debug_search *search;
	const char *section; /* that the file must have */
	const char *ending;  /* of its name under .build-id */
	const char *query;   /* libdebuginfod's function, or NULL */
	int found;
};

/* Takes over `fd`. Returns whether the search is over. */
static bool consider(struct search_state *state, int fd)
{
	if (fd >= 0 && strcmp(build_id_of_file(fd).text, state->search->build_id) == 0 &&
	    file_has_section(fd, state->section))
		state->found = fd;
	else
		close_if_open(fd);
	return state->found >= 0;
}

static bool try_build_id_tree(struct search_state *state, const char *folder)
{
	const char *id = state->search->build_id;

	return consider(
		state, open_as_caller("%s/.build-id/%.2s/%s%s", folder, id, id + 2, state->ending));
}

static bool try_every_file(struct search_state *state, const char *path)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;

	while (folder && state->found < 0 && (entry = readdir(folder)))
		consider(state, open_as_caller("%s/%s", path, entry->d_name));
	if (folder)
		closedir(folder);
	return state->found >= 0;
}

static bool try_local_files(struct search_state *state)
{
	const struct debug_search *search = state->search;

	if (search->held_fd >= 0 && consider(state, fcntl(search->held_fd, F_DUPFD_CLOEXEC, 0)))
		return true;
	for (size_t i = 0; i < search->folder_count; i++)
		if (try_build_id_tree(state, search->folders[i]) ||
		    try_every_file(state, search->folders[i]))
			return true;
	return try_build_id_tree(state, SYSTEM_FOLDER) ||
	       consider(state, open_as_caller("%s", search->path)) ||
	       consider(state, open_as_caller("%s.debug", search->path));
}

/* Loaded only when wanted, as libdw does: it brings in thirty libraries, which takes 10 ms. */
static void try_debuginfod(struct search_state *state)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	void *library = servers && *servers ? dlopen("libdebuginfod.so.1", RTLD_LAZY) : NULL;
	__typeof__(debuginfod_find_debuginfo) *find;
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_end) *end;
	debuginfod_client *client;

	if (!library)
		return;
	*(void **)&begin = dlsym(library, "debuginfod_begin");
	*(void **)&find = dlsym(library, state->query);
	*(void **)&end = dlsym(library, "debuginfod_end");
	client = begin && find && end ? begin() : NULL;
	if (!client)
		return;
	consider(state, find(client, (const unsigned char *)state->search->build_id, 0, NULL));
	end(client);
}

static int pursue(struct search_state state)
{
	const char *id = state.search->build_id;
	const size_t length = strspn(id, "0123456789abcdef");

	if (length > 2 && !id[length] && !try_local_files(&state) && state.query &&
	    !state.search->stays_local)
		try_debuginfod(&state);
	return state.found;
}

int find_debug_file(const struct debug_search *search)
{
	return pursue((struct search_state){ search, ".debug_info", ".debug",
					     "debuginfod_find_debuginfo", -1 });
}

int find_symbol_file(const struct debug_search *search)
{
	return pursue((struct search_state){ search, ".symtab", ".debug", NULL, -1 });
}

int find_shared_debug_file(const struct debug_search *search)
{
	return pursue((struct search_state){ search, ".debug_str", ".debug",
					     "debuginfod_find_debuginfo", -1 });
}

static bool has_checksum(int fd, uint32_t checksum)
{
	uint8_t block[64 * 1024];
	uint64_t offset = 0;
	uLong sum = 0;

	for (ssize_t size; (size = read_at(fd, block, sizeof(block), offset)) > 0;
	     offset += (uint64_t)size)
		sum = crc32(sum, block, (uInt)size);
	return sum == checksum;
}

/* The places are gdb's. libdwfl's own search would wait for a pipe, and may check nothing. */
int find_linked_file(const struct debug_search *search, const char *link, uint32_t checksum)
{
	static const char *const places[][2] = { { "", "" },
						 { "", "/.debug" },
						 { SYSTEM_FOLDER, "" } };
	const char *slash = strrchr(search->path, '/');

	for (size_t i = 0; slash && i < ARRAY_SIZE(places); i++) {
		const int fd =
			open_as_caller("%s%.*s%s/%s", places[i][0], (int)(slash - search->path),
				       search->path, places[i][1], link);

		if (fd >= 0 &&
		    (file_has_section(fd, ".debug_info") || file_has_section(fd, ".symtab")) &&
		    strcmp(build_id_of_file(fd).text, search->build_id) == 0 &&
		    (*search->build_id || has_checksum(fd, checksum)))
			return fd;
		close_if_open(fd);
	}
	return -1;
}

int find_binary(const struct debug_search *search)
{
	return pursue(
		(struct search_state){ search, ".text", "", "debuginfod_find_executable", -1 });
}
