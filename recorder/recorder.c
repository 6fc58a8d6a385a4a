#include "recorder/recorder.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/units.h"
#include "recorder/flight/control_server.h"
#include "recorder/kernel/drain.h"
#include "recorder/kernel/marker_cost.h"
#include "recorder/kernel/read_layout.h"
#include "recorder/kernel/top_markers.h"
#include "recorder/programs/attach.h"
#include "recorder/programs/batch_pages.h"
#include "recorder/saving/recover.h"
#include "recorder/saving/write_queue.h"
#include "recorder/stop_signals.h"

#define DRAIN_PERIOD (100 * NS_PER_MS)
#define CHECKPOINT_PERIOD NS_PER_S
/* Storing the stacks may take one part in this many of our time. */
#define CHECKPOINT_SHARE 100
#define COMMAND_GRACE (2 * NS_PER_S)
/* For what a launcher has started to load its first marked library. */
#define LAUNCH_PATIENCE (2 * NS_PER_S)

struct recorder {
	const struct record_options *options;
	struct loop loop;
	struct stop_signals stop_signals;
	struct destination destination;
	struct instance instance; /* batches may do without */
	struct event_list events;
	struct layout layout;
	enum top_marker_way top_markers;
	struct spool spool;		/* the pages go here, */
	struct flight *flight;		/* or else here; the spool then only serves `recover` */
	struct control_server *control; /* or NULL */
	struct write_queue *queue;	/* before the spool; or NULL */
	int sites_fd;			/* 0 until there are sites, and -1 after a failure */
	int64_t next_checkpoint;
	struct page_tap tap; /* before those, if there is an observer */
	int64_t next_cut;
	struct page_sink *sink;
	struct drain *drain;
	struct sample_options sampling;
	struct sampler *sampler;      /* or NULL */
	struct crash_stacks *crashes; /* or NULL */
	bool batches;
	struct batcher *batcher; /* in text mode too, for the facts that programs stated earlier */
	struct attach_server *server;
	struct workload workload;
	struct run_facts facts;
	struct machine_counters *machine; /* or NULL */
	struct omissions omissions;
	size_t stored_omissions;
	struct buffer fates;
	int64_t launch_deadline; /* 0 while the command runs */
	pid_t followed_pid, unmarked_pid;
};

/* Else its pages are only in memory, or go to the observer. */
static bool saves_one_file(const struct record_options *options)
{
	return !options->flight && !(options->observer && options->observer->replaces_file);
}

static bool prepare_destination(struct recorder *recorder, struct error *error)
{
	const struct record_options *options = recorder->options;

	return destination_open(&recorder->destination, options->output, options->owner, error) &&
	       (!saves_one_file(options) || destination_check(&recorder->destination, error));
}

static void clear_remains(const struct recorder *recorder)
{
	const struct record_listener *listener = recorder->options->listener;
	size_t instances;

	recovery_rescue_all(&recorder->destination, listener->found_recording);
	instances = instance_remove_stale();
	if (instances)
		listener->found_instances(instances);
}

static void prepare_top_markers(struct recorder *recorder)
{
	struct error why = { 0 };

	if (recorder->options->skips_top_markers)
		return;
	recorder->top_markers = top_markers_prepare(&recorder->instance, &recorder->layout, &why);
	if (why.failed)
		recorder->options->listener->misses_top_markers(&why);
}

static bool prepare_instance(struct recorder *recorder, struct error *error)
{
	const struct record_options *options = recorder->options;

	if (!tracefs_reach(error))
		return false;
	clear_remains(recorder);
	if (!instance_create(&recorder->instance, options->buffer_kb, error) ||
	    !event_list_read(&recorder->events, error) ||
	    !event_list_select(&recorder->events, options->rules, options->rule_count, error) ||
	    !layout_read(&recorder->layout, &recorder->instance, &recorder->events, error))
		return false;
	recorder->facts.marker_cost_ns = measure_text_marker(&recorder->instance);
	prepare_top_markers(recorder);
	return event_list_enable(&recorder->events, &recorder->instance, error);
}

static bool prepare_kernel(struct recorder *recorder, struct error *error)
{
	const struct record_options *options = recorder->options;
	struct error why = { 0 };

	if (prepare_instance(recorder, &why)) {
		/* The kernel's events would know the threads by other ids than we do. */
		recorder->batches = options->batches && in_first_pid_namespace();
		if (options->batches && !recorder->batches)
			options->listener->cannot_batch();
		return true;
	}
	if (!options->batches || recorder->instance.tracefs) {
		error_pass_on(&why, error);
		return false;
	}
	options->listener->misses_kernel(&why);
	recorder->batches = true;
	return layout_invent(&recorder->layout, error);
}

