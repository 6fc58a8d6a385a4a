#include "viewer/live/history.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/file.h"
#include "format/dat_writer.h"
#include "format/limits.h"

/* A recorder's table stays far below this. */
#define MOST_SITE_BYTES (64 * 1024 * 1024)
#define FLUSHED_BYTES (256 * 1024)

static bool refuse(struct history *history)
{
	return error_set(history->error, "the stream is damaged");
}

static bool is_time(int64_t time)
{
	return time >= 0 && time < TIME_LIMIT;
}

/* Returns the next part with that tag, for free(); or NULL. A stream may be cut anywhere. */
static uint8_t *read_part(struct history *history, FILE *stream, enum stream_tag tag, size_t *size)
{
	for (uint32_t header[2]; fread(header, sizeof(header), 1, stream) == 1;) {
		uint8_t *bytes;

		*size = header[1];
		if (*size > STREAM_LARGEST_PART) {
			refuse(history);
			return NULL;
		}
		if (!(bytes = malloc(*size + 1))) {
			error_no_memory(history->error);
			return NULL;
		}
		if (fread(bytes, 1, *size, stream) == *size && header[0] == tag)
			return bytes;
		free(bytes);
	}
	if (ferror(stream))
		error_set_errno(history->error, "cannot read the stream");
	return NULL;
}

/* The number of CPUs stands just before the table of their pages. */
static uint32_t cpus_in(struct text front)
{
	const char *table = text_find(front, (struct text){ "flyrecord", sizeof("flyrecord") });
	uint32_t cpus = 0;

	if (table && (size_t)(table - front.data) >= sizeof(cpus))
		memcpy(&cpus, table - sizeof(cpus), sizeof(cpus));
	return cpus;
}

bool history_open(struct history *history, FILE *stream, struct error *error)
{
	struct layout *layout = &history->layout;
	struct cursor head;
	uint8_t *bytes;
	size_t size;

	*history = (struct history){ .error = error };
	buffer_init(&history->front, error);
	buffer_init(&history->sites, error);
	buffer_init(&history->facts, error);
	buffer_init(&history->symbols, error);
	if (!(bytes = read_part(history, stream, STREAM_HEAD, &size)))
		return error_set(error, "the stream ends before its first event");
	head = cursor_over(bytes, size, HOST_IS_BIG_ENDIAN);
	history->start = history->end = (int64_t)cursor_u64(&head);
	buffer_put(&history->front, cursor_text(&head, head.left));
	free(bytes);
	layout->cpus = cpus_in(buffer_text(&history->front));
	if (!is_time(history->start) || !layout->cpus || layout->cpus > MAX_CPUS ||
	    !layout_from_head(layout, buffer_text(&history->front), error))
		return refuse(history);
	history->follows_loss = allocate(layout->cpus, STREAMS_PER_CPU * sizeof(bool), error);
	return !error->failed;
}

void history_finish(struct history *history)
{
	for (size_t i = 0; i < history->slices.count; i++)
		free(history->slices.items[i].bytes);
	free(history->slices.items);
	free(history->threads.items);
	free(history->follows_loss);
	earlier_state_finish(&history->earlier);
	layout_finish(&history->layout);
	buffer_finish(&history->symbols);
	buffer_finish(&history->facts);
	buffer_finish(&history->sites);
	buffer_finish(&history->front);
}

bool history_read_slice(struct history *history, FILE *stream, struct history_slice *slice)
{
	struct stream_slice head = { .end = -1 };
	size_t size;
	uint8_t *bytes = read_part(history, stream, STREAM_SLICE, &size);

	if (!bytes)
		return false;
	if (size >= sizeof(head))
		memcpy(&head, bytes, sizeof(head));
	if (!is_time(head.end) || head.end < history->end) {
		free(bytes);
		return refuse(history);
	}
	size -= sizeof(head);
	memmove(bytes, bytes + sizeof(head), size);
	*slice = (struct history_slice){ history->end, head.end, head.command, bytes, size };
	return true;
}

static struct cursor parts_of(const struct history_slice *slice)
{
	return cursor_over(slice->bytes, slice->size, HOST_IS_BIG_ENDIAN);
}

bool history_next_page(const struct history *history, struct cursor *parts, uint32_t *stream,
		       struct text *page)
{
	struct cursor part;

