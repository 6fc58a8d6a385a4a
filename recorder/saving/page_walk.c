#include "recorder/saving/page_walk.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/file.h"

#define WINDOW_PAGES 64

bool walk_pages(const struct layout *layout, struct page_stream stream, page_visitor *visit,
		void *context, struct error *error)
{
	const size_t window_size = (size_t)WINDOW_PAGES * layout->page_size;
	uint8_t *window = stream.size ? allocate(1, window_size, error) : NULL;

	for (uint64_t at = 0; window && at < stream.size && !error->failed; at += window_size) {
		const ssize_t size =
			read_at(stream.fd, window, (size_t)MIN(window_size, stream.size - at), at);
		bool has_changed = false;

		if (size < 0) {
			error_set_errno(error, "cannot read the recording back");
			break;
		}
		for (size_t page = 0; page + layout->page_size <= (size_t)size;
		     page += layout->page_size)
			has_changed |= visit(context, window + page);
		if (has_changed && !write_at(stream.fd, window, (size_t)size, at))
			error_set_errno(error, "cannot rewrite the recording");
	}
	free(window);
	return !error->failed;
}

struct tep_handle *fields_parser_create(const struct layout *layout, struct error *error)
{
	struct tep_handle *parser = tep_alloc();

	if (parser)
		tep_set_long_size(parser, (int)layout->long_size);
	else
		error_no_memory(error);
	return parser;
}

/* The print format is left out: libtraceevent's parser of those has memory faults. */
struct tep_event *parse_fields(struct tep_handle *parser, const char *system, const char *format)
{
	const char *print = strstr(format, "\nprint fmt:");
	struct tep_event *event = NULL;
	char *fields;
	const int length =
		asprintf(&fields, "%.*s\nprint fmt: \"\"\n",
			 (int)(print ? (size_t)(print - format) : strlen(format)), format);

	if (length < 0)
		return NULL;
	tep_parse_format(parser, &event, fields, (unsigned long)length, system);
	free(fields);
	return event;
}

struct text read_bytes(struct cursor payload, const struct tep_format_field *field)
{
	uint64_t offset = (uint64_t)field->offset, size = (uint64_t)field->size;

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		const uint64_t location = read_number(payload, field);

		offset = (location & 0xffff) +
			 (field->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0);
		size = location >> 16;
	}
	payload = cursor_at(payload, offset);
	/* A last field of no declared size has the rest of the event. */
	return cursor_text(&payload, field->size ? size : payload.left);
}
