#include "recorder/recorder.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/units.h"
#include "recorder/attach.h"
#include "recorder/batch_pages.h"
#include "recorder/control_server.h"
#include "recorder/drain.h"
#include "recorder/ending.h"
#include "recorder/marker_cost.h"
#include "recorder/recover.h"
#include "recorder/top_markers.h"

#define DRAIN_PERIOD (100 * NS_PER_MS)
#define CHECKPOINT_PERIOD NS_PER_S
/* Storing the stacks may take one part in this many of our time. */
#define CHECKPOINT_SHARE 100
#define COMMAND_GRACE (2 * NS_PER_S)

struct recorder {
	const struct record_options *options;
	struct loop loop;
	struct ending ending;
	struct destination destination;
	struct instance instance; /* batches may do without */
	struct event_list events;
	struct layout layout;
	enum top_marker_way top_markers;
	struct spool spool;		/* the pages go here, */
	struct flight *flight;		/* or else here; the spool then only serves `recover` */
	struct control_server *control; /* or NULL */
	int64_t next_checkpoint;
	struct page_sink *sink;
	struct drain *drain;
	struct sampler *sampler; /* or NULL */
	bool batches;
	struct batcher *batcher; /* in text mode too, for the facts that programs stated earlier */
	struct attach_server *server;
	struct workload workload;
	struct run_facts facts;
	struct machine_counters *machine; /* or NULL */
};

static bool prepare_destination(struct recorder *recorder, struct error *error)
{
	const struct record_options *options = recorder->options;

	return destination_open(&recorder->destination, options->output, options->owner, error) &&
	       (options->flight || destination_check(&recorder->destination, error));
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
	struct spool *spool = &recorder->spool;

	if (!recovery_prepare(spool, &recorder->destination, &recorder->layout, &recorder->instance,
			      error))
		return false;
	spool_add_ballast(spool);
	recorder->sink = &spool->sink;
	return true;
}

static bool prepare_flight(struct recorder *recorder, struct error *error)
{
	const struct record_options *options = recorder->options;

	recorder->flight = flight_create(options->flight, &recorder->destination, &recorder->layout,
					 &recorder->instance, &recorder->loop, error);
	if (!recorder->flight)
		return false;
	recorder->sink = flight_sink(recorder->flight);
	if (recorder->instance.tracefs &&
	    !(recovery_prepare(&recorder->spool, &recorder->destination, &recorder->layout,
			       &recorder->instance, error) &&
	      recovery_note_ring(&recorder->spool, error)))
		return false;
	if (options->name)
		recorder->control = control_server_create(
			options->name, recorder->flight, options->flight, &recorder->destination,
			&recorder->ending, &recorder->loop, error);
	return !error->failed;
}

static bool start_kernel(struct recorder *recorder, struct error *error)
{
	recorder->drain = drain_create(&recorder->instance, &recorder->layout, recorder->sink,
				       &recorder->loop, error);
	return recorder->drain && instance_write(&recorder->instance, "tracing_on", "1", error) &&
	       top_markers_start(&recorder->instance, recorder->top_markers, error);
}

static bool start_markers(struct recorder *recorder, struct error *error)
{
	const struct record_options *options = recorder->options;

	recorder->batcher = batcher_create(&recorder->layout, recorder->sink, error);
	if (recorder->batcher)
		recorder->server = attach_server_create(&recorder->instance, recorder->batcher,
							recorder->batches, &recorder->loop, error);
	if (!recorder->server)
		return false;
	if (recorder->flight)
		batcher_watch(recorder->batcher, flight_take_marker, recorder->flight);
	if (recorder->batches) {
		if (!recorder->flight)
			batcher_keep_sites(recorder->batcher,
					   spool_create_file(&recorder->spool, "sites"));
		recorder->facts.marker_cost_ns = measure_batched_marker();
	}
	attach_server_summon(recorder->server,
			     (struct summons_scope){ options->pid, options->command != NULL },
			     options->listener->misses_program);
	return true;
}

static bool start_tracing(struct recorder *recorder, struct error *error)
{
	return (!recorder->sampler ||
		sampler_start(recorder->sampler, recorder->sink, &recorder->loop)) &&
	       (!recorder->instance.tracefs || start_kernel(recorder, error)) &&
	       start_markers(recorder, error);
}