	for (uint32_t tag; part_next(parts, &tag, &part);) {
		*stream = cursor_u32(&part);
		*page = cursor_text(&part, part.left);
		if (tag == STREAM_PAGE && *stream < STREAMS_PER_CPU * history->layout.cpus &&
		    page->length && page->length <= history->layout.page_size)
			return true;
	}
	return false;
}

static void replace(struct buffer *buffer, struct text text)
{
	buffer_clear(buffer);
	buffer_put(buffer, text);
}

static void add_thread(struct history *history, int64_t time, struct text bytes)
{
	struct history_thread added = { .time = time };

	if (bytes.length < sizeof(added.thread))
		return;
	memcpy(&added.thread, bytes.data, sizeof(added.thread));
	added.thread.name[THREAD_NAME_SIZE - 1] = '\0';
	if (added.thread.tid > 0 && added.thread.pid > 0 &&
	    array_extend(&history->threads, history->error))
		history->threads.items[history->threads.count - 1] = added;
}

/* Takes what holds beyond the slice. */
static void take_lasting_parts(struct history *history, const struct history_slice *slice)
{
	struct cursor parts = parts_of(slice), part;

	history->end = slice->end;
	for (uint32_t tag; part_next(&parts, &tag, &part);) {
		const struct text bytes = cursor_text(&part, part.left);

		if (tag == STREAM_SITES)
			buffer_put(&history->sites, bytes);
		else if (tag == STREAM_FACTS)
			replace(&history->facts, bytes);
		else if (tag == STREAM_SYMBOLS)
			replace(&history->symbols, bytes);
	}
	if (parts.overrun || buffer_text(&history->sites).length > MOST_SITE_BYTES)
		refuse(history);
}

void history_keep(struct history *history, struct history_slice slice)
{
	struct cursor parts = parts_of(&slice), part;
	struct text page;

	take_lasting_parts(history, &slice);
	for (uint32_t tag; part_next(&parts, &tag, &part);)
		if (tag == STREAM_THREAD)
			add_thread(history, slice.end, cursor_text(&part, part.left));
	parts = parts_of(&slice);
	for (uint32_t stream; history_next_page(history, &parts, &stream, &page);)
		if (history->follows_loss[stream])
			history->follows_loss[stream] = !ring_page_mark_loss(
				slice.bytes + ((const uint8_t *)page.data - slice.bytes),
				page.length, history->layout.long_size);
	if (!array_extend(&history->slices, history->error)) {
		free(slice.bytes);
		return;
	}
	history->slices.items[history->slices.count - 1] = slice;
	history->bytes += sizeof(slice) + slice.size;
}

void history_leave_out(struct history *history, struct history_slice slice)
{
	take_lasting_parts(history, &slice);
	memset(history->follows_loss, true, sizeof(bool) * STREAMS_PER_CPU * history->layout.cpus);
	free(slice.bytes);
}

void history_forget(struct history *history, int64_t time, uint64_t most_bytes)
{
	struct history_slice *slices = history->slices.items;
	struct history_thread *threads = history->threads.items;
	size_t old = 0;

	for (; old + 1 < history->slices.count &&
	       (slices[old].end <= time || history->bytes > most_bytes);
	     old++) {
		history->bytes -= sizeof(*slices) + slices[old].size;
		free(slices[old].bytes);
	}
	if (!old)
		return;
	history->slices.count -= old;
	memmove(slices, slices + old, history->slices.count * sizeof(*slices));
	earlier_state_forget(&history->earlier, slices->start);

	for (old = 0; old < history->threads.count &&
		      threads[old].time < slices->start - STREAM_THREAD_PERIOD;)
		old++;
	history->threads.count -= old;
	if (old)
		memmove(threads, threads + old, history->threads.count * sizeof(*threads));
}

/* ---- Writing ---- */

/* What a file is made of. */
struct excerpt {
	const struct history *history;
	struct error *error;
	struct page_stream *streams;
	struct buffer *pages; /* by stream: those that are not in its file yet */
	struct buffer parts, names, processes, options;
};

static void flush_pages(struct excerpt *excerpt, uint32_t number)
{
	struct page_stream *stream = &excerpt->streams[number];
	const struct text bytes = buffer_text(&excerpt->pages[number]);

	if (!bytes.length || excerpt->error->failed)
		return;
	if (!stream->size)
		stream->fd = memfd_create("pages", MFD_CLOEXEC);
	stream->size += bytes.length;
	if (stream->fd < 0 || !write_all(stream->fd, bytes.data, bytes.length))
		error_set_errno(excerpt->error, "cannot copy the latest pages");
	buffer_clear(&excerpt->pages[number]);
}

