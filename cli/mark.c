#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "common/clock.h"
#include "common/units.h"

/* The other commands must not look like programs with markers. */
#define TRACEMARK_START_AT_FIRST_MARKER
#include "libmarker/tracemark.h"

/* A recorder looks at new processes every 100 ms. */
#define LONGEST_WAIT (350 * NS_PER_MS)
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNAL_BASE 128

struct request {
	const char *zone;
};

static const struct option_row options[] = {
	{ "zone", 'z', "NAME", "run the command in a zone of this name",
	  STORES(struct request, zone) },
	{ 0 },
};

static bool has_recorder_socket(void)
{
	FILE *sockets = fopen("/proc/net/unix", "re");
	bool is_found = false;
	char line[256];

	if (!sockets)
		return false;
	while (!is_found && fgets(line, sizeof(line), sockets))
		is_found = strstr(line, " @" TRACEMARK_SOCKET_PREFIX);
	fclose(sockets);
	return is_found;
}

/* A recorder that did not start our script has to find us, and we would be gone before that. */
static void await_recorder(void)
{
	const int64_t deadline = monotonic_now() + LONGEST_WAIT;

	if (tracemark_active() || !has_recorder_socket())
		return;
	while (!tracemark_active() && monotonic_now() < deadline)
		usleep(2000);
}

/* Returns waitpid()'s status. The terminal's signals reach the command without our help. */
static int pass_signals_until_end(pid_t child, const sigset_t *blocked)
{
	siginfo_t info;
	int status = 0;

	while (waitpid(child, &status, WNOHANG) == 0)
		if (sigwaitinfo(blocked, &info) > 0 && info.si_signo != SIGCHLD &&
		    info.si_code != SI_KERNEL)
			kill(child, info.si_signo);
	return status;
}

/* Returns 0 or an errno. */
static int spawn(pid_t *child, char **command, const sigset_t *mask)
{
	posix_spawnattr_t attributes;
	int cause = posix_spawnattr_init(&attributes);

	if (cause)
		return cause;
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, mask);
	cause = posix_spawnp(child, command[0], NULL, &attributes, command, environ);
	posix_spawnattr_destroy(&attributes);
	return cause;
}

static int run_in_zone(const char *name, char **command)
{
	static const int signals[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	struct error error = { 0 };
	sigset_t blocked, original;
	int cause, status = 0;
	uint64_t scope;
	pid_t child;

	sigemptyset(&blocked);
	for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++)
		sigaddset(&blocked, signals[i]);
	signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no status to collect */
	sigprocmask(SIG_BLOCK, &blocked, &original);
	scope = tracemark_active() ? tracemark_begin(TRACEMARK_SCOPED, "", 0, name, 0) : 0;
	cause = spawn(&child, command, &original);
	if (!cause)
		status = pass_signals_until_end(child, &blocked);
	tracemark_leave(&scope);

	if (cause) {
		errno = cause;
		error_set_errno(&error, "cannot run %s", command[0]);
		cli_fail(&error);
		return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	}
	/* After Ctrl-C, a shell stops its script only if the command has died of it. */
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) {
		raise(SIGINT);
		sigprocmask(SIG_SETMASK, &original, NULL);
	}
	return WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static int run(int argc, char **argv)
{
	struct request request = { 0 };
	const int status = options_parse(&mark_command, &request, argc, argv);

	if (status != GO_ON)
		return status;
	if (request.zone && optind == argc)
		return cli_usage_error(&mark_command, "--zone needs a command to run");
	if (!request.zone && optind + 1 != argc)
		return cli_usage_error(&mark_command, "give one text, in quotes if it has spaces");
	await_recorder();
	if (request.zone)
		return run_in_zone(request.zone, argv + optind);
	TRACEMARK_NOTE(TRACEMARK_TAG_MESSAGE, argv[optind]);
	return STATUS_DONE;
}

const struct command mark_command = {
	.name = "mark",
	.summary = "write a message or a zone from a script",
	.usage = "tracemark mark TEXT\n"
		 "tracemark mark --zone NAME -- COMMAND [ARGUMENT]...",
	.description = "Writes a message into the recording that is going on, or runs a command "
		       "in a zone and exits with its status. It needs no privilege, and writes "
		       "nothing if nobody records.",
	.examples = "tracemark mark 'cache is cold'\n"
		    "tracemark mark --zone 'flush to disk' -- sync",
	.options = options,
	.operands = OPERANDS_COMMAND,
	.run = run,
};
