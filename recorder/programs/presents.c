#include "recorder/programs/presents.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

#define LIBRARY "libtracemark-presents.so"

static bool has_library(const char *folder, const char *kind)
{
	char path[PATH_MAX + 64];

	snprintf(path, sizeof(path), "%s/%s/" LIBRARY, folder, kind);
	return access(path, R_OK) == 0;
}

/* `folder` has room for PATH_MAX bytes. */
static bool find_folder(char *folder, struct error *error)
{
	/* In the build's folder, and installed. */
	static const char *const places[] = { "lib/tracemark", "../lib/tracemark" };
	char own[PATH_MAX], path[PATH_MAX + 64];

	if (!realpath("/proc/self/exe", own))
		return error_set_errno(error, "cannot find where tracemark is installed");
	*strrchr(own, '/') = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(path, sizeof(path), "%s/%s", own, places[i]);
		if (realpath(path, folder) && has_library(folder, "native"))
			return true;
	}
	return error_set(error, "--presents needs %s/native/" LIBRARY "; run 'make install'", path);
}

/* `otherwise` is what the list means while the variable is empty. */
static bool prepend(const char *variable, const char *item, const char *otherwise,
		    struct error *error)
{
	const char *rest = getenv(variable);
	char *list;
	bool is_set;

	if (!rest || !*rest)
		rest = otherwise;
	if (asprintf(&list, "%s%s%s", item, *rest ? ":" : "", rest) < 0)
		return error_no_memory(error);
	is_set = setenv(variable, list, 1) == 0;
	free(list);
	return is_set || error_no_memory(error);
}

static bool preload(const char *folder, struct error *error)
{
	char path[2 * PATH_MAX + 64];

	/* The dynamic linker splits LD_PRELOAD at spaces, but not its search path. */
	if (strchr(folder, ' ')) {
		snprintf(path, sizeof(path), "%s/native:%s/32", folder, folder);
		return prepend("LD_LIBRARY_PATH", path, "", error) &&
		       prepend("LD_PRELOAD", LIBRARY, "", error);
	}
	/* It expands $PLATFORM, so that each process gets a library of its width. */
	snprintf(path, sizeof(path), "%s/%s/" LIBRARY, folder,
		 has_library(folder, "32") ? "$PLATFORM" : "native");
	return prepend("LD_PRELOAD", path, "", error);
}

bool presents_enable(struct error *error)
{
	char folder[PATH_MAX];

	if (!find_folder(folder, error))
		return false;
	if (strpbrk(folder, ":;$"))
		return error_set(error,
				 "--presents cannot preload from %s: the dynamic linker takes no "
				 "path with ':', ';' or '$'",
				 folder);
	/*
	 * Every Vulkan loader looks for implicit layers under XDG_DATA_DIRS. A program built with
	 * ASan would refuse to start behind a preloaded library.
	 */
	return preload(folder, error) &&
	       prepend("XDG_DATA_DIRS", folder, "/usr/local/share:/usr/share", error) &&
	       prepend("ASAN_OPTIONS", "verify_asan_link_order=0", "", error);
}
