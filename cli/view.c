#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/record_request.h"
#include "cli/view.h"
#include "recorder/environment.h"
#include "viewer/answers/answer.h"
#include "viewer/server/browser.h"
#include "viewer/server/server.h"

#define ROWS_IN_A_TABLE 5000
#define MEGABYTE (UINT64_C(1024) * 1024)
#define BACKGROUND_NICENESS 10

struct view_run {
	struct reading reading;
	struct serving serving;
};

static int take_port(const struct argument *argument)
{
	struct serving *serving = argument->request;
	struct text digits = text_of(argument->value);
	uint64_t port;

	if (!text_take_u64(&digits, &port) || digits.length || port > UINT16_MAX)
		return argument_refuse(argument, "a number up to 65535");
	serving->server.port = (uint16_t)port;
	return GO_ON;
}

static int take_history(const struct argument *argument)
{
	int64_t *history = argument->field;

	if (!parse_duration(argument->value, history) || !*history || *history > TIME_LIMIT)
		return argument_refuse(argument, "a time such as 30s or 5m");
	return GO_ON;
}

static int take_megabytes(const struct argument *argument)
{
	struct text digits = text_of(argument->value);
	uint64_t *bytes = argument->field;

	if (!text_take_u64(&digits, bytes) || digits.length || !*bytes || *bytes > INT32_MAX)
		return argument_refuse(argument, "a number from 1");
	*bytes *= MEGABYTE;
	return GO_ON;
}

/* run() has looked for it where it can stand. */
static int refuse_live(const struct argument *argument)
{
	return cli_usage_error(argument->command, "--live takes a command after --, and no file");
}

const struct option_row serving_options[] = {
	{ "no-open", 0, NULL, "only print the address", SETS(struct serving, skips_browser) },
	{ "port", 0, "N", "listen on this port; by default a free one", .take = take_port },
	{ "source", 0, "FOLDER", "show source lines, from files in this folder alone",
	  STORES(struct serving, server.source_folder) },
	{ "history", 0, "TIME", "how much of a live recording to keep (default: 30s)",
	  .take = take_history, FIELD(struct serving, live.history, int64_t) },
	{ "history-size", 0, "MB", "the most memory for that (default: 256)",
	  .take = take_megabytes, FIELD(struct serving, live.most_bytes, uint64_t) },
	{ 0 },
};

static const struct option_row options[] = {
	{ "live", 0, NULL,
	  "record, and follow the recording; 'tracemark view --live --help' has its options",
	  .take = refuse_live, .needs_whole_name = true },
	{ INCLUDES(serving_options, struct view_run, serving) },
	{ "output", 'o', "FILE",
	  "where the page saves a stream; STEM.dat gives STEM-001.dat, ... (default: trace.dat)",
	  STORES(struct view_run, serving.live.output) },
	{ INCLUDES(reading_options, struct view_run, reading) },
	{ 0 },
};

void serving_init(struct serving *serving)
{
	serving->live = (struct live_options){ .title = "standard input",
					       .history = 30 * NS_PER_S,
					       .most_bytes = 256 * MEGABYTE,
					       .output = DEFAULT_OUTPUT,
					       .owner = calling_user() };
}

void serving_announce(const struct server *server)
{
	puts(server_address(server));
	fflush(stdout);
	if (isatty(STDERR_FILENO))
		cli_say("serving until Ctrl-C");
}

/* Scratch files have no names, so there is nothing to clear away. */
static void end_at_once(int signal)
{
	(void)signal;
	_exit(STATUS_DONE);
}

void serving_open_browser(const struct server *server)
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

	if (!run->serving.skips_browser)
		serving_open_browser(server);
	pthread_rwlock_wrlock(&index->lock);
	pthread_sigmask(SIG_BLOCK, endings, NULL);
	server_start(server, index, index->error);
	pthread_sigmask(SIG_UNBLOCK, endings, NULL);
	if (!index->error->failed)
		index_read(index, request->trace, &request->filter, frames, &request->frames, NULL);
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
	serving_announce(server);

	/* Of this thread alone, so that the server and the browser come first. */
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS);
	if (index_add_verdicts(index, frames) &&
	    index_add_report(index, &run->reading.request, ROWS_IN_A_TABLE)) {
		pthread_sigmask(SIG_BLOCK, &endings, NULL);
		sigwait(&endings, &ending);
	}
}

/* It changes which options there are, so it is sought before they are parsed. */
static bool asks_for_live(int argc, char *const *argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (strcmp(argv[i], "--live") == 0)
			return true;
	return false;
}

static int follow_input(struct view_run *run, struct server *server)
{
	const struct filter *filter = &run->reading.request.filter;

	if (filter->from != INT64_MIN || filter->to != INT64_MAX || filter->pid != NO_ID ||
	    filter->zone_pattern) {
		server_close(server);
		return cli_usage_error(
			&view_command,
			"a stream is shown whole, without --from, --to, --pid or --zone");
	}
	run->serving.live.frames = run->reading.request.frames;
	return view_stream(&run->serving, server);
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

	if (asks_for_live(argc, argv))
		return view_live(argc, argv);
	serving_init(&run.serving);
	reading_init(&run.reading, &view_command);
	status = options_parse(&view_command, &run, argc, argv);
	if (status != GO_ON)
		return status;
	server = server_open(run.serving.server, error);
	if (server && optind + 1 == argc && strcmp(argv[optind], "-") == 0 &&
	    input_is_stream(error))
		return follow_input(&run, server);
	status = error->failed ? cli_fail(error) : reading_open(&run.reading, argc, argv);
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
	.usage = "tracemark view FILE [OPTION]...\n"
		 "tracemark view --live [OPTION]... [-- COMMAND [ARGUMENT]...]",
	.description = "Shows the trace's timeline, verdicts and statistics in the browser. It "
		       "prints the page's address, and serves it to this machine alone "
		       "until Ctrl-C.",
	.examples = "tracemark view trace.dat --source ~/game\n"
		    "tracemark view trace.dat --no-open --port 8080\n"
		    "tracemark view --live -- ./game\n"
		    "ssh deck sudo tracemark record --stream | tracemark view -",
	.options = options,
	.operands = OPERANDS_FILES,
	.run = run,
};
