#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/record_request.h"
#include "common/file.h"

/* Where the child tells its parent that it records. */
#define READY_FD (STDERR_FILENO + 1)

/* From here on nothing of the caller's is held: no terminal, pipe or folder. */
static void leave_caller(void)
{
	const int nowhere = open("/dev/null", O_RDWR);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nowhere, fd);
	close(nowhere);
	if (chdir("/") == 0)
		write_all(READY_FD, "", 1);
	close(READY_FD);
}

static int run_child(struct record_request *request, int ready_fd)
{
	setsid();
	dup2(ready_fd, READY_FD);
	closefrom(READY_FD + 1);
	return record_request_run(request, leave_caller);
}

/* Otherwise the recorder's own files would get those numbers, and leave_caller() replace them. */
static void fill_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_if_open(fd);
}

/* Until it records, the child speaks for itself. */
static int start(struct record_request *request)
{
	int ready[2], status;
	pid_t child;
	char byte;

	fill_standard_descriptors();
	signal(SIGCHLD, SIG_DFL);
	child = pipe(ready) == 0 ? fork() : -1;
	if (child < 0) {
		error_set_errno(&request->error, "cannot start the recorder");
		return cli_fail(&request->error);
	}
	if (child == 0)
		return run_child(request, ready[1]);
	close(ready[1]);
	if (TEMP_FAILURE_RETRY(read(ready[0], &byte, 1)) == 1) {
		cli_say("recording in the background, as process %d", child);
		return STATUS_DONE;
	}
	return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status)
		       ? WEXITSTATUS(status)
		       : STATUS_FAILED;
}

static const struct option_row options[] = {
	{ .included = recording_options, .visibility = OPTION_UNLISTED },
	{ INCLUDES(flight_options, struct record_request, flight) },
	{ 0 },
};

static int run(int argc, char **argv)
{
	struct record_request request;
	int status = record_request_parse(&request, &start_command, argc, argv);

	if (status == GO_ON)
		status = start(&request);
	record_request_finish(&request);
	return status;
}

const struct command start_command = {
	.name = "start",
	.summary = "start a flight recorder in the background",
	.usage = "tracemark start [OPTION]...",
	.description = "Runs 'tracemark record --ring' in the background, and returns once it "
		       "records. It takes the same options, but no command. With -o STEM.dat it "
		       "saves STEM-001.dat, STEM-002.dat, ...",
	.examples = "sudo tracemark start -o hitch.dat --trigger 'frame>40ms'\n"
		    "tracemark snapshot\n"
		    "tracemark stop",
	.options = options,
	.operands = OPERANDS_COMMAND, /* so that the complaint is about it, not about its options */
	.run = run,
};
