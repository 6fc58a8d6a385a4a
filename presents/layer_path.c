/*
 * Keeps the layer where the Vulkan loader looks. The recorder has put it there, but a launcher may
 * replace the variables afterwards. This runs wherever LD_PRELOAD has survived.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "presents/mark.h"

#ifdef PRESENTS_ONLY
#define KIND "presents"
#else
#define KIND "graphics"
#endif

/* A shell brings its own getenv() and setenv(), which do not work this early. */
static char **find_variable(const char *start)
{
	char **entry = environ;

	while (*entry && strncmp(*entry, start, strlen(start)) != 0)
		entry++;
	return entry;
}

/* `start` is the variable's name and '='. `otherwise` is what an empty list means. */
static void prepend(const char *start, const char *home, const char *below, const char *otherwise)
{
	char **entry = find_variable(start), **longer, item[PATH_MAX + 64], *joined;
	const size_t count = (size_t)(entry - environ);
	const char *list = *entry && (*entry)[strlen(start)] ? *entry + strlen(start) : otherwise;

	snprintf(item, sizeof(item), "%s/" KIND "%s", home, below);
	if (strstr(list, item) || access(item, R_OK) != 0 ||
	    asprintf(&joined, "%s%s%s%s", start, item, *list ? ":" : "", list) < 0)
		return;
	if (*entry) {
		*entry = joined;
	} else if ((longer = calloc(count + 2, sizeof(*longer)))) {
		longer[count] = joined;
		environ = memcpy(longer, environ, count * sizeof(*longer));
	} else {
		free(joined);
	}
}

static __attribute__((constructor)) void keep_layer_on_path(void)
{
	static const char anchor;
	const char *preloads = environ ? *find_variable("LD_PRELOAD=") : NULL;
	char home[PATH_MAX], *slash;
	Dl_info library;

	/* If it was loaded as a layer, it has been found, and other threads may be running. */
	if (!preloads || !strstr(preloads, "libtracemark-" KIND) || !dladdr(&anchor, &library) ||
	    !realpath(library.dli_fname, home))
		return;
	for (int level = 0; level < 2 && (slash = strrchr(home, '/')); level++)
		*slash = '\0';
	prepend("XDG_DATA_DIRS=", home, "", "/usr/local/share:/usr/share");
	/* This one takes the place of all the usual folders. */
	if (*find_variable("VK_IMPLICIT_LAYER_PATH="))
		prepend("VK_IMPLICIT_LAYER_PATH=", home, "/vulkan/implicit_layer.d", "");
}
