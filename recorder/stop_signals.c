#include "recorder/stop_signals.h"

#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"

static void on_signal(struct watch *watch, struct error *error)
{
	struct ending *ending = container_of(watch, struct ending, signal_watch);
	struct signalfd_siginfo info;

	(void)error;
	if (read(ending->signal_fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo == SIGUSR1) {
		ending->wants_snapshot = true;
		return;
	}
	if (info.ssi_signo == SIGCHLD) {
		workload_has_ended(ending->workload);
		return;
	}
	ending->is_due = ending->was_signalled = true;
	ending->signal_for_command =
		info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP ? 0 : (int)info.ssi_signo;
}

static bool watch_signals(struct ending *ending, struct loop *loop, struct error *error)
{
	struct sigaction hangup;
	sigset_t watched, blocked;

	sigemptyset(&watched);
	sigaddset(&watched, SIGCHLD);
	sigaddset(&watched, SIGINT);
	sigaddset(&watched, SIGQUIT);
	sigaddset(&watched, SIGTERM);
	sigaddset(&watched, SIGUSR1);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
		sigaddset(&watched, SIGHUP);
	/* These two would end us before we clean up; blocked, they become errors. */
	blocked = watched;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &ending->original_mask);

	ending->signal_fd = signalfd(-1, &watched, SFD_NONBLOCK | SFD_CLOEXEC);
	if (ending->signal_fd < 0)
		return error_set_errno(error, "cannot wait for signals");
	return loop_add(loop, ending->signal_fd, &ending->signal_watch, error);
}

static void on_process_end(struct watch *watch, struct error *error)
{
	(void)error;
	container_of(watch, struct ending, process_watch)->is_due = true;
}

static bool watch_process(struct ending *ending, pid_t pid, struct loop *loop, struct error *error)
{
	if (!pid)
		return true;
	ending->process_fd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (ending->process_fd < 0)
		return error_set_errno(error, "cannot follow process %d", pid);
	return loop_add(loop, ending->process_fd, &ending->process_watch, error);
}

void ending_init(struct ending *ending, struct workload *workload)
{
	*ending = (struct ending){
		.signal_for_command = SIGTERM,
		.workload = workload,
		.signal_watch = { on_signal },
		.process_watch = { on_process_end },
		.signal_fd = -1,
		.process_fd = -1,
	};
}

bool ending_watch(struct ending *ending, pid_t pid, struct loop *loop, struct error *error)
{
	return watch_signals(ending, loop, error) && watch_process(ending, pid, loop, error);
}

void ending_take_late_request(struct ending *ending)
{
	sigset_t pending;

	if (sigpending(&pending) == 0 && sigismember(&pending, SIGUSR1) == 1)
		ending->wants_snapshot = true;
}

void ending_finish(struct ending *ending)
{
	close_if_open(ending->process_fd);
	close_if_open(ending->signal_fd);
}
