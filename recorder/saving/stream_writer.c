#include "recorder/saving/stream_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/units.h"
#include "format/dat_writer.h"
#include "format/stream.h"
#include "recorder/saving/page_walk.h"
#include "recorder/saving/save.h"
#include "recorder/saving/scrub.h"
#include "recorder/saving/write_queue.h"

#define MOST_WAITING_BYTES (STREAM_LARGEST_PART / 2)
#define WANTED_PIPE_SIZE (1024 * 1024)
#define PATIENCE_MS 2000
#define DESCRIBED_THREADS 4096

struct described_thread {
	int32_t tid;
	int64_t until;
};

struct stream_writer {
	struct page_observer observer;
	const struct layout *layout;
	struct error *error;
	struct scrub *scrub;
	uint64_t marker_id;
	struct stream_totals totals;

	/* Shared with the queue's thread. */
	int fd;
	struct write_queue *queue;
	atomic_size_t waiting_bytes;
	atomic_int errnum;
	atomic_bool is_finishing;

	struct buffer slice; /* so far */
	int64_t latest_cut;
	bool is_too_large;
	bool *follows_loss; /* by stream */

	/* What the reader has been given. */
	size_t sites_sent, omissions_sent;
	bool has_facts, has_symbols;
	struct described_thread threads[DESCRIBED_THREADS];
};

static struct stream_writer *writer_of(struct page_observer *observer)
{
	return container_of(observer, struct stream_writer, observer);
}

/* In the queue's thread. */
static void write_out(void *context, struct text bytes)
{
	struct stream_writer *writer = context;
	struct pollfd output = { writer->fd, POLLOUT, 0 };
	const size_t size = bytes.length;

	while (bytes.length && !writer->errnum) {
		const ssize_t count = write(writer->fd, bytes.data, bytes.length);

		if (count >= 0) {
			bytes = text_skip(bytes, (size_t)count);
		} else if (errno != EAGAIN && errno != EINTR) {
			writer->errnum = errno;
		} else if (poll(&output, 1, PATIENCE_MS) == 0 && writer->is_finishing) {
			writer->errnum = ETIMEDOUT;
		}
	}
	writer->waiting_bytes -= size;
}

static void begin_slice(struct stream_writer *writer)
{
	buffer_clear(&writer->slice);
	part_open(&writer->slice, STREAM_SLICE);
	buffer_put_bytes(&writer->slice, &(struct stream_slice){ 0 }, sizeof(struct stream_slice));
	writer->is_too_large = false;
}

static void send_buffer(struct stream_writer *writer)
{
	const struct text bytes = buffer_text(&writer->slice);

	writer->waiting_bytes += bytes.length;
	write_queue_add(writer->queue, write_out, writer, bytes, writer->error);
}

static uint64_t id_in_format(const char *format)
{
	const char *line = strstr(format, "\nID: ");
	struct text digits = text_of(line ? line + strlen("\nID: ") : "");
	uint64_t id = UINT64_MAX;

	text_take_u64(&digits, &id);
	return id;
}

static bool begin(struct page_observer *observer, const struct recording *recording,
		  struct error *error)
{
	struct stream_writer *writer = writer_of(observer);
	const struct layout *layout = writer->layout = recording->layout;
	struct buffer front;
	size_t head;

	writer->error = error;
	buffer_init(&writer->slice, error);
	writer->scrub = scrub_create(layout, error);
	writer->follows_loss = allocate(layout->cpus, STREAMS_PER_CPU * sizeof(bool), error);
	/* Its thread inherits the recorder's blocked signals. */
	writer->queue = write_queue_create(NULL, layout->page_size, error);
	if (writer->queue)
		write_queue_engage(writer->queue);
	writer->marker_id = id_in_format(layout->marker_format);
	writer->latest_cut = monotonic_now();
	buffer_init(&front, error);
	dat_put_empty(&front, layout);
	buffer_put(&writer->slice, TEXT(STREAM_MAGIC));
	head = part_open(&writer->slice, STREAM_HEAD);
	buffer_put_bytes(&writer->slice, &writer->latest_cut, sizeof(writer->latest_cut));
	buffer_put(&writer->slice, buffer_text(&front));
	part_close(&writer->slice, head);
	buffer_finish(&front);
	if (!error->failed)
		send_buffer(writer);
	begin_slice(writer);
	return !error->failed;
}

/* Returns its process, or 0 if that is unknown or was told lately. */
static int32_t describe_thread(struct stream_writer *writer, int32_t tid)
{
	struct described_thread *known = &writer->threads[(uint32_t)tid % DESCRIBED_THREADS];
	struct thread_identity identity;
	struct stream_thread thread;

	if (tid <= 0 || (known->tid == tid && known->until > writer->latest_cut))
		return 0;
	*known = (struct described_thread){ tid, writer->latest_cut + STREAM_THREAD_PERIOD };
	identity = thread_look_up(tid);
	if (!identity.pid)
		return 0;
	thread = (struct stream_thread){ .tid = tid, .pid = identity.pid };
	memcpy(thread.name, identity.name, sizeof(thread.name));
	part_begin(&writer->slice, STREAM_THREAD, sizeof(thread));
	buffer_put_bytes(&writer->slice, &thread, sizeof(thread));
	return identity.pid;
}

