#include "recorder/flight/flight.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/triggers/evaluator.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/units.h"
#include "format/dat_writer.h"
#include "format/ring_page.h"
#include "recorder/flight/snapshot_queue.h"

/* Saving must not cause the next hitch. */
#define SAVER_NICENESS 10
/* From the end of a core dump to that of the launcher which passes its status on. */
#define LAUNCHER_PATIENCE (5 * NS_PER_S)

/* The child that saves. It sends the snapshot back through a pipe, which ends when it does. */
struct saver {
	pid_t pid; /* or 0 */
	int fd;
	struct watch watch;
	struct snapshot snapshot;
	size_t received;
};

struct flight {
	struct page_sink sink;
	const struct flight_options *options;
	const struct destination *destination;
	const struct layout *layout;
	struct instance *instance;
	struct loop *loop;
	struct flight_observer *observer; /* or NULL */
	struct page_ring ring;
	struct evaluator *evaluator;

	struct snapshot_queue queue;
	struct saver saver;
	uint32_t next_number;
	int64_t began;
	int64_t fault_time, fault_expiry; /* of the latest core dump, which may take many seconds */
	struct flight_status status;
	uint64_t lost[]; /* by CPU, so far */
};

/* A full page has no room to say how many events were lost before it. */
static void count_loss(struct flight *flight, struct kept_page *page)
{
	const struct layout *layout = flight->layout;
	const struct cursor bytes = cursor_over(page->bytes, layout->page_size, HOST_IS_BIG_ENDIAN);
	uint64_t total;

	if (!ring_page_open(bytes, layout->long_size).follows_loss)
		return;
	total = MAX(instance_lost_events(flight->instance, page->stream),
		    flight->lost[page->stream]);
	page->lost = total - flight->lost[page->stream];
	flight->lost[page->stream] = total;
	flight->status.lost_events += page->lost;
}

static bool take_pages(struct page_sink *sink, uint32_t stream, int pipe, size_t size,
		       struct error *error)
{
	struct flight *flight = container_of(sink, struct flight, sink);

	while (size && !error->failed) {
		struct kept_page *page = page_ring_read(&flight->ring, stream, pipe, &size, error);

		for (; page; page = page->next) {
			if (stream < flight->layout->cpus)
				count_loss(flight, page);
			evaluator_add_page(flight->evaluator, stream,
					   (struct text){ page->bytes, flight->layout->page_size });
		}
	}
	return !error->failed;
}

/* Returns the serial of the snapshot that will hold it, or 0 after the limit. */
static uint64_t flight_trigger(struct flight *flight, const struct trigger *trigger)
{
	const uint64_t serial = snapshot_queue_add(&flight->queue, trigger);

	if (!serial && flight->status.ignored++ == 0)
		flight->options->report_limit(flight->options);
	return serial;
}

/* When the fault may have been, if we learn of a crash at `time`. */
static int64_t crash_start(const struct flight *flight, int64_t time)
{
	return time < flight->fault_expiry ? flight->fault_time : time;
}

uint64_t flight_trigger_now(struct flight *flight, enum trigger_kind kind, const char *format, ...)
{
	const int64_t now = monotonic_now();
	struct trigger trigger = { now, now, kind, "" };
	va_list args;

	if (kind == TRIGGER_CRASH)
		trigger.start = crash_start(flight, now);
	va_start(args, format);
	vsnprintf(trigger.reason, sizeof(trigger.reason), format, args);
	va_end(args);
	return flight_trigger(flight, &trigger);
}

/* A program waits for the recorder to hang up, or to be gone, and our copies would hide both. */
static void close_sockets(void)
{
	DIR *folder = opendir("/proc/self/fd");
	struct stat status;

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		const int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode))
			close(fd);
	}
	closedir(folder);
}

static _Noreturn void run_saver(struct flight *flight, struct recording recording, int result_fd,
				struct error *error)
{
	const struct flight_options *options = flight->options;
	struct snapshot *snapshot = &flight->saver.snapshot;
	char readable[32];
	int fd;