/* Gives up what needs the most privilege first. */
static void ask_for_fewer_samples(struct sample_options *sampling)
{
	if (sampling->waits)
		sampling->waits = false;
	else if (sampling->stack_bytes)
		sampling->stack_bytes = 0;
	else
		sampling->rate = 0;
}

static struct sample_target target_of(const struct record_options *options)
{
	return (struct sample_target){
		.scope = options->command ? SCOPE_COMMAND
			 : options->pid	  ? SCOPE_PROCESS
					  : SCOPE_SYSTEM,
		.pid = options->pid,
		.uid = options->runner.uid,
	};
}

static bool prepare_sampler(struct recorder *recorder, struct error *error)
{
	const struct record_options *options = recorder->options;
	const struct sample_target target = target_of(options);
	struct sample_options *sampling = &recorder->sampling;
	struct error refusal = { 0 };

	if (!options->sampling.rate)
		return true;
	/* It takes a descriptor for each thread and CPU, and for each mapped file. */
	workload_raise_file_limit(&recorder->workload);
	for (*sampling = options->sampling; sampling->rate; ask_for_fewer_samples(sampling)) {
		recorder->sampler = sampler_create(sampling, target, &recorder->layout, error);
		if (recorder->sampler || !options->settles_for_fewer_samples)
			break;
		error_pass_on(error, &refusal);
		*error = (struct error){ 0 };
	}
	if (refusal.failed)
		options->listener->misses_samples(&refusal, sampling);
	return !error->failed;
}

static bool prepare_spool(struct recorder *recorder, struct error *error)
{
	struct spool *spool = &recorder->spool;

	if (!recovery_prepare(spool, &recorder->destination, &recorder->layout, &recorder->instance,
			      error))
		return false;
	spool_add_ballast(spool);
	recorder->queue = write_queue_create(&spool->sink, recorder->layout.page_size, error);
	if (!recorder->queue)
		return false;
	recorder->sink = write_queue_sink(recorder->queue);
	if (recorder->batches)
		write_queue_engage(recorder->queue);
	return true;
}

/* These three files serve only `recover`. If the disk is full, the pages will tell. */

static void store_sites(void *context, struct text sites)
{
	struct recorder *recorder = context;

	if (!recorder->sites_fd)
		recorder->sites_fd = spool_create_file(&recorder->spool, "sites");
	if (recorder->sites_fd > 0 && !write_all(recorder->sites_fd, sites.data, sites.length)) {
		close(recorder->sites_fd);
		recorder->sites_fd = -1;
	}
}

static void store_parts(void *context, struct text parts)
{
	recovery_store_parts(&((struct recorder *)context)->spool, parts);
}

static void store_omissions(void *context, struct text parts)
{
	recovery_store_omissions(&((struct recorder *)context)->spool, parts);
}

static void store_in_turn(struct recorder *recorder, void (*store)(void *, struct text),
			  struct text bytes)
{
	struct error ignored = { 0 };

	if (recorder->queue)
		write_queue_add(recorder->queue, store, recorder, bytes, &ignored);
	else
		store(recorder, bytes);
}

static void keep_sites(void *recorder, struct text sites)
{
	store_in_turn(recorder, store_sites, sites);
}

/* So that the instance is found and removed if we are killed. */
static bool prepare_empty_spool(struct recorder *recorder, struct error *error)
{
	return !recorder->instance.tracefs ||
	       (recovery_prepare(&recorder->spool, &recorder->destination, &recorder->layout,
				 &recorder->instance, error) &&
		recovery_note_ring(&recorder->spool, error));
}

/* A flight recorder without the kernel's events has no spool. */
static void keep_omissions(struct recorder *recorder)
{
	const struct omissions *omissions = &recorder->omissions;

	if (recorder->spool.destination && recorder->stored_omissions < omissions->seen.count)
		store_in_turn(recorder, store_omissions, buffer_text(&omissions->parts));
	recorder->stored_omissions = omissions->seen.count;
}

