#include "recorder/stop_signals.h"

#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"

static void on_signal(struct watch *watch, struct error *error)
{
	struct stop_signals *stop_signals = container_of(watch, struct stop_signals, signal_watch);
	struct signalfd_siginfo info;

	(void)error;
	if (read(stop_signals->signal_fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo == SIGUSR1) {
		stop_signals->wants_snapshot = true;
		return;
	}
	if (info.ssi_signo == SIGCHLD) {
		workload_has_ended(stop_signals->workload);
		return;
	}
	stop_signals->is_due = stop_signals->was_signalled = true;
	stop_signals->signal_for_command =
		info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP ? 0 : (int)info.ssi_signo;
}

static bool watch_signals(struct stop_signals *stop_signals, struct loop *loop, struct error *error)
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
	sigprocmask(SIG_BLOCK, &blocked, &stop_signals->original_mask);

	stop_signals->signal_fd = signalfd(-1, &watched, SFD_NONBLOCK | SFD_CLOEXEC);
	if (stop_signals->signal_fd < 0)
		return error_set_errno(error, "cannot wait for signals");
	return loop_add(loop, stop_signals->signal_fd, &stop_signals->signal_watch, error);
}

static void on_process_end(struct watch *watch, struct error *error)
{
	(void)error;
	container_of(watch, struct stop_signals, process_watch)->is_due = true;
}

static bool watch_process(struct stop_signals *stop_signals, pid_t pid, struct loop *loop,
			  struct error *error)
{
	if (!pid)
		return true;
	stop_signals->process_fd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (stop_signals->process_fd < 0)
		return error_set_errno(error, "cannot follow process %d", pid);
	return loop_add(loop, stop_signals->process_fd, &stop_signals->process_watch, error);
}

void stop_signals_init(struct stop_signals *stop_signals, struct workload *workload)
{
	*stop_signals = (struct stop_signals){
		.signal_for_command = SIGTERM,
		.workload = workload,
		.signal_watch = { on_signal },
		.process_watch = { on_process_end },
		.signal_fd = -1,
		.process_fd = -1,
	};
}

bool stop_signals_watch(struct stop_signals *stop_signals, pid_t pid, struct loop *loop,
			struct error *error)
{
	return watch_signals(stop_signals, loop, error) &&
	       watch_process(stop_signals, pid, loop, error);
}

void stop_signals_take_late_request(struct stop_signals *stop_signals)
{
	sigset_t pending;

	if (sigpending(&pending) == 0 && sigismember(&pending, SIGUSR1) == 1)
		stop_signals->wants_snapshot = true;
}

void stop_signals_finish(struct stop_signals *stop_signals)
{
	close_if_open(stop_signals->process_fd);
	close_if_open(stop_signals->signal_fd);
}
