#include "viewer/server/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/user.h"

/* sudo takes these out of the environment, and a browser finds the desktop by them. */
static void restore_desktop(struct user user)
{
	char folder[64], bus[96];
	struct stat status;

	snprintf(folder, sizeof(folder), "/run/user/%u", (unsigned)user.uid);
	snprintf(bus, sizeof(bus), "unix:path=%s/bus", folder);
	if (stat(folder, &status) == 0 && status.st_uid == user.uid) {
		setenv("XDG_RUNTIME_DIR", folder, 1);
		setenv("DBUS_SESSION_BUS_ADDRESS", bus, 0);
	}
}

/* In a session of its own, so that the Ctrl-C which ends us spares the browser. */
static _Noreturn void run_browser(const char *program, const char *address, struct user user,
				  int report_fd)
{
	const int null = open("/dev/null", O_RDWR);
	sigset_t none;
	pid_t child;

	sigemptyset(&none);
	if (user.uid != getuid())
		restore_desktop(user);
	if (null >= 0 && setsid() >= 0 && user_become(user) &&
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

bool browser_open(const char *address, struct error *error)
{
	const char *chosen = getenv("BROWSER");
	const char *program = chosen && *chosen && !strpbrk(chosen, ": %") ? chosen : "xdg-open";
	const struct user user = calling_user();
	int report[2], cause = 0;
	pid_t child;

	if (user.uid == 0)
		return error_set(error, "a browser is never started as root");
	if (pipe2(report, O_CLOEXEC) != 0)
		return error_set_errno(error, "cannot run %s", program);
	child = fork();
	if (child == 0)
		run_browser(program, address, user, report[1]);
	cause = child < 0 ? errno : 0;
	close(report[1]);
	if (child > 0) {
		waitpid(child, NULL, 0);
		if (TEMP_FAILURE_RETRY(read(report[0], &cause, sizeof(cause))) <= 0)
			cause = 0;
	}
	close(report[0]);
	errno = cause;
	return !cause || error_set_errno(error, "cannot run %s", program);
}