static bool prepare_flight(struct recorder *recorder, struct error *error)
{
	const struct record_options *options = recorder->options;

	recorder->flight = flight_create(options->flight, &recorder->destination, &recorder->layout,
					 &recorder->instance, &recorder->loop, error);
	if (!recorder->flight)
		return false;
	recorder->sink = flight_sink(recorder->flight);
	if (!prepare_empty_spool(recorder, error))
		return false;
	if (options->name)
		recorder->control = control_server_create(
			options->name, recorder->flight, options->flight, &recorder->destination,
			&recorder->stop_signals, &recorder->loop, error);
	return !error->failed;
}

static bool prepare_sink(struct recorder *recorder, struct error *error)
{
	if (saves_one_file(recorder->options))
		return prepare_spool(recorder, error);
	return (recorder->options->flight ? prepare_flight : prepare_empty_spool)(recorder, error);
}

static bool start_kernel(struct recorder *recorder, struct error *error)
{
	recorder->drain = drain_create(&recorder->instance, &recorder->layout, recorder->sink,
				       &recorder->loop, error);
	return recorder->drain && instance_write(&recorder->instance, "tracing_on", "1", error) &&
	       top_markers_start(&recorder->instance, recorder->top_markers, error);
}

static enum batching batching_of(const struct recorder *recorder)
{
	if (recorder->batches)
		return BATCH_ALWAYS;
	return recorder->options->insists_on_text || !in_first_pid_namespace() ? BATCH_NEVER
									       : BATCH_ON_REQUEST;
}

static bool start_markers(struct recorder *recorder, struct error *error)
{
	const struct record_options *options = recorder->options;

	recorder->batcher = batcher_create(&recorder->layout, recorder->sink, error);
	if (recorder->batcher)
		recorder->server = attach_server_create(&recorder->instance, recorder->batcher,
							batching_of(recorder), &recorder->omissions,
							&recorder->loop, error);
	if (!recorder->server)
		return false;
	if (saves_one_file(options))
		batcher_keep_sites(recorder->batcher, keep_sites, recorder);
	if (recorder->batches)
		recorder->facts.marker_cost_ns = measure_batched_marker();
	attach_server_search(recorder->server,
			     (struct attach_scope){
				     .pid = options->pid,
				     .is_descendants = options->command,
				     .has_samples = recorder->sampler,
				     .has_presents = options->marks_presents,
				     .may_batch = recorder->batches || in_first_pid_namespace(),
			     });
	return true;
}

static bool records_deaths(const struct event_list *list)
{
	for (size_t i = 0; i < list->events.count; i++)
		if (strcmp(list->events.items[i].name, "signal_deliver") == 0)
			return event_is_selected(&list->events.items[i]);
	return false;
}

/* Without a command or a process, the stacks would be those of other people's programs. */
static void watch_for_crashes(struct recorder *recorder)
{
	const struct sample_target target = target_of(recorder->options);

	if (!records_deaths(&recorder->events) || target.scope == SCOPE_SYSTEM)
		return;
	if (!recorder->sampler)
		workload_raise_file_limit(&recorder->workload);
	recorder->crashes = crash_stacks_create(target, recorder->layout.cpus, &recorder->loop);
}

static bool start_tracing(struct recorder *recorder, struct error *error)
{
	watch_for_crashes(recorder);
	return (!recorder->sampler ||
		sampler_start(recorder->sampler, recorder->sink, &recorder->loop)) &&
	       (!recorder->instance.tracefs || start_kernel(recorder, error)) &&
	       start_markers(recorder, error);
}

static bool prepare_machine(struct recorder *recorder, struct error *error)
{
	if (recorder->options->reads_machine)
		recorder->machine = machine_counters_create("", saves_one_file(recorder->options),
							    in_first_pid_namespace(), error);
	return !error->failed;
}

static void read_machine(struct recorder *recorder, int64_t now)
{
	if (recorder->machine)
		machine_counters_read(recorder->machine, now,
				      recorder->options->command ? recorder->workload.pid
								 : recorder->options->pid);
}

static struct recording recording_of(struct recorder *recorder)
{
	return (struct recording){
		.layout = &recorder->layout,
		.streams = recorder->spool.streams,
		.instance = recorder->drain ? &recorder->instance : NULL,
		.sites = recorder->batcher ? batcher_sites(recorder->batcher) : TEXT(""),
		.sampler = recorder->sampler,
		.crashes = recorder->crashes,
		.demangler = recorder->options->demangler,
		.run = recorder->facts,
		.machine = recorder->machine,
		.parts = buffer_text(&recorder->omissions.parts),
	};
}

