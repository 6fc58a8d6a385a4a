#include "format/dat_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "common/file.h"
#include "format/batch.h"
#include "format/private_option.h"

#define COPY_STEP (1 << 30)
#define SMALL_STEP 16384

/* By their place among the streams. The top buffer is always written, the others if they have
 * pages. */
static const char *const instance_names[STREAMS_PER_CPU] = { "", "samples", BATCH_INSTANCE };

#define PUT(out, type, value) buffer_put_bytes(out, &(type){ (type)(value) }, sizeof(type))

static void put_string(struct buffer *out, const char *string)
{
	buffer_put_bytes(out, string, strlen(string) + 1);
}

static void put_sized32(struct buffer *out, struct text text)
{
	PUT(out, uint32_t, text.length);
	buffer_put(out, text);
}

static void put_sized64(struct buffer *out, struct text text)
{
	PUT(out, uint64_t, text.length);
	buffer_put(out, text);
}

static struct text clock_text(const struct layout *layout)
{
	return text_of(layout->clock ? layout->clock : "[mono]\n");
}

/* The index after the last format of the system that `first` belongs to. */
static size_t system_end(const struct layout *layout, size_t first)
{
	const struct event_format *formats = layout->formats.items;
	size_t end = first;

	while (end < layout->formats.count && !strcmp(formats[end].system, formats[first].system))
		end++;
	return end;
}

static void put_event_formats(struct buffer *out, const struct layout *layout)
{
	uint32_t systems = 0;

	for (size_t i = 0; i < layout->formats.count; i = system_end(layout, i))
		systems++;
	PUT(out, uint32_t, systems);
	for (size_t i = 0; i < layout->formats.count;) {
		const size_t end = system_end(layout, i);

		put_string(out, layout->formats.items[i].system);
		PUT(out, uint32_t, end - i);
		for (; i < end; i++)
			put_sized64(out, text_of(layout->formats.items[i].text));
	}
}

void dat_put_head(struct buffer *out, const struct layout *layout)
{
	put_string(out, DAT_MAGIC "6");
	PUT(out, uint8_t, HOST_IS_BIG_ENDIAN);
	PUT(out, uint8_t, layout->long_size);
	PUT(out, uint32_t, layout->page_size);
	put_string(out, "header_page");
	put_sized64(out, text_of(layout->header_page));
	put_string(out, "header_event");
	put_sized64(out, text_of(layout->header_event));
	PUT(out, uint32_t, 1);
	put_sized64(out, text_of(layout->marker_format));
	put_event_formats(out, layout);
}

void dat_put_option(struct buffer *out, enum dat_option id, struct text text)
{
	PUT(out, uint16_t, id);
	PUT(out, uint32_t, text.length + 1);
	buffer_put(out, text);
	buffer_put_char(out, '\0');
}

static void put_private_option(struct buffer *out, struct text parts)
{
	if (!parts.length)
		return;
	PUT(out, uint16_t, DAT_OPTION_PRIVATE);
	PUT(out, uint32_t, PRIVATE_OPTION_HEADER_SIZE + parts.length);
	private_option_begin(out);
	buffer_put(out, parts);
}

static uint64_t total_size(const struct page_stream *streams, uint32_t count)
{
	uint64_t size = 0;

	for (uint32_t i = 0; i < count; i++)
		size += streams[i].size;
	return size;
}

/* `out` begins at `base` in the file, and ends on a page boundary, where the streams begin. */
static void put_stream_table(struct buffer *out, uint64_t base, const struct layout *layout,
			     const struct page_stream *streams)
{
	const size_t table_size = layout->cpus * 2 * sizeof(uint64_t);
	size_t start;
	uint64_t offset;

	put_string(out, "flyrecord");
	start = buffer_text(out).length + table_size + sizeof(uint64_t) + clock_text(layout).length;
	start += (layout->page_size - start % layout->page_size) % layout->page_size;
	offset = base + start;
	for (uint32_t cpu = 0; cpu < layout->cpus; cpu++) {
		PUT(out, uint64_t, offset);
		PUT(out, uint64_t, streams[cpu].size);
		offset += streams[cpu].size;
	}
	put_sized64(out, clock_text(layout));
	while (buffer_text(out).length < start && !out->error->failed)
		buffer_put_char(out, '\0');
}

static const struct page_stream *streams_of(const struct dat_contents *contents, size_t instance)
{
	return contents->streams + instance * contents->layout->cpus;
}

static uint64_t instance_size(const struct dat_contents *contents, size_t instance)
{
	return total_size(streams_of(contents, instance), contents->layout->cpus);
}

