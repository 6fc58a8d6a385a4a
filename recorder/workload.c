#include "recorder/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/units.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNAL_BASE 128

static bool become(struct user user)
{
	const struct passwd *account;

	if (user.uid == getuid())
		return true;
	account = getpwuid(user.uid);
	return (account ? initgroups(account->pw_name, user.gid) : setgroups(0, NULL)) == 0 &&
	       setgid(user.gid) == 0 && setuid(user.uid) == 0;
}

static _Noreturn void run_child(char *const *argv, struct user user, const char *variable,
				const sigset_t *signal_mask, const struct rlimit *file_limit,
				int report_fd)
{
	char *assignment = strdup(variable);
	int cause;

	if (file_limit->rlim_cur)
		setrlimit(RLIMIT_NOFILE, file_limit);
	if (assignment && putenv(assignment) == 0 && become(user) &&
	    sigprocmask(SIG_SETMASK, signal_mask, NULL) == 0)
		execvp(argv[0], argv);
	cause = errno;
	write_all(report_fd, &cause, sizeof(cause));
	_exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/* The command's orphans are our children too. */
static bool reap(struct workload *workload, int options)
{
	int status;

	for (pid_t pid; (workload->pid || options) && (pid = waitpid(-1, &status, options)) > 0;) {
		if (pid != workload->pid)
			continue;
		if (WIFSIGNALED(status))
			workload->death =
				(struct command_death){ monotonic_now(), (uint32_t)workload->pid,
							(uint32_t)WTERMSIG(status) };
		workload->pid = 0;
		workload->status = WIFEXITED(status) ? WEXITSTATUS(status)
						     : STATUS_SIGNAL_BASE + WTERMSIG(status);
	}
	return !workload->pid;
}

void workload_raise_file_limit(struct workload *workload)
{
	struct rlimit *limit = &workload->file_limit;

	if (getrlimit(RLIMIT_NOFILE, limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit->rlim_max, limit->rlim_max });
}

bool workload_start(struct workload *workload, char *const *argv, struct user user,
		    const char *variable, const sigset_t *signal_mask, struct error *error)
{
	int report[2], cause = 0;
	pid_t child;

	if (pipe2(report, O_CLOEXEC) != 0)
		return error_set_errno(error, "cannot run %s", argv[0]);
	prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that what a launcher leaves stays our descendant */
	signal(SIGCHLD,
	       SIG_DFL); /* if it came to us ignored, there would be no status to collect */
	child = fork();
	if (child == 0 && workload->environment)
		environ = workload->environment;
	if (child == 0)
		run_child(argv, user, variable, signal_mask, &workload->file_limit, report[1]);
	if (child < 0)
		cause = errno;
	close(report[1]);
	if (child > 0) {
		workload->pid = child;
		if (TEMP_FAILURE_RETRY(read(report[0], &cause, sizeof(cause))) > 0)
			reap(workload, 0);
	}
	close(report[0]);
	errno = cause;
	return !cause || error_set_errno(error, "cannot run %s", argv[0]);
}

bool workload_has_ended(struct workload *workload)
{
	return reap(workload, WNOHANG);
}

/* By the status, because a launcher's script passes that on, and not the signal. */
const char *workload_crash(const struct workload *workload)
{
	static const struct {
		int signal;
		const char *name;
	} faults[] = {
		{ SIGSEGV, "SEGV" }, { SIGABRT, "ABRT" }, { SIGBUS, "BUS" },   { SIGFPE, "FPE" },
		{ SIGILL, "ILL" },   { SIGSYS, "SYS" },	  { SIGTRAP, "TRAP" }, { SIGKILL, "KILL" },
	};

	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
		if (workload->status == STATUS_SIGNAL_BASE + faults[i].signal)
			return faults[i].name;
	return NULL;
}

bool workload_wait(struct workload *workload, int64_t timeout_ns)
{
	const int64_t deadline = monotonic_now() + timeout_ns;
	sigset_t child_signal;

	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	while (!workload_has_ended(workload)) {
		const int64_t left = deadline - monotonic_now();

		if (left <= 0)
			return false;
		sigtimedwait(&child_signal, NULL,
			     &(struct timespec){ left / NS_PER_S, left % NS_PER_S });
	}
	return true;
}
