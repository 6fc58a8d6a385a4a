#include "recorder/dat_writer.h"

#include <errno.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "common/cursor.h"
#include "common/file.h"

#define CLOCK_TEXT "[mono]\n"
#define COPY_STEP (1 << 30)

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

/* Ends on a page boundary, where the streams begin. `out` holds the file from its start. */
static void put_stream_table(struct buffer *out, const struct layout *layout,
			     const struct page_stream *streams)
{
	const size_t table_size = layout->cpus * 2 * sizeof(uint64_t);
	size_t start;
	uint64_t offset;

	put_string(out, "flyrecord");
	start = buffer_text(out).length + table_size + sizeof(uint64_t) + strlen(CLOCK_TEXT);
	start += (layout->page_size - start % layout->page_size) % layout->page_size;
	offset = start;
	for (uint32_t cpu = 0; cpu < layout->cpus; cpu++) {
		PUT(out, uint64_t, offset);
		PUT(out, uint64_t, streams[cpu].size);
		offset += streams[cpu].size;
	}
	put_sized64(out, TEXT(CLOCK_TEXT));
	while (buffer_text(out).length < start && !out->error->failed)
		buffer_put_char(out, '\0');
}

static void put_front(struct buffer *out, const struct dat_contents *contents)
{
	dat_put_head(out, contents->layout);
	put_sized32(out, contents->symbols);
	put_sized32(out, contents->printk_formats);
	put_sized64(out, contents->thread_names);
	PUT(out, uint32_t, contents->layout->cpus);
	put_string(out, "options  ");
	buffer_put(out, contents->options);
	dat_put_option(out, DAT_OPTION_CLOCK, TEXT(CLOCK_TEXT));
	PUT(out, uint16_t, DAT_OPTION_DONE);
	put_stream_table(out, contents->layout, contents->streams);
}

/* copy_file_range() shares blocks where the file system can; sendfile() works everywhere. */
static bool append_stream(int fd, struct page_stream stream)
{
	for (off_t done = 0; (uint64_t)done < stream.size;) {
		const size_t step = (size_t)MIN(stream.size - (uint64_t)done, COPY_STEP);
		ssize_t count = copy_file_range(stream.fd, &done, fd, NULL, step, 0);

		if (count <= 0)
			count = sendfile(fd, stream.fd, &done, step);
		if (count == 0)
			errno = EIO;
		if (count <= 0 && errno != EINTR)
			return false;
	}
	return true;
}

uint64_t dat_write(int fd, const char *label, const struct dat_contents *contents,
		   struct error *error)
{
	struct buffer front;
	uint64_t size;
	bool written;

	buffer_init(&front, error);
	put_front(&front, contents);
	size = buffer_text(&front).length;
	written = !error->failed && write_all(fd, front.start, (size_t)size);
	for (uint32_t cpu = 0; written && cpu < contents->layout->cpus; cpu++) {
		written = append_stream(fd, contents->streams[cpu]);
		size += contents->streams[cpu].size;
	}
	if (!written)
		error_set_errno(error, "cannot write %s", label);
	buffer_finish(&front);
	return written ? size : 0;
}