static bool prepare_observer(struct recorder *recorder, struct error *error)
{
	struct page_observer *observer = recorder->options->observer;
	const struct recording recording = recording_of(recorder);

	if (!observer)
		return true;
	if (!page_tap_open(&recorder->tap, observer, recorder->sink, recorder->layout.page_size,
			   error))
		return false;
	recorder->sink = &recorder->tap.sink;
	return observer->begin(observer, &recording, error);
}

struct recorder *recorder_create(const struct record_options *options, struct error *error)
{
	struct recorder *recorder = allocate(1, sizeof(*recorder), error);

	if (!recorder)
		return NULL;
	recorder->options = options;
	recorder->facts = (struct run_facts){ .command = options->command, .started = time(NULL) };
	recorder->facts.keeps_arguments = options->keeps_arguments;
	recorder->workload.environment = options->environment;
	stop_signals_init(&recorder->stop_signals, &recorder->workload);
	recorder->omissions.listener = options->listener->misses_process;
	buffer_init(&recorder->omissions.parts, error);
	buffer_init(&recorder->fates, error);
	if (loop_init(&recorder->loop, error) &&
	    stop_signals_watch(&recorder->stop_signals, options->pid, &recorder->loop, error) &&
	    prepare_destination(recorder, error) && prepare_kernel(recorder, error) &&
	    prepare_sampler(recorder, error) && prepare_machine(recorder, error) &&
	    batch_pages_describe(&recorder->layout, error) && prepare_sink(recorder, error) &&
	    prepare_observer(recorder, error) && start_tracing(recorder, error))
		return recorder;
	recorder_destroy(recorder);
	return NULL;
}

static bool drain_on_timer(struct recorder *recorder, struct error *error)
{
	crash_stacks_drain(recorder->crashes);
	return (!recorder->drain || drain_full_pages(recorder->drain, error)) &&
	       attach_server_tick(recorder->server) &&
	       (!recorder->sampler || sampler_drain(recorder->sampler));
}

/* The spool's samples mean nothing without the table of stacks. */
static void store_stacks(struct recorder *recorder, int64_t now)
{
	struct error ignored = { 0 };
	struct buffer parts;

	buffer_init(&parts, &ignored);
	sampler_put_unnamed_parts(recorder->sampler, &parts);
	if (!ignored.failed)
		store_in_turn(recorder, store_parts, buffer_text(&parts));
	buffer_finish(&parts);
	recorder->next_checkpoint =
		now + MAX(CHECKPOINT_PERIOD, CHECKPOINT_SHARE * (monotonic_now() - now));
}

/* False if the recording is to end. */
static bool cut_for_observer(struct recorder *recorder, int64_t now, struct error *error)
{
	struct page_observer *observer = recorder->options->observer;
	const struct recording recording = recording_of(recorder);

	if (!observer || now < recorder->next_cut)
		return !error->failed;
	recorder->next_cut = now + observer->period;
	return (!recorder->drain || drain_to_now(recorder->drain, error)) &&
	       observer->cut(observer, now, &recording) && !error->failed;
}

static void end_observation(struct recorder *recorder, int64_t time)
{
	struct page_observer *observer = recorder->options->observer;
	const struct recording recording = recording_of(recorder);

	if (!observer)
		return;
	observer->cut(observer, time, &recording);
	observer->end(observer);
}

/* What is only in our memory would go with a SIGKILL. */
static bool tend_spool(struct recorder *recorder, int64_t now, struct error *error)
{
	const bool is_backed_up = recorder->queue && write_queue_is_full(recorder->queue);

	/* A program may batch unasked, and then waits for us when its ring is full. */
	if (recorder->queue && batcher_has_rings(recorder->batcher))
		write_queue_engage(recorder->queue);
	batcher_set_discarding(recorder->batcher, is_backed_up);
	if (recorder->drain)
		drain_set_paused(recorder->drain, is_backed_up);
	if (!drain_on_timer(recorder, error))
		return false;
	batcher_flush(recorder->batcher);
	if (recorder->sampler && now >= recorder->next_checkpoint && !is_backed_up) {
		sampler_flush(recorder->sampler);
		store_stacks(recorder, now);
	}
	return is_backed_up ? !error->failed : cut_for_observer(recorder, now, error);
}

