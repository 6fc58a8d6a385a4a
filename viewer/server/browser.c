#include "viewer/server/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/user.h"

static bool drop_rights(struct user user)
{
	const struct passwd *account = getpwuid(user.uid);

	return user.uid == getuid() ||
	       ((account ? initgroups(account->pw_name, user.gid) : setgroups(0, NULL)) == 0 &&
		setgid(user.gid) == 0 && setuid(user.uid) == 0);
}

/* In a session of its own, so that the Ctrl-C which ends us spares the browser. */
static _Noreturn void run_browser(const char *address, struct user user, int report_fd)
{
	const int null = open("/dev/null", O_RDWR);
	const char *chosen = getenv("BROWSER");
	const char *program = chosen && *chosen && !strpbrk(chosen, ": %") ? chosen : "xdg-open";
	sigset_t none;
	pid_t child;

	sigemptyset(&none);
	if (null >= 0 && setsid() >= 0 && drop_rights(user) &&
	    sigprocmask(SIG_SETMASK, &none, NULL) == 0 && (child = fork()) >= 0) {
		if (child > 0)
			_exit(0);
		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			dup2(null, fd);
		execlp(program, program, address, (char *)NULL);
	}
	write_all(report_fd, &(int){ errno }, sizeof(int));
	_exit(1);
}

bool browser_open(const char *address, char **environment, struct error *error)
{
	const struct user user = calling_user();
	int report[2], cause = 0;
	pid_t child;

	if (user.uid == 0)
		return error_set(error, "a browser is never started as root");
	if (pipe2(report, O_CLOEXEC) != 0)
		return error_set_errno(error, "cannot start a browser");
	child = fork();
	if (child == 0 && environment)
		environ = environment;
	if (child == 0)
		run_browser(address, user, report[1]);
	cause = child < 0 ? errno : 0;
	close(report[1]);
	if (child > 0) {
		waitpid(child, NULL, 0);
		if (TEMP_FAILURE_RETRY(read(report[0], &cause, sizeof(cause))) <= 0)
			cause = 0;
	}
	close(report[0]);
	errno = cause;
	return !cause || error_set_errno(error, "cannot start a browser");
}
