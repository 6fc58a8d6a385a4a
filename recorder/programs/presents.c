#include "recorder/programs/presents.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/text.h"

#define PATH_ROOM (2 * PATH_MAX + 128)
#define FLATPAK_OPTIONS 2

/* Where the libraries are. */
struct home {
	const char *kind; /* "presents" or "graphics", as in the option and the files' names */
	char folder[PATH_MAX];
};

static bool has_library(const struct home *home, const char *width)
{
	char path[PATH_ROOM];

	snprintf(path, sizeof(path), "%s/%s/libtracemark-%s.so", home->folder, width, home->kind);
	return access(path, R_OK) == 0;
}

static bool find_folder(struct home *home, struct error *error)
{
	/* In the build's folder, and installed. */
	static const char *const places[] = { "lib/tracemark", "../lib/tracemark" };
	char own[PATH_MAX], path[PATH_ROOM];

	if (!realpath("/proc/self/exe", own))
		return error_set_errno(error, "cannot find where tracemark is installed");
	*strrchr(own, '/') = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(path, sizeof(path), "%s/%s", own, places[i]);
		if (realpath(path, home->folder) && has_library(home, "native"))
			return true;
	}
	return error_set(error, "--%s needs %s/native/libtracemark-%s.so; run 'make install'",
			 home->kind, path, home->kind);
}

/* `otherwise` is what the list means while the variable is empty. */
static bool prepend(const char *variable, const char *item, char separator, const char *otherwise,
		    struct error *error)
{
	const char *rest = getenv(variable);
	char *list;
	bool is_set;

	if (!rest || !*rest)
		rest = otherwise;
	if (asprintf(&list, "%s%.*s%s", item, *rest != '\0', &separator, rest) < 0)
		return error_no_memory(error);
	is_set = setenv(variable, list, 1) == 0;
	free(list);
	return is_set || error_no_memory(error);
}

/* The dynamic linker expands $PLATFORM, so that each process gets a library of its width. */
static const char *width_of(const struct home *home)
{
	return has_library(home, "32") ? "$PLATFORM" : "native";
}

static bool preload(const struct home *home, struct error *error)
{
	const char *folder = home->folder;
	char path[PATH_ROOM];

	/* The dynamic linker splits LD_PRELOAD at spaces, but not its search path. */
	if (strchr(folder, ' ')) {
		snprintf(path, sizeof(path), "%s/native:%s/32", folder, folder);
		prepend("LD_LIBRARY_PATH", path, ':', "", error);
		snprintf(path, sizeof(path), "libtracemark-%s.so", home->kind);
	} else {
		snprintf(path, sizeof(path), "%s/%s/libtracemark-%s.so", folder, width_of(home),
			 home->kind);
	}
	/* A program built with ASan would refuse to start behind a preloaded library. */
	return !error->failed && prepend("LD_PRELOAD", path, ':', "", error) &&
	       prepend("ASAN_OPTIONS", "verify_asan_link_order=0", ':', "", error);
}

/* Every loader looks under XDG_DATA_DIRS. Two variables of newer ones would hide the layer there.
 */
static bool add_layer(const struct home *home, struct error *error)
{
	char path[PATH_ROOM];

	snprintf(path, sizeof(path), "%s/%s", home->folder, home->kind);
	prepend("XDG_DATA_DIRS", path, ':', "/usr/local/share:/usr/share", error);
	snprintf(path, sizeof(path), "%s/%s/vulkan/implicit_layer.d", home->folder, home->kind);
	if (getenv("VK_IMPLICIT_LAYER_PATH"))
		prepend("VK_IMPLICIT_LAYER_PATH", path, ':', "", error);
	if (getenv("VK_LOADER_LAYERS_DISABLE"))
		prepend("VK_LOADER_LAYERS_ALLOW", "VK_LAYER_TRACEMARK_*", ',', "", error);
	return !error->failed;
}

/* A container has its own /usr, and shows the host's under /run/host. */
static bool is_in_usr(const struct home *home)
{
	return text_starts_with(text_of(home->folder), TEXT("/usr/"));
}

/* The place of "run" in `flatpak [OPTION]... run`, or 0. */
static size_t find_flatpak_run(char *const *command)
{
	size_t at = 1;

	if (!text_equals(text_after_last(text_of(command[0]), '/'), TEXT("flatpak")))
		return 0;
	while (command[at] && command[at][0] == '-')
		at++;
	return command[at] && strcmp(command[at], "run") == 0 ? at : 0;
}

/* Flatpak drops LD_PRELOAD and shows few folders. Once preloaded, the library adds its layer. */
static char **extend_flatpak(const struct home *home, char *const *command, size_t run,
			     struct error *error)
{
	const char *const root = is_in_usr(home) ? "/run/host" : "";
	size_t count = run;
	char **longer, *text;

	while (command[count])
		count++;
	longer = allocate(1,
			  (count + FLATPAK_OPTIONS + 1) * sizeof(char *) +
				  (size_t)FLATPAK_OPTIONS * PATH_ROOM,
			  error);
	if (!longer)
		return NULL;
	text = (char *)(longer + count + FLATPAK_OPTIONS + 1);
	for (size_t i = 0; i < count; i++)
		longer[i > run ? i + FLATPAK_OPTIONS : i] = command[i];
	for (size_t i = 0; i < FLATPAK_OPTIONS; i++)
		longer[run + 1 + i] = text + i * PATH_ROOM;
	snprintf(longer[run + 1], PATH_ROOM, "--filesystem=%s:ro",
		 *root ? "host-os" : home->folder);
	snprintf(longer[run + 2], PATH_ROOM, "--env=LD_PRELOAD=%s%s/%s/libtracemark-%s.so", root,
		 home->folder, width_of(home), home->kind);
	return longer;
}

bool presents_enable(bool graphics, char *const *command, char ***launcher, struct error *error)
{
	struct home home = { .kind = graphics ? "graphics" : "presents" };
	const size_t flatpak_run = find_flatpak_run(command);

	if (!find_folder(&home, error))
		return false;
	if (strpbrk(home.folder, ":;$"))
		return error_set(error,
				 "--%s cannot preload from %s: the dynamic linker takes no "
				 "path with ':', ';' or '$'",
				 home.kind, home.folder);
	if (flatpak_run && strchr(home.folder, ' '))
		return error_set(error,
				 "--%s cannot reach a Flatpak from %s, which has a space in it",
				 home.kind, home.folder);
	if (flatpak_run)
		*launcher = extend_flatpak(&home, command, flatpak_run, error);
	/* Steam's pressure-vessel takes in what is preloaded and the layers, but each file alone.
	 */
	if (!is_in_usr(&home))
		prepend("PRESSURE_VESSEL_FILESYSTEMS_RO", home.folder, ':', "", error);
	return preload(&home, error) && add_layer(&home, error);
}
