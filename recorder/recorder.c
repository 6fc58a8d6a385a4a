#include "recorder/recorder.h"

#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/units.h"
#include "recorder/attach.h"
#include "recorder/dat_writer.h"
#include "recorder/drain.h"
#include "recorder/spool.h"

#define DRAIN_PERIOD (100 * NS_PER_MS)
#define COMMAND_GRACE (2 * NS_PER_S)

struct recorder {
	const struct record_options *options;
	struct loop loop;
	struct instance instance;
	struct event_list events;
	struct layout layout;
	struct spool *spool;
	struct drain *drain;
	struct sampler *sampler; /* or NULL */
	struct attach_server *server;
	struct workload workload;

	sigset_t original_mask;
	struct watch signal_watch, process_watch;
	int signal_fd, process_fd;
	bool should_stop;
	bool was_signalled;
	int signal_for_command; /* 0 if the terminal has sent it one already */
};

static void on_signal(struct watch *watch, struct error *error)
{
	struct recorder *recorder = container_of(watch, struct recorder, signal_watch);
	struct signalfd_siginfo info;

	(void)error;
	if (read(recorder->signal_fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo == SIGCHLD) {
		if (recorder->workload.pid && workload_has_ended(&recorder->workload))
			recorder->should_stop = true;
		return;
	}
	recorder->should_stop = recorder->was_signalled = true;
	recorder->signal_for_command =
		info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP ? 0 : (int)info.ssi_signo;
}

static bool watch_signals(struct recorder *recorder, struct error *error)
{
	struct sigaction hangup;
	sigset_t watched, blocked;

	sigemptyset(&watched);
	sigaddset(&watched, SIGCHLD);
	sigaddset(&watched, SIGINT);
	sigaddset(&watched, SIGQUIT);
	sigaddset(&watched, SIGTERM);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
		sigaddset(&watched, SIGHUP);
	/* These two would end us before we clean up; blocked, they become errors. */
	blocked = watched;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &recorder->original_mask);

	recorder->signal_fd = signalfd(-1, &watched, SFD_NONBLOCK | SFD_CLOEXEC);
	if (recorder->signal_fd < 0)
		return error_set_errno(error, "cannot wait for signals");
	return loop_add(&recorder->loop, recorder->signal_fd, &recorder->signal_watch, error);
}

static void on_process_end(struct watch *watch, struct error *error)
{
	(void)error;
	container_of(watch, struct recorder, process_watch)->should_stop = true;
}

static bool watch_process(struct recorder *recorder, struct error *error)
{
	const pid_t pid = recorder->options->pid;

	if (!pid)
		return true;
	recorder->process_fd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (recorder->process_fd < 0)
		return error_set_errno(error, "cannot follow process %d", pid);
	return loop_add(&recorder->loop, recorder->process_fd, &recorder->process_watch, error);
}

static bool prepare_instance(struct recorder *recorder, struct error *error)
{
	const struct record_options *options = recorder->options;

	if (!instance_create(&recorder->instance, options->buffer_kb, error))
		return false;
	instance_remove_stale();
	return event_list_read(&recorder->events, error) &&
	       event_list_select(&recorder->events, options->rules, options->rule_count, error) &&
	       event_list_enable(&recorder->events, &recorder->instance, error) &&
	       layout_read(&recorder->layout, &recorder->instance, &recorder->events, error);
}

static bool prepare_sampler(struct recorder *recorder, struct error *error)
{
	const struct record_options *options = recorder->options;
	const struct sample_target target = {
		.scope = options->command ? SCOPE_COMMAND
			 : options->pid	  ? SCOPE_PROCESS
					  : SCOPE_SYSTEM,
		.pid = options->pid,
		.uid = options->runner.uid,
	};

	if (!options->sampling.rate)
		return true;
	/* It takes a descriptor for each thread and CPU, and for each mapped file. */
	workload_raise_file_limit(&recorder->workload);
	recorder->sampler = sampler_create(&options->sampling, target, &recorder->layout, error);
	return recorder->sampler;
}

static bool prepare_spool(struct recorder *recorder, struct error *error)
{
	const struct layout *layout = &recorder->layout;
	struct buffer head;

	recorder->spool =
		spool_create(recorder->options->output, layout->cpus, layout->page_size, error);
	if (!recorder->spool)
		return false;
	buffer_init(&head, error);
	dat_put_head(&head, layout);
	if (spool_put(recorder->spool, "head", buffer_text(&head), error))
		spool_put(recorder->spool, "instance", text_of(recorder->instance.name), error);
	buffer_finish(&head);
	return !error->failed;
}