static bool prepare_machine(struct recorder *recorder, struct error *error)
{
	if (recorder->options->reads_machine)
		recorder->machine = machine_counters_create("", !recorder->options->flight,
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

struct recorder *recorder_create(const struct record_options *options, struct error *error)
{
	struct recorder *recorder = allocate(1, sizeof(*recorder), error);

	if (!recorder)
		return NULL;
	recorder->options = options;
	recorder->facts = (struct run_facts){ .command = options->command, .started = time(NULL) };
	recorder->facts.keeps_arguments = options->keeps_arguments;
	recorder->workload.environment = options->environment;
	ending_init(&recorder->ending, &recorder->workload);
	if (loop_init(&recorder->loop, error) &&
	    ending_watch(&recorder->ending, options->pid, &recorder->loop, error) &&
	    prepare_destination(recorder, error) && prepare_kernel(recorder, error) &&
	    prepare_sampler(recorder, error) && prepare_machine(recorder, error) &&
	    batch_pages_describe(&recorder->layout, error) &&
	    (options->flight ? prepare_flight : prepare_spool)(recorder, error) &&
	    start_tracing(recorder, error))
		return recorder;
	recorder_destroy(recorder);
	return NULL;
}

static struct recording recording_of(struct recorder *recorder)
{
	return (struct recording){
		.layout = &recorder->layout,
		.streams = recorder->spool.streams,
		.instance = recorder->drain ? &recorder->instance : NULL,
		.sites = batcher_sites(recorder->batcher),
		.sampler = recorder->sampler,
		.run = recorder->facts,
		.machine = recorder->machine,
	};
}

static bool drain_on_timer(struct recorder *recorder, struct error *error)
{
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
		recovery_store_parts(&recorder->spool, buffer_text(&parts));
	buffer_finish(&parts);
	recorder->next_checkpoint =
		now + MAX(CHECKPOINT_PERIOD, CHECKPOINT_SHARE * (monotonic_now() - now));
}

/* What is only in our memory would go with a SIGKILL. */
static bool tend_spool(struct recorder *recorder, int64_t now, struct error *error)
{
	if (!drain_on_timer(recorder, error))
		return false;
	batcher_flush(recorder->batcher);
	if (recorder->sampler && now >= recorder->next_checkpoint) {
		sampler_flush(recorder->sampler);
		store_stacks(recorder, now);
	}
	return !error->failed;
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
	recording = recording_of(recorder);
	return flight_advance(recorder->flight, now, &recording, error);
}

static void heed_snapshot_signal(struct recorder *recorder)
{
	if (recorder->ending.wants_snapshot && recorder->flight)
		flight_trigger_now(recorder->flight, TRIGGER_SIGNAL, "SIGUSR1");
	recorder->ending.wants_snapshot = false;
}

static void record_until_end(struct recorder *recorder, struct error *error)
{
	const int64_t duration = recorder->options->duration_ns, start = monotonic_now();
	const int64_t end = duration && duration < INT64_MAX - start ? start + duration : INT64_MAX;
	int64_t next_drain = start + DRAIN_PERIOD;

	while (loop_step(&recorder->loop, MIN(next_drain, end), error) &&
	       !recorder->ending.is_due && !recorder->spool.full_errno) {
		const int64_t now = monotonic_now();

		heed_snapshot_signal(recorder);
		if (now >= end)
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
	if (recorder->drain && !error->failed)
		drain_to_end(recorder->drain, error);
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

	ending_take_late_request(&recorder->ending);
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

	/* In a PID namespace of our own, the trace has another id for it. */
	if (!recorder->drain || in_first_pid_namespace())
		followed->pid =
			(uint32_t)(options->command ? recorder->workload.pid : options->pid);
	read_machine(recorder, monotonic_now());
	record_until_end(recorder, error);
	read_machine(recorder, monotonic_now());
	recorder->facts.death = recorder->workload.death;
	end = followed->stopped = monotonic_now();
	followed->has_ended = options->command
				      ? !recorder->workload.pid
				      : recorder->ending.is_due && !recorder->ending.was_signalled;
	stop_tracing(recorder, error);
	if (recorder->flight)
		land(recorder, end, result, error);
	else
		save(recorder, result, error);
}

static void end_command(struct recorder *recorder, struct record_result *result)
{
	struct workload *workload = &recorder->workload;
	const bool is_running = !workload_has_ended(workload);

	if (is_running && recorder->ending.signal_for_command)
		kill(workload->pid, recorder->ending.signal_for_command);
	if (!workload_wait(workload, COMMAND_GRACE))
		result->surviving_pid = workload->pid;
	else if (!is_running || recorder->ending.was_signalled)
		result->command_status = workload->status;
}

bool recorder_run(struct recorder *recorder, struct record_result *result, struct error *error)
{
	const struct record_options *options = recorder->options;

	*result = (struct record_result){ .buffer_kb = recorder->instance.buffer_kb };
	if (!options->command ||
	    workload_start(&recorder->workload, options->command, options->runner,
			   attach_server_variable(recorder->server),
			   &recorder->ending.original_mask, error))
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
	machine_counters_destroy(recorder->machine);
	drain_destroy(recorder->drain);
	spool_remove(&recorder->spool);
	spool_close(&recorder->spool);
	instance_destroy(&recorder->instance);
	control_server_destroy(recorder->control);
	flight_destroy(recorder->flight);
	layout_finish(&recorder->layout);
	event_list_finish(&recorder->events);
	destination_close(&recorder->destination);
	ending_finish(&recorder->ending);
	loop_finish(&recorder->loop);
	free(recorder);
}