/* Other readers know markers by this symbol. */
static void describe_marker(struct stream_writer *writer, struct cursor marker)
{
	const size_t part = part_open(&writer->slice, STREAM_SYMBOLS);

	buffer_printf(&writer->slice, "%" PRIx64 " t tracing_mark_write\n",
		      cursor_peek(&marker, EVENT_HEADER_SIZE, writer->layout->long_size));
	part_close(&writer->slice, part);
	writer->has_symbols = true;
}

static void describe_events(struct stream_writer *writer, struct ring_page page)
{
	for (struct cursor event; ring_page_next(&page, &event);) {
		const int32_t tid = (int32_t)cursor_peek(&event, EVENT_TID_OFFSET, sizeof(tid));

		describe_thread(writer, describe_thread(writer, tid));
		if (!writer->has_symbols &&
		    cursor_peek(&event, EVENT_ID_OFFSET, sizeof(uint16_t)) == writer->marker_id)
			describe_marker(writer, event);
	}
}

static void take_page(struct page_observer *observer, uint32_t stream, uint8_t *bytes)
{
	struct stream_writer *writer = writer_of(observer);
	const struct layout *layout = writer->layout;
	const struct ring_page page = ring_page_open(
		cursor_over(bytes, layout->page_size, HOST_IS_BIG_ENDIAN), layout->long_size);
	/* The count of lost events may follow the records. */
	const size_t size = MIN(sizeof(page.time) + 2 * layout->long_size + page.records.left,
				layout->page_size);

	writer->is_too_large |=
		writer->waiting_bytes + buffer_text(&writer->slice).length > MOST_WAITING_BYTES;
	if (writer->is_too_large || writer->errnum)
		return;
	if (stream < layout->cpus) {
		scrub_page_alone(writer->scrub, bytes);
		describe_events(writer, page);
	}
	if (writer->follows_loss[stream])
		ring_page_mark_loss(bytes, size, layout->long_size);
	writer->follows_loss[stream] = false;
	part_begin(&writer->slice, STREAM_PAGE, sizeof(stream) + size);
	buffer_put_bytes(&writer->slice, &stream, sizeof(stream));
	buffer_put_bytes(&writer->slice, bytes, size);
}

static void put_news(struct stream_writer *writer, const struct recording *recording)
{
	const struct text sites = text_skip(recording->sites, writer->sites_sent);
	struct buffer *out = &writer->slice;
	size_t part;

	if (sites.length) {
		part_begin(out, STREAM_SITES, sites.length);
		buffer_put(out, sites);
	}
	if (!writer->has_facts || recording->parts.length != writer->omissions_sent) {
		part = part_open(out, STREAM_FACTS);
		host_facts_put_parts(&recording->run, out);
		buffer_put(out, recording->parts);
		part_close(out, part);
	}
	if (recording->machine) {
		part = part_open(out, STREAM_READINGS);
		machine_counters_put_parts_since(recording->machine, writer->latest_cut, out);
		part_close(out, part);
	}
	writer->sites_sent = recording->sites.length;
	writer->omissions_sent = recording->parts.length;
	writer->has_facts = true;
}

static void leave_out_slice(struct stream_writer *writer, int64_t end)
{
	memset(writer->follows_loss, true, sizeof(bool) * STREAMS_PER_CPU * writer->layout->cpus);
	memset(writer->threads, 0, sizeof(writer->threads));
	writer->has_symbols = false;
	writer->totals.left_out += end - writer->latest_cut;
}

static bool cut(struct page_observer *observer, int64_t time, const struct recording *recording)
{
	struct stream_writer *writer = writer_of(observer);
	const struct stream_slice head = { .end = time, .command = recording->run.followed.pid };

	if (writer->is_too_large || writer->waiting_bytes > MOST_WAITING_BYTES) {
		leave_out_slice(writer, time);
	} else if (!writer->errnum && !writer->error->failed) {
		memcpy(writer->slice.start + PART_HEADER_SIZE, &head, sizeof(head));
		put_news(writer, recording);
		part_close(&writer->slice, PART_HEADER_SIZE);
		send_buffer(writer);
	}
	writer->latest_cut = time;
	begin_slice(writer);
	/* The end of the recording would end the command, which has done nothing wrong. */
	return !writer->errnum || recording->run.command;
}

static void end(struct page_observer *observer)
{
	writer_of(observer)->is_finishing = true;
}

struct stream_writer *stream_writer_create(int fd, struct error *error)
{
	struct stream_writer *writer = allocate(1, sizeof(*writer), error);

	if (!writer)
		return NULL;
	writer->observer =
		(struct page_observer){ begin, take_page, cut, end, .replaces_file = true };
	writer->fd = fd;
	fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
	fcntl(fd, F_SETPIPE_SZ, WANTED_PIPE_SIZE);
	return writer;
}

struct page_observer *stream_writer_observer(struct stream_writer *writer)
{
	return &writer->observer;
}

struct stream_totals stream_writer_finish(struct stream_writer *writer)
{
	struct stream_totals totals;

	writer->is_finishing = true;
	write_queue_finish(writer->queue, &(struct error){ 0 });
	totals = writer->totals;
	totals.errnum = writer->errnum;
	scrub_destroy(writer->scrub);
	buffer_finish(&writer->slice);
	free(writer->follows_loss);
	free(writer);
	return totals;
}
