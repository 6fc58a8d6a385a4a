#include "symbols/llvm_tools.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/user.h"
#include "symbols/files.h"

#define OLDEST_VERSION 13 /* the first to write JSON */
#define NEWEST_VERSION 40

static bool find_program(const char *name, char path[static PATH_MAX])
{
	const char *setting = getenv("PATH");
	struct text rest = text_of(setting ? setting : "/usr/bin"), folder;

	for (bool is_last = false; !is_last;) {
		is_last = !text_take_until(&rest, ':', &folder);
		if (is_last)
			folder = rest;
		if (text_starts_with(folder, TEXT("/")) &&
		    snprintf(path, PATH_MAX, "%.*s/%s", TEXT_ARGS(folder), name) < PATH_MAX &&
		    access(path, X_OK) == 0)
			return true;
	}
	return false;
}

bool llvm_tool_find(const char *name, char path[static PATH_MAX])
{
	bool is_found = find_program(name, path);

	for (int version = NEWEST_VERSION; !is_found && version >= OLDEST_VERSION; version--) {
		char versioned[64];

		snprintf(versioned, sizeof(versioned), "%s-%d", name, version);
		is_found = find_program(versioned, path);
	}
	return is_found;
}

/*
 * The tool follows paths that the file names, so it must not be root on another's behalf. It gets
 * no settings of ours, so it asks no server and takes no further options.
 */
static _Noreturn void run_child(const char *path, const struct llvm_run *run, int input, int output)
{
	const char *libraries = getenv("LD_LIBRARY_PATH");
	char *environment[] = { NULL, NULL };
	char *const *arguments;

	if (libraries && asprintf(&environment[0], "LD_LIBRARY_PATH=%s", libraries) < 0)
		_exit(EXIT_FAILURE);
	memcpy(&arguments, &run->arguments, sizeof(arguments)); /* execve() writes to none */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	for (size_t i = 0; i < ARRAY_SIZE(run->fds); i++)
		fcntl(run->fds[i], F_SETFD, 0);
	if (dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
	    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO) >= 0 &&
	    become_calling_user())
		execve(path, arguments, environment);
	_exit(EXIT_FAILURE);
}

bool llvm_tool_run(const struct llvm_run *run, struct buffer *out)
{
	int input, ends[2], status = 0;
	char path[PATH_MAX];
	pid_t child;

	if (out->error->failed || !llvm_tool_find(run->arguments[0], path))
		return false;
	input = memfd_create("input", MFD_CLOEXEC);
	if (input < 0 || !write_all(input, run->input.data, run->input.length) ||
	    lseek(input, 0, SEEK_SET) != 0 || pipe2(ends, O_CLOEXEC) != 0) {
		close_if_open(input);
		return false;
	}
	child = fork();
	if (child == 0)
		run_child(path, run, input, ends[1]);
	close(input);
	close(ends[1]);
	read_and_close(ends[0], out);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	return child > 0 && !WIFSIGNALED(status);
}