static bool start_tracing(struct recorder *recorder, struct error *error)
{
	recorder->drain = drain_create(&recorder->instance, &recorder->layout,
				       spool_sink(recorder->spool), &recorder->loop, error);
	if (recorder->drain)
		recorder->server =
			attach_server_create(&recorder->instance, &recorder->loop, error);
	return recorder->server &&
	       (!recorder->sampler ||
		sampler_start(recorder->sampler, spool_sink(recorder->spool), &recorder->loop)) &&
	       instance_write(&recorder->instance, "tracing_on", "1", error);
}

struct recorder *recorder_create(const struct record_options *options, struct error *error)
{
	struct recorder *recorder = allocate(1, sizeof(*recorder), error);

	if (!recorder)
		return NULL;
	*recorder = (struct recorder){
		.options = options,
		.signal_watch = { on_signal },
		.process_watch = { on_process_end },
		.signal_fd = -1,
		.process_fd = -1,
		.signal_for_command = SIGTERM,
	};
	if (loop_init(&recorder->loop, error) && watch_signals(recorder, error) &&
	    watch_process(recorder, error) && prepare_instance(recorder, error) &&
	    prepare_sampler(recorder, error) && prepare_spool(recorder, error) &&
	    start_tracing(recorder, error))
		return recorder;
	recorder_destroy(recorder);
	return NULL;
}

static bool drain_on_timer(struct recorder *recorder, struct error *error)
{
	return drain_full_pages(recorder->drain, error) &&
	       (!recorder->sampler || sampler_drain(recorder->sampler));
}

static void record_until_end(struct recorder *recorder, struct error *error)
{
	const int64_t duration = recorder->options->duration_ns, start = monotonic_now();
	const int64_t end = duration && duration < INT64_MAX - start ? start + duration : INT64_MAX;
	int64_t next_drain = start + DRAIN_PERIOD;

	while (loop_step(&recorder->loop, MIN(next_drain, end), error) && !recorder->should_stop) {
		const int64_t now = monotonic_now();

		if (now >= end || (now >= next_drain && !drain_on_timer(recorder, error)))
			return;
		if (now >= next_drain)
			next_drain = now + DRAIN_PERIOD;
	}
}

static void stop_tracing(struct recorder *recorder, struct error *error)
{
	/* The socket goes first, so that a program whose write fails finds us gone, and idles. */
	attach_server_destroy(recorder->server);
	recorder->server = NULL;
	instance_write(&recorder->instance, "tracing_on", "0", error);
	if (recorder->sampler)
		sampler_stop(recorder->sampler);
	if (!error->failed)
		drain_to_end(recorder->drain, error);
}

static void save(struct recorder *recorder, struct record_result *result, struct error *error)
{
	const struct record_options *options = recorder->options;
	const int fd =
		spool_open_output(recorder->spool, options->owner.uid, options->owner.gid, error);

	if (fd < 0)
		return;
	if (recorder->sampler) {
		result->sampling = sampler_summary(recorder->sampler);
		if (options->before_symbols)
			options->before_symbols();
	}
	save_recording(fd, options->output,
		       &(struct recording){ .layout = &recorder->layout,
					    .streams = spool_streams(recorder->spool),
					    .instance = &recorder->instance,
					    .sampler = recorder->sampler },
		       &result->totals, error);
	spool_commit_output(recorder->spool, fd, error);
}

static void end_command(struct recorder *recorder, struct record_result *result)
{
	struct workload *workload = &recorder->workload;
	const bool is_running = !workload_has_ended(workload);

	if (is_running && recorder->signal_for_command)
		kill(workload->pid, recorder->signal_for_command);
	if (!workload_wait(workload, COMMAND_GRACE))
		result->surviving_pid = workload->pid;
	else if (!is_running || recorder->was_signalled)
		result->command_status = workload->status;
}

bool recorder_run(struct recorder *recorder, struct record_result *result, struct error *error)
{
	const struct record_options *options = recorder->options;

	*result = (struct record_result){ .buffer_kb = recorder->instance.buffer_kb };
	if (!options->command ||
	    workload_start(&recorder->workload, options->command, options->runner,
			   attach_server_variable(recorder->server), &recorder->original_mask,
			   error)) {
		record_until_end(recorder, error);
		stop_tracing(recorder, error);
		if (!error->failed)
			save(recorder, result, error);
	}
	end_command(recorder, result);
	return !error->failed;
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	attach_server_destroy(recorder->server);
	sampler_destroy(recorder->sampler);
	drain_destroy(recorder->drain);
	spool_destroy(recorder->spool);
	instance_destroy(&recorder->instance);
	layout_finish(&recorder->layout);
	event_list_finish(&recorder->events);
	if (recorder->process_fd >= 0)
		close(recorder->process_fd);
	if (recorder->signal_fd >= 0)
		close(recorder->signal_fd);
	loop_finish(&recorder->loop);
	free(recorder);
}