/* Fills in the options that say where each further instance's table stands. */
static void place_instances(struct buffer *front, const struct dat_contents *contents,
			    const size_t *fields)
{
	uint64_t offset = buffer_text(front).length + instance_size(contents, 0);
	struct buffer table;

	buffer_init(&table, front->error);
	put_stream_table(&table, 0, contents->layout, contents->streams);
	for (size_t i = 1; i < STREAMS_PER_CPU && !front->error->failed; i++) {
		if (fields[i]) {
			memcpy(front->start + fields[i], &offset, sizeof(offset));
			offset += buffer_text(&table).length + instance_size(contents, i);
		}
	}
	buffer_finish(&table);
}

static void put_front(struct buffer *out, const struct dat_contents *contents)
{
	const struct layout *layout = contents->layout;
	size_t instance_fields[STREAMS_PER_CPU] = { 0 };

	dat_put_head(out, layout);
	put_sized32(out, contents->symbols);
	put_sized32(out, contents->printk_formats);
	put_sized64(out, contents->thread_names);
	PUT(out, uint32_t, layout->cpus);
	put_string(out, "options  ");
	buffer_put(out, contents->options);
	put_private_option(out, contents->private_parts);
	for (size_t i = 1; i < STREAMS_PER_CPU; i++) {
		if (!instance_size(contents, i))
			continue;
		PUT(out, uint16_t, DAT_OPTION_BUFFER);
		PUT(out, uint32_t, sizeof(uint64_t) + strlen(instance_names[i]) + 1);
		instance_fields[i] = buffer_text(out).length;
		PUT(out, uint64_t, 0);
		put_string(out, instance_names[i]);
	}
	dat_put_option(out, DAT_OPTION_CLOCK, clock_text(layout));
	PUT(out, uint16_t, DAT_OPTION_DONE);
	put_stream_table(out, 0, layout, contents->streams);
	place_instances(out, contents, instance_fields);
}

void dat_put_empty(struct buffer *out, const struct layout *layout)
{
	struct page_stream *streams = allocate(layout->cpus, sizeof(*streams), out->error);

	dat_put_head(out, layout);
	put_sized32(out, TEXT("")); /* symbols */
	put_sized32(out, TEXT("")); /* printk formats */
	put_sized64(out, TEXT("")); /* threads' names */
	PUT(out, uint32_t, layout->cpus);
	if (streams)
		put_stream_table(out, 0, layout, streams);
	free(streams);
}

static ssize_t copy_by_hand(int to, int from, off_t *offset, size_t size)
{
	char block[SMALL_STEP];
	const ssize_t count = pread(from, block, MIN(size, sizeof(block)), *offset);

	if (count <= 0)
		return count;
	*offset += count;
	return write_all(to, block, (size_t)count) ? count : -1;
}

/* copy_file_range() shares blocks where it can. sendfile() takes all but a file that is appended
 * to. */
static bool append_stream(int fd, struct page_stream stream)
{
	for (off_t done = 0; (uint64_t)done < stream.size;) {
		const size_t step = (size_t)MIN(stream.size - (uint64_t)done,
						stream.is_expendable ? SMALL_STEP : COPY_STEP);
		const off_t start = done;
		ssize_t count = copy_file_range(stream.fd, &done, fd, NULL, step, 0);

		if (count <= 0)
			count = sendfile(fd, stream.fd, &done, step);
		if (count < 0 && errno == EINVAL)
			count = copy_by_hand(fd, stream.fd, &done, step);
		if (count == 0)
			errno = EIO;
		if (count <= 0 && errno != EINTR)
			return false;
		if (count > 0 && stream.is_expendable)
			fallocate(stream.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start,
				  count);
	}
	return true;
}

/* Writes what stands before an instance's streams, and then those. Adds to `*size`. */
static bool write_instance(int fd, const struct buffer *front, const struct page_stream *streams,
			   uint32_t cpus, uint64_t *size)
{
	bool written =
		!front->error->failed && write_all(fd, front->start, buffer_text(front).length);

	for (uint32_t cpu = 0; written && cpu < cpus; cpu++)
		written = append_stream(fd, streams[cpu]);
	*size += buffer_text(front).length + total_size(streams, cpus);
	return written;
}

uint64_t dat_write(int fd, const char *label, const struct dat_contents *contents,
		   struct error *error)
{
	const uint32_t cpus = contents->layout->cpus;
	struct buffer front;
	uint64_t size = 0;
	bool written;

	buffer_init(&front, error);
	put_front(&front, contents);
	written = write_instance(fd, &front, contents->streams, cpus, &size);
	for (size_t i = 1; written && i < STREAMS_PER_CPU; i++) {
		if (!instance_size(contents, i))
			continue;
		buffer_clear(&front);
		put_stream_table(&front, size, contents->layout, streams_of(contents, i));
		written = write_instance(fd, &front, streams_of(contents, i), cpus, &size);
	}
	if (!written)
		error_set_errno(error, "cannot write %s", label);
	buffer_finish(&front);
	return written ? size : 0;
}