	*error = (struct error){ 0 };
	close_sockets();
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + SAVER_NICENESS);
	fd = snapshot_save(snapshot, &flight->ring, recording, evaluator_earlier(flight->evaluator),
			   flight->destination, error);
	write_all(result_fd, snapshot, sizeof(*snapshot));
	snprintf(readable, sizeof(readable), "/proc/self/fd/%d", fd);
	options->report(options, snapshot, fd >= 0 ? readable : NULL);
	_exit(0);
}

static void note_outcome(struct flight *flight)
{
	const struct snapshot *snapshot = &flight->saver.snapshot;
	struct flight_status *status = &flight->status;

	if (*snapshot->path.text) {
		status->saved++;
		status->latest = snapshot->path;
		flight->next_number = snapshot->number + 1;
	}
	if (snapshot->error.failed) {
		status->failed++;
		status->latest_failure = snapshot->error;
	}
	if (flight->observer)
		flight->observer->on_snapshot(flight->observer, snapshot);
}

static void fail_snapshot(struct flight *flight)
{
	*flight->saver.snapshot.path.text = '\0';
	flight->options->report(flight->options, &flight->saver.snapshot, NULL);
	note_outcome(flight);
}

/* Waits for the saver if the pipe is not readable. */
static void hear_from_saver(struct watch *watch, struct error *error)
{
	struct flight *flight = container_of(watch, struct flight, saver.watch);
	struct saver *saver = &flight->saver;
	const size_t left = sizeof(saver->snapshot) - saver->received;
	char spare;
	const ssize_t count = TEMP_FAILURE_RETRY(
		read(saver->fd, left ? (char *)&saver->snapshot + saver->received : &spare,
		     MAX(left, 1)));

	(void)error;
	if (count > 0) {
		saver->received += (size_t)count;
		if (saver->received == sizeof(saver->snapshot))
			note_outcome(flight);
		return;
	}
	loop_remove(flight->loop, saver->fd);
	close(saver->fd);
	waitpid(saver->pid, NULL, 0);
	saver->pid = 0;
	if (left) {
		error_set(&saver->snapshot.error, "the process that saved a snapshot died");
		destination_restore(flight->destination);
		snapshot_discard(&saver->snapshot, flight->destination);
		fail_snapshot(flight);
	}
}

/* The child sees the ring as it is now, while we go on filling it. */
static void start_saver(struct flight *flight, int64_t time, const struct recording *recording,
			struct error *error)
{
	struct saver *saver = &flight->saver;
	int result[2] = { -1, -1 };

	*saver = (struct saver){ .watch = { hear_from_saver },
				 .snapshot = snapshot_queue_take(&flight->queue, time) };
	saver->snapshot.number = flight->next_number;
	saver->snapshot.buffer_kb = flight->instance->buffer_kb;

	saver->pid = snapshot_prepare(&saver->snapshot, &saver->snapshot.error) &&
				     pipe2(result, O_CLOEXEC) == 0
			     ? fork()
			     : -1;
	if (saver->pid == 0)
		run_saver(flight, *recording, result[1], error);
	if (saver->pid < 0) {
		error_set_errno(&saver->snapshot.error, "cannot start saving a snapshot");
		saver->pid = 0;
		close_if_open(result[0]);
		fail_snapshot(flight);
	} else {
		saver->fd = result[0];
		loop_add(flight->loop, saver->fd, &saver->watch, error);
	}
	close_if_open(result[1]);
}

/* No trigger after `time` can want anything earlier, and no waiting one does. */
static int64_t horizon(const struct flight *flight, int64_t time)
{
	const struct flight_options *options = flight->options;
	const int64_t start =
		MIN(time - trigger_rules_longest_limit(options->rules), crash_start(flight, time));

	return MIN(start - options->before, snapshot_queue_earliest(&flight->queue));
}

static void heed_finding(struct flight *flight, const struct trigger_finding *finding)
{
	const struct trigger *trigger = &finding->trigger;

	switch (finding->kind) {
	case FOUND_TRIGGER:
		flight_trigger(flight, trigger);
		break;
	case FOUND_LAST_FRAME:
		snapshot_queue_excuse_frame(&flight->queue, trigger->start, trigger->time);
		break;
	case FOUND_DUMP: /* the command's crash may follow */
		flight->fault_time = trigger->start;
		flight->fault_expiry = trigger->time + LAUNCHER_PATIENCE;
		break;
	}
}

