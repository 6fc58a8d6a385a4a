/* What ends a recording from outside: signals, and the end of the process of -p. */
#pragma once

#include "recorder/loop.h"
#include "recorder/workload.h"

struct stop_signals {
	bool is_due;
	bool was_signalled;
	int signal_for_command; /* 0 if the terminal has sent it one already */
	bool wants_snapshot;	/* SIGUSR1 came; for the owner to clear */
	sigset_t original_mask;

	struct workload *workload;
	struct watch signal_watch, process_watch;
	int signal_fd, process_fd;
};

/* Cannot fail. Borrows the workload, which need not have started. */
void stop_signals_init(struct stop_signals *stop_signals, struct workload *workload);
/* Blocks the signals for good. `pid` is a process to wait for, or 0. */
bool stop_signals_watch(struct stop_signals *stop_signals, pid_t pid, struct loop *loop,
			struct error *error);
/* Sets `wants_snapshot` for a SIGUSR1 that came along with the end. */
void stop_signals_take_late_request(struct stop_signals *stop_signals);
void stop_signals_finish(struct stop_signals *stop_signals);