static void add_slice(struct excerpt *excerpt, const struct history_slice *slice)
{
	static const char zeros[1024];
	const struct history *history = excerpt->history;
	struct cursor parts = parts_of(slice), part;
	struct text page;

	for (uint32_t stream; history_next_page(history, &parts, &stream, &page);) {
		struct buffer *pages = &excerpt->pages[stream];

		if (!pages->error)
			buffer_init(pages, excerpt->error);
		buffer_put(pages, page);
		for (size_t size = page.length; size < history->layout.page_size;
		     size += sizeof(zeros))
			buffer_put_bytes(pages, zeros,
					 MIN(sizeof(zeros), history->layout.page_size - size));
		if (buffer_text(pages).length >= FLUSHED_BYTES)
			flush_pages(excerpt, stream);
	}
	parts = parts_of(slice);
	for (uint32_t tag; part_next(&parts, &tag, &part);)
		if (tag == STREAM_READINGS)
			buffer_put(&excerpt->parts, cursor_text(&part, part.left));
}

static void add_threads(struct excerpt *excerpt, int64_t from, int64_t to)
{
	const struct history *history = excerpt->history;

	for (size_t i = 0; i < history->threads.count; i++) {
		const struct history_thread *known = &history->threads.items[i];
		const struct stream_thread *thread = &known->thread;
		const struct text name = { thread->name, strcspn(thread->name, "\n") };

		if (known->time < from - STREAM_THREAD_PERIOD || known->time > to)
			continue;
		buffer_printf(&excerpt->processes, "%d %d\n", thread->tid, thread->pid);
		/* trace-cmd stops reading at a line without a name. */
		if (text_trim(name).length)
			buffer_printf(&excerpt->names, "%d %.*s\n", thread->tid, TEXT_ARGS(name));
	}
	dat_put_option(&excerpt->options, DAT_OPTION_TGIDS, buffer_text(&excerpt->processes));
}

static void fill_excerpt(struct excerpt *excerpt, int64_t from, int64_t to)
{
	const struct history *history = excerpt->history;
	const struct text sites = buffer_text(&history->sites);
	const struct history_slice *slice = history->slices.items;
	size_t left = history->slices.count;
	int64_t start, end;

	for (; left > 1 && slice->end <= from; left--)
		slice++;
	start = end = left ? slice->start : history->start;
	buffer_put(&excerpt->parts, buffer_text(&history->facts));
	earlier_state_put_parts(&history->earlier, start, &excerpt->parts);
	if (sites.length) {
		part_begin(&excerpt->parts, PART_SITES, sites.length);
		buffer_put(&excerpt->parts, sites);
	}
	for (; left && to >= from && slice->start < to; left--, slice++) {
		add_slice(excerpt, slice);
		end = slice->end;
	}
	add_threads(excerpt, start, end);
	for (uint32_t i = 0; i < STREAMS_PER_CPU * history->layout.cpus; i++)
		flush_pages(excerpt, i);
}

bool history_write(const struct history *history, int64_t from, int64_t to, int fd,
		   const char *label, struct error *error)
{
	const uint32_t count = STREAMS_PER_CPU * history->layout.cpus;
	struct excerpt excerpt = { history, error,
				   .streams = allocate(count, sizeof(*excerpt.streams), error),
				   .pages = allocate(count, sizeof(*excerpt.pages), error) };
	struct buffer *const texts[] = { &excerpt.parts, &excerpt.names, &excerpt.processes,
					 &excerpt.options };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		buffer_init(texts[i], error);
	if (excerpt.streams && excerpt.pages)
		fill_excerpt(&excerpt, from, to);
	if (!error->failed)
		dat_write(fd, label,
			  &(struct dat_contents){ &history->layout, buffer_text(&history->symbols),
						  TEXT(""), buffer_text(&excerpt.names),
						  buffer_text(&excerpt.options),
						  buffer_text(&excerpt.parts), excerpt.streams },
			  error);
	for (uint32_t i = 0; excerpt.streams && excerpt.pages && i < count; i++) {
		if (excerpt.streams[i].size)
			close_if_open(excerpt.streams[i].fd);
		buffer_finish(&excerpt.pages[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		buffer_finish(texts[i]);
	free(excerpt.streams);
	free(excerpt.pages);
	return !error->failed;
}