/* In a PID namespace of our own, the kernel's events have other ids. */
static bool trace_has_our_pids(const struct recorder *recorder)
{
	return !recorder->drain || in_first_pid_namespace();
}

static void note_fates(struct recorder *recorder)
{
	buffer_clear(&recorder->fates);
	if (trace_has_our_pids(recorder))
		attach_server_put_fates(recorder->server, &recorder->fates);
	recorder->facts.fates = buffer_text(&recorder->fates);
}

/* Triggers are judged by the clock, so nothing up to `now` may stay in a partly filled page. */
static bool tend_flight(struct recorder *recorder, int64_t now, struct error *error)
{
	struct recording recording;

	if (!drain_on_timer(recorder, error) ||
	    (recorder->drain && !drain_to_now(recorder->drain, error)))
		return false;
	batcher_flush(recorder->batcher);
	if (recorder->sampler)
		sampler_flush(recorder->sampler);
	note_fates(recorder);
	recording = recording_of(recorder);
	return flight_advance(recorder->flight, now, &recording, error);
}

static void heed_snapshot_signal(struct recorder *recorder)
{
	if (recorder->stop_signals.wants_snapshot && recorder->flight)
		flight_trigger_now(recorder->flight, TRIGGER_SIGNAL, "SIGUSR1");
	recorder->stop_signals.wants_snapshot = false;
}

/*
 * Games are often started by launchers that exit. So the recording goes on while a descendant has
 * markers, or may be about to. One that has none may be a daemon, which would never end.
 */
static bool outlasts_command(struct recorder *recorder, int64_t now)
{
	const struct survivors left = attach_server_survivors(recorder->server);
	const bool awaits_presents = recorder->options->marks_presents && left.none_has_marked;
	const pid_t followed = left.marking ? left.marking : awaits_presents ? left.any : 0;
	const bool has_crashed = workload_crash(&recorder->workload);

	if (!recorder->launch_deadline)
		recorder->launch_deadline = now + LAUNCH_PATIENCE;
	if (followed && !has_crashed) {
		if (!recorder->followed_pid)
			recorder->options->listener->follows(followed);
		recorder->followed_pid = followed;
		return true;
	}
	if (left.any && !has_crashed && now < recorder->launch_deadline)
		return true;
	if (left.marking || (left.any && recorder->sampler))
		omissions_add(&recorder->omissions, left.marking ? left.marking : left.any,
			      OMITTED_LEFT_RUNNING);
	else
		recorder->unmarked_pid = left.any;
	return false;
}

static void record_until_end(struct recorder *recorder, struct error *error)
{
	const int64_t duration = recorder->options->duration_ns, start = monotonic_now();
	const int64_t end = duration && duration < INT64_MAX - start ? start + duration : INT64_MAX;
	int64_t next_drain = start + DRAIN_PERIOD;

	while (loop_step(&recorder->loop, MIN(next_drain, end), error) &&
	       !recorder->stop_signals.is_due &&
	       !__atomic_load_n(&recorder->spool.full_errno, __ATOMIC_RELAXED)) {
		const int64_t now = monotonic_now();
		const bool is_orphaned = recorder->options->command && !recorder->workload.pid;

		heed_snapshot_signal(recorder);
		keep_omissions(recorder);
		if (now >= end)
			return;
		if (is_orphaned && (!recorder->launch_deadline || now >= next_drain) &&
		    !outlasts_command(recorder, now))
			return;
		if (now < next_drain)
			continue;
		read_machine(recorder, now);
		if (!(recorder->flight ? tend_flight : tend_spool)(recorder, now, error))
			return;
		next_drain = now + DRAIN_PERIOD;
	}
}

static void stop_tracing(struct recorder *recorder, struct error *error)
{
	/* The socket goes first, so that a program whose write fails finds us gone, and idles. */
	attach_server_destroy(recorder->server);
	recorder->server = NULL;
	if (recorder->drain)
		instance_stop(&recorder->instance, error);
	if (recorder->sampler)
		sampler_stop(recorder->sampler);
	crash_stacks_drain(recorder->crashes);
	if (recorder->drain && !error->failed)
		drain_to_end(recorder->drain, error);
	write_queue_finish(recorder->queue, error);
	recorder->queue = NULL;
}

