#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/reading.h"
#include "recorder/environment.h"
#include "viewer/answers/answer.h"
#include "viewer/server/browser.h"
#include "viewer/server/server.h"

#define ROWS_IN_A_TABLE 5000
#define BACKGROUND_NICENESS 10

struct view_run {
	struct reading reading;
	struct server_options server;
	bool skips_browser;
};

static int take_port(const struct argument *argument)
{
	struct view_run *run = argument->request;
	struct text digits = text_of(argument->value);
	uint64_t port;

	if (!text_take_u64(&digits, &port) || digits.length || port > UINT16_MAX)
		return argument_refuse(argument, "a number up to 65535");
	run->server.port = (uint16_t)port;
	return GO_ON;
}

static const struct option_row options[] = {
	{ "no-open", 0, NULL, "only print the address", SETS(struct view_run, skips_browser) },
	{ "port", 0, "N", "listen on this port; by default a free one", .take = take_port },
	{ "source", 0, "FOLDER", "show source lines, from files in this folder alone",
	  STORES(struct view_run, server.source_folder) },
	{ INCLUDES(reading_options, struct view_run, reading) },
	{ 0 },
};

/* Scratch files have no names, so there is nothing to clear away. */
static void end_at_once(int signal)
{
	(void)signal;
	_exit(STATUS_DONE);
}

static void open_browser(const struct server *server)
{
	const struct user user = calling_user();
	struct environment environment = { 0 };
	struct error error = { 0 };

	if ((user.uid != getuid() && !environment_of_caller(&environment, user, &error)) ||
	    !browser_open(server_ticket(server), environment.variables.items, &error))
		cli_say("%s; open the address yourself", error.message);
	environment_finish(&environment);
}

/* The browser loads the page meanwhile, and its first question waits for the lock. */
static bool read_timeline(struct view_run *run, struct server *server, struct index *index,
			  struct frames *frames, const sigset_t *endings)
{
	const struct export_request *request = &run->reading.request;

	if (!run->skips_browser)
		open_browser(server);
	pthread_rwlock_wrlock(&index->lock);
	pthread_sigmask(SIG_BLOCK, endings, NULL);
	server_start(server, index, index->error);
	pthread_sigmask(SIG_UNBLOCK, endings, NULL);
	if (!index->error->failed)
		index_read(index, request->trace, &request->filter, frames, &request->frames);
	pthread_rwlock_unlock(&index->lock);
	return !index->error->failed;
}

/* The timeline is served while the verdicts and the report are still being worked out. */
static void serve(struct view_run *run, struct server *server, struct index *index,
		  struct frames *frames)
{
	sigset_t endings;
	int ending;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	if (!read_timeline(run, server, index, frames, &endings))
		return;
	signal(SIGINT, end_at_once);
	signal(SIGTERM, end_at_once);
	puts(server_address(server));
	fflush(stdout);
	if (isatty(STDERR_FILENO))
		cli_say("serving until Ctrl-C");

	/* Of this thread alone, so that the server and the browser come first. */
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS);
	if (index_add_verdicts(index, frames) &&
	    index_add_report(index, &run->reading.request, ROWS_IN_A_TABLE)) {
		pthread_sigmask(SIG_BLOCK, &endings, NULL);
		sigwait(&endings, &ending);
	}
}

static int run(int argc, char **argv)
{
	struct view_run run = { 0 };
	const struct export_request *request = &run.reading.request;
	struct error *error = &run.reading.error;
	struct server *server;
	struct frames frames = { 0 };
	struct index index;
	int status;

	reading_init(&run.reading, &view_command);
	status = options_parse(&view_command, &run, argc, argv);
	if (status != GO_ON)
		return status;
	server = server_open(run.server, error);
	status = server ? reading_open(&run.reading, argc, argv) : cli_fail(error);
	if (status != GO_ON) {
		server_close(server);
		return status;
	}

	index_init(&index, trace_facts(request->trace), &request->filter, request->path, error);
	if (reading_may_print(&run.reading))
		serve(&run, server, &index, &frames);
	server_close(server);
	frames_finish(&frames);
	index_finish(&index);
	return reading_close(&run.reading);
}

const struct command view_command = {
	.name = "view",
	.summary = "show the whole timeline in the browser",
	.usage = "tracemark view FILE [OPTION]...",
	.description = "Shows the trace's timeline, verdicts and statistics in the browser. It "
		       "prints the page's address, and serves it to this machine alone "
		       "until Ctrl-C.",
	.examples = "tracemark view trace.dat --source ~/game\n"
		    "tracemark view trace.dat --no-open --port 8080",
	.options = options,
	.operands = OPERANDS_FILES,
	.run = run,
};
