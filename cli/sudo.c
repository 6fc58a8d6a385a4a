#include "cli/sudo.h"

#include <limits.h>
#include <paths.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"
#include "common/memory.h"
#include "recorder/kernel/instance.h"

/* A job in the background would stop at sudo's question. */
static bool has_user_at_terminal(void)
{
	return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

static bool find_sudo(char path[static PATH_MAX])
{
	const char *variable = getenv("PATH");

	for (const char *folder = variable ? variable : _PATH_DEFPATH; *folder;) {
		const size_t length = strcspn(folder, ":");

		snprintf(path, PATH_MAX, "%.*s/sudo", (int)length, folder);
		if (*folder == '/' && access(path, X_OK) == 0)
			return true;
		folder += length + (folder[length] == ':');
	}
	return false;
}

void run_again_with_sudo(int argc, char *const *argv)
{
	char sudo[PATH_MAX], own[PATH_MAX], end_of_options[] = "--";
	char *const first[] = { sudo, end_of_options, own };
	char **arguments;

	if (geteuid() == 0 || !has_user_at_terminal() || instance_is_permitted() ||
	    !find_sudo(sudo) || !realpath("/proc/self/exe", own))
		return;
	arguments = calloc(ARRAY_SIZE(first) + (size_t)argc + 1, sizeof(*arguments));
	if (!arguments)
		return;
	memcpy(arguments, first, sizeof(first));
	memcpy(arguments + ARRAY_SIZE(first), argv, (size_t)argc * sizeof(*argv));
	cli_say("the kernel's events need root, so sudo runs the recorder; "
		"'tracemark doctor' says how to do without");
	execv(sudo, arguments);
	free(arguments);
}