/* What was drained before a failure is still saved. */
static void save(struct recorder *recorder, struct record_result *result, struct error *error)
{
	const struct record_options *options = recorder->options;
	const struct recording recording = recording_of(recorder);
	struct error first = *error;

	*error = (struct error){ 0 };
	if (recorder->sampler) {
		result->sampling = sampler_summary(recorder->sampler);
		options->listener->before_symbols();
	}
	if (options->stream_fd)
		assemble_to_stream(&recorder->spool, &recording, options->stream_fd, &result->file,
				   error);
	else
		assemble(&recorder->spool, &recording,
			 first.failed ? PLACE_AS_PARTIAL : PLACE_OVER_OLDER, &result->file, error);
	if (!*result->file.path.text && !options->stream_fd) {
		result->left_spool = true;
		spool_close(&recorder->spool);
	}
	error_pass_on(error, &first);
	*error = first;
}

/* `time` is when the recording ended. */
static void land(struct recorder *recorder, int64_t time, struct record_result *result,
		 struct error *error)
{
	const struct recording recording = recording_of(recorder);
	const char *crash = workload_crash(&recorder->workload);

	stop_signals_take_late_request(&recorder->stop_signals);
	heed_snapshot_signal(recorder);
	if (crash)
		flight_trigger_now(recorder->flight, TRIGGER_CRASH, "the command died of SIG%s",
				   crash);
	flight_land(recorder->flight, time, &recording, error);
	flight_get_status(recorder->flight, &result->flight);
}

static void record_and_save(struct recorder *recorder, struct record_result *result,
			    struct error *error)
{
	const struct record_options *options = recorder->options;
	struct followed_process *followed = &recorder->facts.followed;
	int64_t end;

	if (trace_has_our_pids(recorder))
		followed->pid =
			(uint32_t)(options->command ? recorder->workload.pid : options->pid);
	read_machine(recorder, monotonic_now());
	record_until_end(recorder, error);
	read_machine(recorder, monotonic_now());
	recorder->facts.death = recorder->workload.death;
	note_fates(recorder);
	end = followed->stopped = monotonic_now();
	followed->has_ended = options->command ? !recorder->workload.pid
					       : recorder->stop_signals.is_due &&
							 !recorder->stop_signals.was_signalled;
	stop_tracing(recorder, error);
	end_observation(recorder, monotonic_now());
	result->omissions = recorder->omissions.seen.count;
	result->first_omission = recorder->omissions.first;
	result->unmarked_pid = recorder->unmarked_pid;
	if (recorder->flight)
		land(recorder, end, result, error);
	else if (saves_one_file(options))
		save(recorder, result, error);
}

static void end_command(struct recorder *recorder, struct record_result *result)
{
	struct workload *workload = &recorder->workload;
	const bool is_running = !workload_has_ended(workload);

	if (is_running && recorder->stop_signals.signal_for_command)
		kill(workload->pid, recorder->stop_signals.signal_for_command);
	if (!workload_wait(workload, COMMAND_GRACE))
		result->surviving_pid = workload->pid;
	else if (!is_running || recorder->stop_signals.was_signalled)
		result->command_status = workload->status;
}

bool recorder_run(struct recorder *recorder, struct record_result *result, struct error *error)
{
	const struct record_options *options = recorder->options;

	*result = (struct record_result){ .buffer_kb = recorder->instance.buffer_kb };
	if (!options->command ||
	    workload_start(&recorder->workload, options->command, options->runner,
			   attach_server_variable(recorder->server),
			   &recorder->stop_signals.original_mask, error))
		record_and_save(recorder, result, error);
	end_command(recorder, result);
	return !error->failed;
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	attach_server_destroy(recorder->server);
	batcher_destroy(recorder->batcher);
	sampler_destroy(recorder->sampler);
	crash_stacks_destroy(recorder->crashes);
	machine_counters_destroy(recorder->machine);
	drain_destroy(recorder->drain);
	page_tap_close(&recorder->tap);
	write_queue_finish(recorder->queue, &(struct error){ 0 });
	if (recorder->sites_fd > 0)
		close(recorder->sites_fd);
	omissions_finish(&recorder->omissions);
	buffer_finish(&recorder->fates);
	spool_remove(&recorder->spool);
	spool_close(&recorder->spool);
	instance_destroy(&recorder->instance);
	control_server_destroy(recorder->control);
	flight_destroy(recorder->flight);
	layout_finish(&recorder->layout);
	event_list_finish(&recorder->events);
	destination_close(&recorder->destination);
	stop_signals_finish(&recorder->stop_signals);
	loop_finish(&recorder->loop);
	free(recorder);
}