static bool close_slice(struct flight *flight, int64_t time, const struct recording *recording,
			struct error *error)
{
	const struct trigger_findings *findings =
		evaluator_advance(flight->evaluator, time, recording->sites);

	for (size_t i = 0; i < findings->list.count; i++)
		heed_finding(flight, &findings->list.items[i]);
	flight->status.has_presents = findings->has_presents;
	earlier_state_forget(evaluator_earlier(flight->evaluator), flight->ring.oldest->start);
	return page_ring_cut(&flight->ring, time, error) && !error->failed;
}

bool flight_advance(struct flight *flight, int64_t time, const struct recording *recording,
		    struct error *error)
{
	if (!close_slice(flight, time, recording, error))
		return false;
	snapshot_queue_heed_ring(&flight->queue, &flight->ring, time);
	if (!flight->saver.pid && snapshot_queue_is_due(&flight->queue, time))
		start_saver(flight, time, recording, error);
	page_ring_forget(&flight->ring, horizon(flight, time));
	return !error->failed;
}

void flight_land(struct flight *flight, int64_t time, const struct recording *recording,
		 struct error *error)
{
	close_slice(flight, time, recording, error);
	while (flight->saver.pid || snapshot_queue_count(&flight->queue)) {
		if (flight->saver.pid)
			hear_from_saver(&flight->saver.watch, error);
		else
			start_saver(flight, time, recording, error);
	}
}

void flight_get_status(const struct flight *flight, struct flight_status *status)
{
	const int64_t now = monotonic_now();

	*status = flight->status;
	status->running_ns = now - flight->began;
	status->held_ns = now - flight->ring.oldest->start;
	status->held_bytes = (uint64_t)flight->ring.pages * flight->ring.page_size;
	status->waiting = snapshot_queue_count(&flight->queue) +
			  (flight->saver.pid && flight->saver.received < sizeof(struct snapshot));
}

static struct thread_identity look_up_without_exit_events(int32_t tid)
{
	struct thread_identity identity = thread_look_up(tid);

	identity.has_ended = kill(tid, 0) != 0 && errno == ESRCH;
	return identity;
}

struct flight *flight_create(const struct flight_options *options,
			     const struct destination *destination, const struct layout *layout,
			     struct instance *instance, struct loop *loop, struct error *error)
{
	struct flight *flight =
		allocate(1, sizeof(*flight) + layout->cpus * sizeof(flight->lost[0]), error);
	struct buffer front;

	if (!flight)
		return NULL;
	*flight = (struct flight){
		{ take_pages },
		options,
		destination,
		layout,
		instance,
		loop,
		.ring = { .page_size = layout->page_size,
			  .most_pages = (size_t)(options->ring_bytes / layout->page_size) },
		.queue = { .options = options },
		.next_number = 1,
		.began = monotonic_now(),
	};
	buffer_init(&front, error);
	dat_put_empty(&front, layout);
	/* Better now than at the hitch that took an hour to come. */
	if (faccessat(destination->folder_fd, ".", W_OK | X_OK, AT_EACCESS) != 0)
		destination_fail(destination, error);
	if (!error->failed && page_ring_cut(&flight->ring, flight->began, error))
		flight->evaluator = evaluator_create(
			options->rules, buffer_text(&front),
			instance->tracefs ? thread_look_up : look_up_without_exit_events, error);
	buffer_finish(&front);
	if (!error->failed)
		return flight;
	flight_destroy(flight);
	return NULL;
}

void flight_destroy(struct flight *flight)
{
	if (!flight)
		return;
	evaluator_destroy(flight->evaluator);
	page_ring_finish(&flight->ring);
	free(flight);
}

void flight_observe(struct flight *flight, struct flight_observer *observer)
{
	flight->observer = observer;
}

struct page_sink *flight_sink(struct flight *flight)
{
	return &flight->sink;
}
