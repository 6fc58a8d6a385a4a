#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/record_request.h"
#include "cli/view.h"
#include "format/stream.h"

#define MAGIC_SIZE (sizeof(STREAM_MAGIC) - 1)

struct live_run {
	struct serving serving;
	struct record_request record;
	struct reading reading;
	bool is_live;
};

/* For the signal handler. */
static volatile pid_t recorder_pid;
static volatile int stream_fd = STDIN_FILENO;

/* The recorder must leave the kernel clean before we go. A terminal has told it already. */
static void end_viewing(int signal, siginfo_t *info, void *context)
{
	(void)context;
	if (recorder_pid && info->si_code != SI_KERNEL)
		kill(recorder_pid, signal);
	close(stream_fd);
	if (recorder_pid)
		waitpid(recorder_pid, NULL, 0);
	_exit(STATUS_DONE);
}

static size_t read_magic(int fd, char magic[static MAGIC_SIZE])
{
	size_t size = 0;

	for (ssize_t count;
	     size < MAGIC_SIZE &&
	     (count = TEMP_FAILURE_RETRY(read(fd, magic + size, MAGIC_SIZE - size))) > 0;)
		size += (size_t)count;
	return size;
}

bool input_is_stream(struct error *error)
{
	char magic[MAGIC_SIZE];
	const size_t size = isatty(STDIN_FILENO) ? 0 : read_magic(STDIN_FILENO, magic);
	int copy;

	if (text_equals((struct text){ magic, size }, TEXT(STREAM_MAGIC)))
		return true;
	if (!size || lseek(STDIN_FILENO, -(off_t)size, SEEK_CUR) >= 0 ||
	    (copy = scratch_open(error)) < 0)
		return false;
	if (!write_all(copy, magic, size) || !copy_to_end(STDIN_FILENO, copy) ||
	    lseek(copy, 0, SEEK_SET) != 0 || dup2(copy, STDIN_FILENO) < 0)
		error_set_errno(error, "cannot copy standard input");
	close(copy);
	return false;
}

/* Returns its exit status; 0 if there is none. */
static int await_recorder(void)
{
	const pid_t pid = recorder_pid;
	int status = 0;

	if (pid && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid)
		status = 0;
	recorder_pid = 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_FAILED;
}

/* It goes on after the recording's end. So it returns only on failure. */
static void serve(const struct serving *serving, struct server *server, struct live_view *view,
		  struct error *error)
{
	struct sigaction action = { .sa_sigaction = end_viewing, .sa_flags = SA_SIGINFO };

	sigaddset(&action.sa_mask, SIGINT);
	sigaddset(&action.sa_mask, SIGTERM);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	if (!serving->skips_browser)
		serving_open_browser(server);
	pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
	server_let_control(server, live_view_control(view));
	server_start(server, live_view_index(view), error);
	pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL);
	if (error->failed)
		return;
	serving_announce(server);
	live_view_follow(view);
	if (error->failed)
		return;
	await_recorder();
	for (;;)
		pause();
}

int view_stream(const struct serving *serving, struct server *server)
{
	struct error error = { 0 };
	FILE *stream = fdopen(stream_fd, "r");
	struct live_view *view = stream ? live_view_open(stream, &serving->live, &error) : NULL;
	const bool had_ended = stream && feof(stream);
	int status;

	if (view)
		serve(serving, server, view, &error);
	server_close(server);
	live_view_close(view);
	if (stream)
		fclose(stream);
	else
		error_set_errno(&error, "cannot read the stream");
	if (recorder_pid && !had_ended)
		kill(recorder_pid, SIGTERM);
	/* A recorder that failed has said why. */
	status = await_recorder();
	return had_ended && status ? status : cli_fail(&error);
}

static const struct option_row options[] = {
	{ "live", 0, NULL, "record, and follow the recording", SETS(struct live_run, is_live) },
	{ INCLUDES(serving_options, struct live_run, serving) },
	{ INCLUDES(frame_options, struct live_run, reading) },
	{ INCLUDES(recording_options, struct live_run, record) },
	{ 0 },
};

static const struct command live_command = {
	.name = "view",
	.usage = "tracemark view --live [OPTION]... [-- COMMAND [ARGUMENT]...]",
	.description =
		"Records as 'tracemark record --presents' does, and shows the latest seconds "
		"in the browser meanwhile. Nothing is saved until the page asks: -o STEM.dat "
		"then gives STEM-001.dat, STEM-002.dat, ...",
	.examples = "tracemark view --live -- ./game\n"
		    "tracemark view --live --history 2m -p $(pidof game)",
	.options = options,
	.operands = OPERANDS_COMMAND,
};

static int parse(struct live_run *run, int argc, char **argv)
{
	struct record_request *request = &run->record;
	struct live_options *live = &run->serving.live;
	int status = record_request_init(request, &live_command);

	if (status != GO_ON || (status = options_parse(&live_command, run, argc, argv)) != GO_ON)
		return status;
	live->title = optind < argc ? argv[optind] : "live";
	live->frames = run->reading.request.frames;
	live->output = request->options.output;
	request->streams = true;
	request->options.marks_presents |= optind < argc;
	return record_request_complete(request, argc, argv);
}

/* The recorder is a process of its own, so that nothing that we do can hold it up. */
static int record_and_view(struct live_run *run)
{
	struct error *error = &run->record.error;
	struct server *server = server_open(run->serving.server, error);
	char magic[MAGIC_SIZE];
	int ends[2];
	pid_t child;

	if (!server)
		return cli_fail(error);
	signal(SIGCHLD, SIG_DFL);
	child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	if (child <= 0)
		server_close(server);
	if (child < 0) {
		error_set_errno(error, "cannot start the recorder");
		return cli_fail(error);
	}
	if (child == 0) {
		dup2(ends[1], STDOUT_FILENO);
		close(ends[0]);
		close(ends[1]);
		return record_request_run(&run->record, NULL);
	}
	close(ends[1]);
	recorder_pid = child;
	stream_fd = ends[0];
	read_magic(stream_fd, magic);
	return view_stream(&run->serving, server);
}

int view_live(int argc, char **argv)
{
	struct live_run run = { 0 };
	int status;

	serving_init(&run.serving);
	reading_init(&run.reading, &live_command);
	status = parse(&run, argc, argv);
	if (status == GO_ON)
		status = record_and_view(&run);
	record_request_finish(&run.record);
	return status;
}
